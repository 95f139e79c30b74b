/* The view that goes with each table that has lineage. Called inside a commit's transaction. */
#pragma once

#include "dest/destination.h"

/* Tells dray's views from the user's. */
#define VIEW_COMMENT "Made by dray, which replaces it whenever the table changes."

MUST_CHECK bool view_drop(Destination *destination, const Commit *commit, Error *error);

/* rowNum_filename, of the table t and the ledger's files f. */
#define ROW_KEY_SQL "CAST(t._src_row AS TEXT) || '_' || f.key"

/* Not if the table has no lineage, or the name is taken. */
bool view_is_wanted(const Commit *commit);

/* Does nothing unless it is wanted. */
MUST_CHECK bool view_create(Destination *destination, const Commit *commit, Error *error);

/* For a driver that makes the view in its own way. `catalog` goes before each table's name, and may be empty.
 * `columns` selects those of the table t. */
void view_append_query(const SqlDialect *dialect, const Commit *commit, const char *catalog, const char *columns,
                       Buffer *sql);
