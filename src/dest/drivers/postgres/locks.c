#include "dest/drivers/postgres/locks.h"

#include "dest/sql/sql.h"

#define PAUSE (800 * MICROS_PER_MILLISECOND)
#define PATIENCE (2 * MICROS_PER_MINUTE) /* as LOCK_TIMEOUT */

static bool has_met_lock(const Postgres *postgres) {
    const char *state = postgres->link.sql_state;
    return strcmp(state, "55P03") == 0 || strcmp(state, "40P01") == 0;
}

/* Autovacuum gives way only to someone who waits longer than an attempt does. This lock conflicts with its own, and
 * with none of a reader's or a writer's. */
static bool prepare_to_wait(Postgres *postgres, TableName table, Error *error) {
    log_printf(postgres->log, LOG_INFO, "Waiting for other sessions that use %s%s%s.", table.dataset,
               table.table ? "." : "", table.table ? table.table : "");
    return !table.table || sql_run(&postgres->base, error, "LOCK %T IN SHARE UPDATE EXCLUSIVE MODE", table);
}

bool postgres_change_briefly(Destination *destination, TableName table, bool (*change)(void *context, Error *error),
                             void *context, Error *error) {
    Postgres *postgres = (Postgres *)destination;
    int64_t deadline = clock_steady() + PATIENCE;
    for (bool is_first = true;; is_first = false) {
        if (!sql_run(destination, error, "SAVEPOINT change; SET LOCAL lock_timeout = '200ms'"))
            return false;
        if (change(context, error))
            return sql_run(destination, error, "RELEASE change; SET LOCAL lock_timeout = " LOCK_TIMEOUT);
        if (!has_met_lock(postgres) || clock_steady() > deadline)
            return false;
        if (!sql_run(destination, error, "ROLLBACK TO change; RELEASE change") ||
            (is_first && !prepare_to_wait(postgres, table, error)) ||
            !cancel_sleep(postgres->link.cancel, PAUSE, error))
            return false;
    }
}

typedef struct Statement {
    Destination *destination;
    const char *sql;
} Statement;

static bool run_statement(void *context, Error *error) {
    const Statement *statement = context;
    return sql_run(statement->destination, error, "%S", statement->sql);
}

bool postgres_run_briefly(Destination *destination, TableName table, const char *sql, Error *error) {
    return postgres_change_briefly(destination, table, run_statement, &(Statement){destination, sql}, error);
}
