/* Copies columns into DuckDB's vectors. Any thread. */
#pragma once

#include <duckdb.h>

#include "data/column.h"

/* The vector is of duck_type_of(column->field). Long strings are not copied: they point into the column, which must
 * stay as it is while the vector is in use. */
void duck_fill_vector(duckdb_vector vector, const Column *column);
