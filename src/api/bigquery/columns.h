/* The shape that a request gives a table. The call's thread. */
#pragma once

#include "api/warehouse.h"

/* Fills in a zeroed shape for a new table. The caller frees its schema either way. */
MUST_CHECK bool shape_for_insert(Call *call, TableShape *shape, Error *error);

/* The same for a table that exists, which may only gain columns that need no values. */
MUST_CHECK bool shape_for_update(Call *call, const TableState *table, TableShape *shape, Error *error);

/* Fills an empty schema with the columns that selectedFields names, or with all, in the table's order. */
MUST_CHECK bool select_columns(Call *call, const Schema *all, Schema *selected, Error *error);
