/* dray's types as DuckDB's, and back. BIGNUMERIC, which DuckDB lacks, is kept as exact text. Any thread. */
#pragma once

#include <duckdb.h>

#include "data/schema.h"

/* Appends the type as SQL. */
void duck_append_type(const Field *field, Buffer *sql);

/* The caller destroys the result. */
duckdb_logical_type duck_type_of(const Field *field);

/* Fills in the type of a field, with its nested fields in the arena. Returns false for a type that could change a value
 * that dray gives it. */
bool duck_field_of(duckdb_logical_type type, Field *field, Arena *arena);

bool duck_is_json(duckdb_logical_type type);

/* Gives a table function a column of the field's name and type. */
void duck_add_result_column(duckdb_bind_info info, const Field *field);
