/* Some rows of a table, column by column: what decoders fill and destinations take. A batch borrows its schema and
 * owns its memory. One thread at a time uses it. */
#pragma once

#include "base/error.h"
#include "data/column.h"

#define BATCH_MAX_ROWS 2048

typedef struct Batch {
    Column *columns;
    size_t column_count;
    size_t rows;
    size_t row_limit;  /* fewer than BATCH_MAX_ROWS in a very wide table, to bound memory */
    int64_t *ordinals; /* for decoded rows, each one's place among its object's records, from 1 */
    bool *absent;      /* see batch_is_absent; NULL unless a column has a default */
} Batch;

void batch_init(Batch *batch, const Schema *schema);
void batch_clear(Batch *batch);
void batch_free(Batch *batch);

/* Appends copies of the other's rows, which must fit, without their ordinals and absences. Returns how many bytes of
 * text they hold. */
size_t batch_append(Batch *batch, const Batch *other);

/* Whether the row's record lacks a column that has a default, as opposed to having a null in it. */
static inline bool *batch_is_absent(const Batch *batch, size_t row, size_t column) {
    return &batch->absent[row * batch->column_count + column];
}

/* A source of batches that a destination pulls from. */
typedef struct BatchReader {
    const Schema *schema;
    size_t parallelism; /* how many threads may call `next` at once, each with a batch of its own */

    /* Replaces the batch's rows with the next ones. It is left empty at the end. */
    bool (*next)(void *context, Batch *batch, Error *error);
    void *context;
} BatchReader;
