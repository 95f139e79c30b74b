/* dray's view of a table. A column keeps its place in it, and new ones come last, since PostgreSQL can then replace the
 * view under its grants and the views that read it. Called inside a commit's transaction. */
#pragma once

#include "dest/drivers/postgres/postgres.h"

/* As it is before the table changes. Zeroed, there is none. Its owner calls own_view_free. */
typedef struct OwnView {
    Buffer columns; /* each with a NUL after it */
    Buffer options; /* a WITH clause, or empty */
} OwnView;

MUST_CHECK bool own_view_read(OwnView *view, Destination *destination, const TableState *table, Error *error);
void own_view_free(OwnView *view);

/* Whether each of its columns is still in the table, under the same name and type. */
MUST_CHECK bool own_view_can_grow(Destination *destination, const TableState *table, bool *can, Error *error);

/* A query locks the view before the table, and so must a change. */
MUST_CHECK bool own_view_lock(Destination *destination, const TableState *table, Error *error);

/* These two come after the table has changed. The first appends the view's new query, in the dialect. */
MUST_CHECK bool own_view_append_query(const OwnView *view, Destination *destination, const Commit *commit,
                                      Buffer *query, Error *error);
MUST_CHECK bool own_view_replace(const OwnView *view, Destination *destination, const Commit *commit, Error *error);
