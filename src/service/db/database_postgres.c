/* Writers take turns under one lock, as they do in SQLite, so the service's code is the same for both. */
#include "base/memory.h"
#include "dest/drivers/postgres/link.h"
#include "service/db/database.h"
#include "service/db/database_driver.h"

#define SCHEMA "_dray_service"
#define TAKE_TURN "SELECT pg_advisory_xact_lock(1685217657, 2);"

/* The server ends a session that stands still in a transaction, so a frozen replica cannot keep the lock. */
#define SESSION                                                                                                        \
    "SET search_path = " SCHEMA "; SET standard_conforming_strings = on; SET jit = off; SET lock_timeout = '30s';"     \
    "SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '5s'"

enum { OID_BOOL = 16, OID_INT8 = 20, OID_INT2 = 21, OID_INT4 = 23 };

typedef struct Shared {
    Database base;
    PgLink link;
    char *url;
    int64_t changes;
} Shared;

static bool explain(Error *error) {
    error->retry |= error->class == ERROR_CONFLICT;
    error->class = error->retry ? ERROR_BUSY : ERROR_SYSTEM;
    error_prefix(error, "The service's database failed. ");
    return ADVISE(error, "Check the server and the user that --database names.");
}

/* Keeps the last statement's result, which the caller clears either way. */
static bool send_once(PgLink *link, const char *sql, PGresult **last, Error *error) {
    PGresult *result;
    bool ok = pg_send(link, sql, error);
    while (ok && (ok = pg_receive(link, &result, error)) && result) {
        PQclear(*last);
        *last = result;
    }
    return ok;
}

/* A connection may have died while it was idle. What changes nothing is then sent again on a new one. */
static bool send_sql(Shared *shared, const char *sql, bool changes, PGresult **last, Error *error) {
    PgLink *link = &shared->link;
    bool may_repeat = !changes && !link->is_pinned && !pg_is_lost(link);
    char *whole = string_printf("%s%s", changes && !link->is_pinned ? TAKE_TURN : "", sql);
    bool ok = send_once(link, whole, last, error);
    if (!ok && may_repeat && error->class == ERROR_NETWORK) {
        pg_close(link);
        ok = send_once(link, whole, last, error);
    }
    free(whole);
    if (ok && changes)
        shared->changes = strtoll(PQcmdTuples(*last), NULL, 10);
    return ok || explain(error);
}

static bool run(Database *db, const char *sql, bool changes, Error *error) {
    PGresult *result = NULL;
    bool ok = send_sql((Shared *)db, sql, changes, &result, error);
    PQclear(result);
    return ok;
}

static bool run_script(Database *db, const char *sql, Error *error) {
    return run(db, sql, true, error);
}

static void close_shared(Database *db) {
    pg_close(&((Shared *)db)->link);
    free(((Shared *)db)->url);
    free(db);
}

/* Making a schema takes a privilege even where it exists. */
static bool open_shared(const char *url, Database **opened, Error *error) {
    Shared *shared = NEW(Shared);
    *shared = (Shared){{&POSTGRES_DATABASE}, .url = string_copy(url)};
    shared->link = (PgLink){"PostgreSQL", shared->url, SESSION, .cancel = NULL};
    Arena arena = {0};
    int64_t exists;
    bool ok = (pg_inspect(url, "postgresql", "5432", &arena, &(AddressFacts){0}, error) ||
               FAIL(error, ERROR_USAGE, "--database is of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE.")) &&
              DB_INTEGER(&shared->base, &exists, error, "SELECT 1 FROM pg_namespace WHERE nspname = ?", TEXT(SCHEMA)) &&
              (exists || run_script(&shared->base, "CREATE SCHEMA IF NOT EXISTS " SCHEMA, error));
    arena_free(&arena);
    if (ok)
        *opened = &shared->base;
    else
        close_shared(&shared->base);
    return ok;
}

/* A literal takes its type from where it stands, as a value does in SQLite. A parameter would need a cast. */
static void append_argument(const Argument *argument, Buffer *sql) {
    if (argument->kind == ARGUMENT_INTEGER || !argument->text) {
        buffer_printf(sql, argument->kind == ARGUMENT_INTEGER ? "'%jd'::bigint" : "NULL", (intmax_t)argument->integer);
        return;
    }
    Buffer sound = {0};
    buffer_append_as_utf8(&sound, text_of(argument->text));
    buffer_append_char(sql, '\'');
    for (size_t i = 0; i < sound.size; i++)
        buffer_append(sql, (const char[]){sound.data[i], '\''}, sound.data[i] == '\'' ? 2 : 1);
    buffer_append_char(sql, '\'');
    buffer_free(&sound);
}

static bool start(DbRows *rows, const char *sql, const Argument *arguments, Error *error) {
    Buffer filled = {0};
    size_t greatest = 0;
    for (char *at = (char *)sql; *at;) {
        if (*at++ != '?') {
            buffer_append_char(&filled, at[-1]);
            continue;
        }
        size_t number = is_digit(*at) ? strtoul(at, &at, 10) : greatest + 1;
        greatest = MAX(greatest, number);
        append_argument(&arguments[number - 1], &filled);
    }
    PGresult *result = NULL;
    bool ok =
        send_sql((Shared *)rows->db, buffer_string(&filled), !text_starts_with(text_of(sql), "SELECT"), &result, error);
    buffer_free(&filled);
    rows->statement = result;
    rows->position = -1;
    return ok;
}

static bool next(DbRows *rows, bool *has_row, Error *error) {
    (void)error;
    *has_row = ++rows->position < PQntuples(rows->statement);
    return true;
}

static bool finish(DbRows *rows, Error *error) {
    (void)error;
    PQclear(rows->statement);
    return true;
}

static int column_count(const DbRows *rows) {
    return PQnfields(rows->statement);
}

static const char *column_name(const DbRows *rows, int column) {
    return PQfname(rows->statement, column);
}

static const char *text(const DbRows *rows, int column) {
    if (PQgetisnull(rows->statement, rows->position, column))
        return NULL;
    const char *value = PQgetvalue(rows->statement, rows->position, column);
    return PQftype(rows->statement, column) != OID_BOOL ? value : *value == 't' ? "1" : "0";
}

static bool is_integer(const DbRows *rows, int column) {
    Oid type = PQftype(rows->statement, column);
    return text(rows, column) && (type == OID_BOOL || type == OID_INT2 || type == OID_INT4 || type == OID_INT8);
}

static int64_t changes(const Database *db) {
    return ((const Shared *)db)->changes;
}

static bool begin(Database *db, bool is_snapshot, Error *error) {
    bool ok =
        run(db,
            is_snapshot ? "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = 0"
                        : "BEGIN;" TAKE_TURN,
            false, error);
    ((Shared *)db)->link.is_pinned = true;
    return ok;
}

/* A commit whose outcome is unknown counts as failed. Each step of the service looks at the database anew. */
static bool end(Database *db, bool ok, Error *error) {
    PgLink *link = &((Shared *)db)->link;
    ok = ok && (pg_commit(link, error) == COMMIT_DONE || explain(error));
    pg_rollback(link);
    return ok;
}

const DatabaseDriver POSTGRES_DATABASE = {open_shared,  close_shared, start,      next, finish,
                                          column_count, column_name,  is_integer, text, changes,
                                          run_script,   begin,        end};
