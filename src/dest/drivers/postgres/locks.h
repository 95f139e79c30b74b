/* Statements that need an exclusive lock. While one waits for it, PostgreSQL queues every later reader behind it. So it
 * waits a fifth of a second at a time, and leaves the queue in between. Called within a transaction. */
#pragma once

#include "dest/drivers/postgres/postgres.h"

/* Of every other wait for a lock. */
#define LOCK_TIMEOUT "'2min'"

/* Calls `change` until it gets its locks, and undoes each attempt that does not. `table` is what it changes, and may
 * name just a dataset. After two minutes it fails with ERROR_BUSY. */
MUST_CHECK bool postgres_change_briefly(Destination *destination, TableName table,
                                        bool (*change)(void *context, Error *error), void *context, Error *error);

/* The same for SQL, as sql_append builds it. */
MUST_CHECK bool postgres_run_briefly(Destination *destination, TableName table, const char *sql, Error *error);
