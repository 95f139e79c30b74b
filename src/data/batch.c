#include "data/batch.h"

#include "base/memory.h"

#define MAX_CELLS ((size_t)1 << 20)

void batch_init(Batch *batch, const Schema *schema) {
    *batch = (Batch){
        .columns = NEW_ARRAY(Column, schema->count),
        .column_count = schema->count,
        .row_limit = MIN(BATCH_MAX_ROWS, MAX_CELLS / MAX(schema->count, 1)),
        .ordinals = NEW_ARRAY(int64_t, BATCH_MAX_ROWS),
    };
    for (size_t i = 0; i < schema->count; i++) {
        column_init(&batch->columns[i], &schema->fields[i]);
        if (schema->fields[i].native.has_default && !batch->absent)
            batch->absent = NEW_ARRAY(bool, batch->row_limit * schema->count);
    }
}

void batch_clear(Batch *batch) {
    for (size_t i = 0; i < batch->column_count; i++)
        column_truncate(&batch->columns[i], 0);
    if (batch->absent)
        memset(batch->absent, 0, MIN(batch->rows + 1, batch->row_limit) * batch->column_count);
    batch->rows = 0;
}

void batch_free(Batch *batch) {
    for (size_t i = 0; i < batch->column_count; i++)
        column_free(&batch->columns[i]);
    free(batch->columns);
    free(batch->ordinals);
    free(batch->absent);
    *batch = (Batch){0};
}

size_t batch_append(Batch *batch, const Batch *other) {
    size_t bytes = 0;
    for (size_t i = 0; i < other->column_count; i++)
        for (size_t row = 0; row < other->rows; row++)
            bytes += column_append_value(&batch->columns[i], &other->columns[i], row);
    for (size_t row = 0; other->absent && row < other->rows; row++)
        memcpy(batch_is_absent(batch, batch->rows + row, 0), batch_is_absent(other, row, 0), other->column_count);
    batch->rows += other->rows;
    return bytes;
}
