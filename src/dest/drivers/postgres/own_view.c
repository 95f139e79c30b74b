#include "dest/drivers/postgres/own_view.h"

#include "base/memory.h"
#include "data/name.h"
#include "dest/sql/sql.h"
#include "dest/sql/view.h"

#define COLUMNS_OF "FROM pg_attribute WHERE attrelid = %L::regclass AND attnum > 0 AND NOT attisdropped"

/* Those that the view adds to the table's. */
static const char *const ADDED[] = {COLUMN_SRC_KEY, COLUMN_ROW_KEY, COLUMN_PARTITION_DATE, COLUMN_LATEST_DATE};

/* In SQL, for the caller to free. */
static char *quoted_name(const TableState *table, const char *suffix) {
    char *name = string_printf("%s%s", table->name.table, suffix);
    Buffer quoted = {0};
    sql_append(&quoted, "%T", (TableName){table->name.dataset, name});
    free(name);
    return buffer_take(&quoted);
}

bool own_view_read(OwnView *view, Destination *destination, const TableState *table, Error *error) {
    char *name = quoted_name(table, VIEW_SUFFIX);
    bool ok =
        sql_read_strings(destination, &view->columns, error, "SELECT attname " COLUMNS_OF " ORDER BY attnum", name) &&
        sql_read_strings(destination, &view->options, error,
                         "SELECT ' WITH (' || array_to_string(reloptions, ', ') || ')' FROM pg_class"
                         " WHERE oid = %L::regclass AND reloptions IS NOT NULL",
                         name);
    free(name);
    return ok;
}

void own_view_free(OwnView *view) {
    buffer_free(&view->columns);
    buffer_free(&view->options);
}

bool own_view_can_grow(Destination *destination, const TableState *table, bool *can, Error *error) {
    char *view = quoted_name(table, VIEW_SUFFIX), *name = quoted_name(table, "");
    int64_t strays;
    bool ok = sql_read_integers(destination, &strays, 1, error,
                                "SELECT count(*) FROM (SELECT attname, atttypid, atttypmod " COLUMNS_OF
                                " AND attname NOT IN (%L, %L, %L, %L)"
                                " EXCEPT SELECT attname, atttypid, atttypmod " COLUMNS_OF ") AS strays",
                                view, ADDED[0], ADDED[1], ADDED[2], ADDED[3], name);
    *can = !strays;
    free(view);
    free(name);
    return ok;
}

/* LOCK would also lock the ledger, which the view reads. This changes nothing, and locks the view alone. */
bool own_view_lock(Destination *destination, const TableState *table, Error *error) {
    char *name = quoted_name(table, VIEW_SUFFIX);
    bool ok = sql_run(destination, error, "ALTER VIEW %S SET SCHEMA %N", name, table->name.dataset);
    free(name);
    return ok;
}

/* Appends those of the names that are `wanted` and not yet listed. */
static void list_columns(const Buffer *names, const TextMap *wanted, TextMap *listed, Buffer *list) {
    for (size_t at = 0; at < names->size; at += strlen(names->data + at) + 1) {
        const char *name = names->data + at;
        if (text_map_get(wanted, text_of(name)) == NOT_FOUND || text_map_get(listed, text_of(name)) != NOT_FOUND)
            continue;
        text_map_put(listed, text_of(name), 0);
        sql_append(list, list->size ? ", %N" : "%N", name);
    }
}

bool own_view_append_query(const OwnView *view, Destination *destination, const Commit *commit, Buffer *query,
                           Error *error) {
    char *table = quoted_name(commit->before, "");
    Buffer names = {0}, list = {0}, plain = {0}, respelled = {0};
    bool ok = sql_read_strings(destination, &names, error, "SELECT attname " COLUMNS_OF " ORDER BY attnum", table);
    for (size_t i = 0; i < COUNT_OF(ADDED); i++)
        buffer_append(&names, ADDED[i], strlen(ADDED[i]) + 1);
    TextMap wanted = {0}, listed = {0};
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        text_map_put(&wanted, text_of(names.data + at), 0);
    list_columns(&view->columns, &wanted, &listed, &list);
    list_columns(&names, &wanted, &listed, &list);
    view_append_query(destination->driver->dialect, commit, "", "t.*", &plain);
    dialect_respell(destination->driver->dialect, buffer_string(&plain), &respelled);
    buffer_printf(query, "SELECT %s FROM (%s) AS v", buffer_string(&list), buffer_string(&respelled));
    text_map_free(&wanted);
    text_map_free(&listed);
    buffer_free(&names);
    buffer_free(&list);
    buffer_free(&plain);
    buffer_free(&respelled);
    free(table);
    return ok;
}

/* A view that is replaced loses the options that are not given again. */
bool own_view_replace(const OwnView *view, Destination *destination, const Commit *commit, Error *error) {
    char *name = quoted_name(commit->before, VIEW_SUFFIX);
    Buffer sql = {0};
    buffer_printf(&sql, "CREATE OR REPLACE VIEW %s%s AS ", name, view->options.size ? view->options.data : "");
    bool ok = own_view_append_query(view, destination, commit, &sql, error) &&
              destination->driver->query(destination, buffer_string(&sql), NULL, error);
    buffer_free(&sql);
    free(name);
    return ok;
}
