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

static size_t append_value(Column *column, const Column *from, size_t row) {
    size_t bytes = 0;
    if (!bit_is_set(from->validity, row)) {
        column_append_null(column);
    } else if (from->field->type == TYPE_LIST) {
        for (size_t i = column_offsets(from)[row]; i < column_offsets(from)[row + 1]; i++)
            bytes += append_value(column->children, from->children, i);
        column_end_at(column, column->children->length);
    } else if (from->field->type == TYPE_RECORD) {
        for (size_t i = 0; i < from->field->child_count; i++)
            bytes += append_value(&column->children[i], &from->children[i], row);
        column_extend(column);
    } else {
        size_t before = column->bytes.size;
        column_append_from(column, from, row);
        bytes = column->bytes.size - before;
    }
    return bytes;
}

size_t batch_append(Batch *batch, const Batch *other) {
    size_t bytes = 0;
    for (size_t i = 0; i < other->column_count; i++)
        for (size_t row = 0; row < other->rows; row++)
            bytes += append_value(&batch->columns[i], &other->columns[i], row);
    batch->rows += other->rows;
    return bytes;
}
