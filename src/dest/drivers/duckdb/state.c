/* Reads what DuckDB's catalog says of a table. */
#include <ctype.h>

#include "dest/drivers/duckdb/duck.h"
#include "dest/drivers/duckdb/types.h"
#include "dest/sql/sql.h"
#include "dest/sql/table_state.h"
#include "dest/sql/view.h"

#define IS_THE_TABLE "table_catalog = current_database() AND " FOLDED("table_schema || '.' || table_name") " = %L"

static void add_columns(duckdb_result *result, CatalogEntry *entry) {
    Arena scratch = {0};
    for (size_t i = 0; i < duckdb_column_count(result); i++) {
        Field field = {.name = duckdb_column_name(result, i)};
        duckdb_logical_type type = duckdb_column_logical_type(result, i);
        if (!duck_field_of(type, &field, &scratch)) {
            field = (Field){.name = field.name, .type = TYPE_STRING};
            entry->unloadable_column = arena_string(&entry->columns.arena, field.name);
        }
        schema_add(&entry->columns, &field);
        duckdb_destroy_logical_type(&type);
    }
    arena_free(&scratch);
}

static Flow mark_column(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    Schema *schema = context;
    size_t index = schema_find(schema, values[0].data);
    if (index != NOT_FOUND) {
        schema->fields[index].required = sql_integer(values[1]);
        schema->fields[index].native.has_default = sql_integer(values[2]);
    }
    return FLOW_CONTINUE;
}

bool duck_read_columns(Duck *duck, TableName name, CatalogEntry *entry, Error *error) {
    Buffer sql = {0};
    sql_append(&sql, "SELECT * FROM %T LIMIT 0", name);
    duckdb_result result;
    bool ok = duckdb_query(duck->connection, buffer_string(&sql), &result) == DuckDBSuccess ||
              duck_fail(duckdb_result_error(&result), error);
    if (ok)
        add_columns(&result, entry);
    duckdb_destroy_result(&result);
    buffer_free(&sql);
    /* information_schema would go through the columns of every table. */
    return ok && (entry->is_view ||
                  sql_read(&duck->base, &(RowSink){.row = mark_column, .context = &entry->columns}, error,
                           "SELECT column_name, (\"null\" = 'NO')::INT AS required, (\"default\" IS NOT NULL)::INT"
                           " AS has_default FROM (DESCRIBE %T) WHERE required + has_default > 0",
                           name));
}

/* A view whose table has been dropped has no columns. */
bool duck_describe(Destination *destination, TableName name, CatalogEntry *entry, Error *error) {
    char *id = arena_printf(&entry->columns.arena, "%s.%s", name.dataset, name.table);
    for (char *c = id; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    int64_t found[3];
    if (!sql_read_integers(
            destination, found, COUNT_OF(found), error,
            "SELECT TRUE, table_type = 'VIEW', table_comment = %L FROM information_schema.tables WHERE " IS_THE_TABLE,
            VIEW_COMMENT, id))
        return false;
    entry->exists = found[0];
    entry->is_view = found[1];
    entry->is_our_view = found[2];
    Error later; /* if the failure has ended the transaction, the first error tells why */
    return !entry->exists || duck_read_columns((Duck *)destination, name, entry, error) ||
           (entry->is_view && sql_run(destination, &later, "SELECT 1"));
}

bool duck_read_state(Destination *destination, TableName name, TableState *state, Error *error) {
    if (!sql_run(destination, error, "BEGIN"))
        return false;
    bool ok = table_read_state(destination, name, state, error);
    Error later;
    return sql_run(destination, ok ? error : &later, "ROLLBACK") && ok;
}
