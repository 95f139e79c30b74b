#include "service/db/database.h"
#include "base/memory.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "service/db/database_driver.h"

bool db_address_is_shared(const char *address) {
    return text_starts_with(text_of(address), "postgresql://") || text_starts_with(text_of(address), "postgres://");
}

bool db_open(const char *address, Database **db, Error *error) {
    return (db_address_is_shared(address) ? &POSTGRES_DATABASE : &SQLITE_DATABASE)->open(address, db, error);
}

bool db_is_shared(const Database *db) {
    return db->driver == &POSTGRES_DATABASE;
}

void db_close(Database *db) {
    if (db)
        db->driver->close(db);
}

static bool keep_failure(DbRows *rows, const Error *error) {
    rows->failure = NEW(Error);
    *rows->failure = *error;
    return false;
}

DbRows db_select(Database *db, const char *sql, const Argument *arguments) {
    DbRows rows = {.db = db};
    Error error;
    if (!db->driver->start(&rows, sql, arguments, &error))
        keep_failure(&rows, &error);
    return rows;
}

bool db_next(DbRows *rows) {
    Error error;
    bool has_row = false;
    return !rows->failure && (rows->db->driver->next(rows, &has_row, &error) || keep_failure(rows, &error)) && has_row;
}

bool db_finish(DbRows *rows, Error *error) {
    bool ok = rows->db->driver->finish(rows, error) && !rows->failure;
    if (rows->failure)
        *error = *rows->failure;
    free(rows->failure);
    return ok;
}

const char *row_text(const DbRows *rows, int column) {
    return rows->db->driver->text(rows, column);
}

int64_t row_integer(const DbRows *rows, int column) {
    const char *text = row_text(rows, column);
    return text ? strtoll(text, NULL, 10) : 0;
}

json_t *row_time(const DbRows *rows, int column) {
    int64_t time = row_integer(rows, column);
    return row_text(rows, column) && time_is_in_range(time) ? tree_time(time) : NULL;
}

json_t *row_object(const DbRows *rows) {
    const DatabaseDriver *driver = rows->db->driver;
    json_t *object = json_object();
    for (int i = 0; i < driver->column_count(rows); i++) {
        const char *name = driver->column_name(rows, i);
        if (!driver->is_integer(rows, i))
            tree_set(object, name, tree_string(row_text(rows, i)));
        else if (text_ends_with(text_of(name), "Time"))
            tree_set(object, name, row_time(rows, i));
        else
            tree_set(object, name, json_integer(row_integer(rows, i)));
    }
    return object;
}

json_t *stored_object(const char *text) {
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    if (json_is_object(value))
        return value;
    json_decref(value);
    return NULL;
}

bool db_run(Database *db, const char *sql, const Argument *arguments, Error *error) {
    DbRows rows = db_select(db, sql, arguments);
    db_next(&rows);
    return db_finish(&rows, error);
}

bool db_integer(Database *db, const char *sql, const Argument *arguments, int64_t *value, Error *error) {
    DbRows rows = db_select(db, sql, arguments);
    *value = db_next(&rows) ? row_integer(&rows, 0) : 0;
    return db_finish(&rows, error);
}

bool db_text(Database *db, const char *sql, const Argument *arguments, Arena *arena, const char **value, Error *error) {
    DbRows rows = db_select(db, sql, arguments);
    *value = db_next(&rows) ? arena_string(arena, row_text(&rows, 0)) : NULL;
    return db_finish(&rows, error);
}

bool db_objects(Database *db, const char *sql, const Argument *arguments, json_t *array, Error *error) {
    DbRows rows = db_select(db, sql, arguments);
    while (db_next(&rows))
        json_array_append_new(array, row_object(&rows));
    return db_finish(&rows, error);
}

int64_t db_changes(const Database *db) {
    return db->driver->changes(db);
}

bool db_run_script(Database *db, const char *sql, Error *error) {
    return db->driver->run_script(db, sql, error);
}

bool db_begin(Database *db, Error *error) {
    return db->driver->begin(db, false, error);
}

bool db_begin_snapshot(Database *db, Error *error) {
    return db->driver->begin(db, true, error);
}

bool db_end(Database *db, bool ok, Error *error) {
    return db->driver->end(db, ok, error);
}
