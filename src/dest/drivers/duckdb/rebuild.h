/* Replaces a table by a new one inside a commit's transaction, with its constraints, indexes and comments. Copying
 * takes little memory whatever the number of rows, which is not so of DuckDB's DELETE and UPDATE. The destination's
 * thread. */
#pragma once

#include "dest/drivers/duckdb/definition.h"

typedef struct Rebuild {
    TableName table;
    const TableDefinition *definition; /* which can_be_rebuilt */
    const Reshaping *reshaping;        /* or NULL */
    size_t first_change;               /* the earlier ones have been made */
    const char *rows;                  /* a query whose columns are matched by name, or NULL for no rows */
} Rebuild;

MUST_CHECK bool duck_rebuild(Destination *destination, const Rebuild *rebuild, Error *error);
