/* Prints the values of a query's result in dray's text forms. One thread at a time. */
#pragma once

#include <duckdb.h>

#include "base/buffer.h"

/* A vector, with what printing needs to know of its type looked up once. */
typedef struct DuckVector {
    duckdb_logical_type type;
    duckdb_type id;
    bool is_json;
    const void *data;
    uint64_t *validity;
    struct DuckVector *children;
    size_t child_count;
} DuckVector;

/* It borrows the vector until duck_vector_close. */
void duck_vector_open(DuckVector *view, duckdb_vector vector);
void duck_vector_close(DuckVector *view);

bool duck_type_is_number(duckdb_type id);

/* Appends nothing, and returns false, for a null. */
bool duck_print(const DuckVector *view, size_t row, Buffer *out);
