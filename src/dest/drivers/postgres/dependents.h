/* PostgreSQL neither retypes nor drops a column that a view uses. So those views, and the ones on top of them, are
 * dropped and made again within the commit's transaction, with all that belongs to them. */
#pragma once

#include "dest/drivers/postgres/postgres.h"

typedef struct SavedRelation SavedRelation;

/* Zeroed is ready. Its owner calls dependents_free. */
typedef struct Dependents {
    Postgres *postgres;
    const char *table_id;
    SavedRelation *table; /* for what belongs to columns that go and come back */
    SavedRelation *views; /* each after those that it reads */
    size_t count, capacity;
    Arena arena;
} Dependents;

/* Saves and drops the views that use these columns, and dray's own view with those that use it. `columns` is a list of
 * literals, each with a comma before it. Fails with ERROR_TABLE if one could not be given back to its owner. */
MUST_CHECK bool dependents_drop(Dependents *dependents, Postgres *postgres, const TableState *table,
                                const char *columns, Error *error);

/* Makes them again. dray's own gets `own_query`, which is in the dialect, or stays away if that is NULL. A materialized
 * view is filled at the end of the commit. Fails with ERROR_TABLE, and names the view, if one no longer fits. */
MUST_CHECK bool dependents_restore(Dependents *dependents, const char *own_query, Error *error);

void dependents_free(Dependents *dependents);
