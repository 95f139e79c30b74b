#include <sqlite3.h>

#include "base/memory.h"
#include "service/db/database.h"
#include "service/db/database_driver.h"

#define BUSY_MILLISECONDS 30000

typedef struct Sqlite {
    Database base;
    sqlite3 *handle;
} Sqlite;

static sqlite3 *handle_of(const Database *db) {
    return ((const Sqlite *)db)->handle;
}

static bool fail(const Database *db, Error *error) {
    int code = sqlite3_errcode(handle_of(db));
    error_set(error, code == SQLITE_BUSY ? ERROR_BUSY : ERROR_SYSTEM, "The service's database failed: %s.",
              sqlite3_errmsg(handle_of(db)));
    error->retry = code == SQLITE_BUSY || code == SQLITE_FULL;
    return code == SQLITE_FULL && ADVISE(error, "Make room on the disk that holds DRAY_HOME.");
}

static bool run_script(Database *db, const char *sql, Error *error) {
    return sqlite3_exec(handle_of(db), sql, NULL, NULL, NULL) == SQLITE_OK || fail(db, error);
}

/* Of two connections that turn a new file to WAL at once, SQLite fails one without waiting. */
static bool use_write_ahead_log(Database *db, Error *error) {
    for (int waited = 0; !run_script(db, "PRAGMA journal_mode = WAL", error); waited += sqlite3_sleep(10))
        if (error->class != ERROR_BUSY || waited >= BUSY_MILLISECONDS)
            return false;
    return true;
}

static void close_file(Database *db) {
    sqlite3_close(handle_of(db));
    free(db);
}

static bool open_file(const char *path, Database **opened, Error *error) {
    Sqlite *sqlite = NEW(Sqlite);
    Database *db = &sqlite->base;
    db->driver = &SQLITE_DATABASE;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    bool ok = (sqlite3_open_v2(path, &sqlite->handle, flags, NULL) == SQLITE_OK || fail(db, error)) &&
              (sqlite3_busy_timeout(sqlite->handle, BUSY_MILLISECONDS) == SQLITE_OK || fail(db, error)) &&
              use_write_ahead_log(db, error) &&
              run_script(db, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON", error);
    if (!ok) {
        close_file(db);
        return LOCATE(error, "%s: ", path);
    }
    *opened = db;
    return true;
}

static bool start(DbRows *rows, const char *sql, const Argument *arguments, Error *error) {
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(handle_of(rows->db), sql, -1, &statement, NULL);
    for (int i = 0; status == SQLITE_OK && arguments[i].kind != ARGUMENT_END; i++)
        status = arguments[i].kind == ARGUMENT_TEXT
                     ? sqlite3_bind_text(statement, i + 1, arguments[i].text, -1, SQLITE_TRANSIENT)
                     : sqlite3_bind_int64(statement, i + 1, arguments[i].integer);
    rows->statement = statement;
    return status == SQLITE_OK || fail(rows->db, error);
}

/* A step after the last would run the statement again. */
static bool next(DbRows *rows, bool *has_row, Error *error) {
    if (rows->position != SQLITE_DONE)
        rows->position = sqlite3_step(rows->statement);
    *has_row = rows->position == SQLITE_ROW;
    return *has_row || rows->position == SQLITE_DONE || fail(rows->db, error);
}

/* A statement outside a transaction commits as it is finalized, which may fail too. */
static bool finish(DbRows *rows, Error *error) {
    return sqlite3_finalize(rows->statement) == SQLITE_OK || fail(rows->db, error);
}

static int column_count(const DbRows *rows) {
    return sqlite3_column_count(rows->statement);
}

static const char *column_name(const DbRows *rows, int column) {
    return sqlite3_column_name(rows->statement, column);
}

static bool is_integer(const DbRows *rows, int column) {
    return sqlite3_column_type(rows->statement, column) == SQLITE_INTEGER;
}

static const char *text(const DbRows *rows, int column) {
    return (const char *)sqlite3_column_text(rows->statement, column);
}

static int64_t changes(const Database *db) {
    return sqlite3_changes64(handle_of(db));
}

static bool begin(Database *db, bool is_snapshot, Error *error) {
    return run_script(db, is_snapshot ? "BEGIN" : "BEGIN IMMEDIATE", error);
}

static bool end(Database *db, bool ok, Error *error) {
    ok = ok && run_script(db, "COMMIT", error);
    if (!sqlite3_get_autocommit(handle_of(db)))
        sqlite3_exec(handle_of(db), "ROLLBACK", NULL, NULL, NULL);
    return ok;
}

const DatabaseDriver SQLITE_DATABASE = {open_file,  close_file, start,   next,       finish, column_count, column_name,
                                        is_integer, text,       changes, run_script, begin,  end};
