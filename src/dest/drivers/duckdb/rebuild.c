#include "dest/drivers/duckdb/rebuild.h"

#include "base/memory.h"
#include "base/uuid.h"
#include "dest/sql/sql.h"

/* It is the copy that is renamed, since DuckDB logs a table's deletions under the name that it has in the end. Rows
 * keep their order, which is all that tells those without lineage apart. */
static void append_copying(const Rebuild *rebuild, Buffer *sql) {
    char *name = string_printf("_dray_copy_%.8s", uuid_new().text);
    TableName copy = {rebuild->table.dataset, name};
    duck_append_creation_like(rebuild->definition, copy, rebuild->reshaping, rebuild->first_change, sql);
    sql_append(sql,
               "SET SESSION preserve_insertion_order = true; SET write_buffer_row_group_count = 1;"
               "INSERT INTO %T BY NAME %S; SET SESSION preserve_insertion_order = false;"
               "DROP TABLE %T; ALTER TABLE %T RENAME TO %N;",
               copy, rebuild->rows, rebuild->table, copy, rebuild->table.table);
    free(name);
}

bool duck_rebuild(Destination *destination, const Rebuild *rebuild, Error *error) {
    Buffer sql = {0};
    if (rebuild->rows) {
        append_copying(rebuild, &sql);
    } else {
        sql_append(&sql, "DROP TABLE %T;", rebuild->table);
        duck_append_creation_like(rebuild->definition, rebuild->table, rebuild->reshaping, rebuild->first_change, &sql);
    }
    buffer_append_text(&sql, buffer_text(&rebuild->definition->extras));
    bool ok = sql_run(destination, error, "%S", buffer_string(&sql));
    buffer_free(&sql);
    return ok;
}
