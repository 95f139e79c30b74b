/* The statements are built from the catalog's own spellings, and so are not respelled. */
#include "dest/drivers/redshift/dependents.h"

#include "data/json_tree.h"
#include "dest/sql/outside_views.h"
#include "dest/sql/sql.h"

#define VIEWS_THAT_READ                                                                                                \
    "SELECT DISTINCT v.oid, n.nspname, v.relname, pg_get_userbyid(v.relowner), pg_get_viewdef(v.oid)"                  \
    " FROM " VIEW_DEPENDENCIES

enum { OID, DATASET, NAME, OWNER, QUERY };

typedef struct Finder {
    Destination *destination;
    json_t *seen;  /* by oid */
    json_t *views; /* rows, each before those that it reads */
} Finder;

static Flow keep_row(void *rows, const Text *values, size_t count, Error *error) {
    (void)error;
    json_t *row = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(row, json_string_nocheck(values[i].data ? values[i].data : ""));
    json_array_append_new(rows, row);
    return FLOW_CONTINUE;
}

#define KEEP_IN(rows) (&(RowSink){.row = keep_row, .context = (rows)})

static const char *cell(const json_t *row, size_t index) {
    return json_string_value(json_array_get(row, index));
}

static bool visit(Finder *finder, const json_t *views, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(views); i++) {
        json_t *view = json_array_get(views, i);
        if (json_object_get(finder->seen, cell(view, OID)))
            continue;
        json_object_set_new(finder->seen, cell(view, OID), json_null());
        json_t *readers = json_array();
        ok = sql_read(finder->destination, KEEP_IN(readers), error, VIEWS_THAT_READ " WHERE d.refobjid = %S",
                      cell(view, OID)) &&
             visit(finder, readers, error);
        json_array_append(finder->views, view);
        json_decref(readers);
    }
    return ok;
}

static bool find_views(Finder *finder, TableName table, const char *columns, Error *error) {
    json_t *views = json_array();
    bool ok =
        sql_read(finder->destination, KEEP_IN(views), error,
                 VIEWS_THAT_READ " JOIN pg_catalog.pg_class t ON t.oid = d.refobjid"
                                 " JOIN pg_catalog.pg_namespace s ON s.oid = t.relnamespace"
                                 " JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid"
                                 " WHERE s.nspname = %L AND t.relname = %L AND a.attname IN (''%S)",
                 table.dataset, table.table, columns) &&
        visit(finder, views, error);
    json_decref(views);
    return ok;
}

/* Others see only some of a view's grants, and cannot give it to another owner. */
static bool check_superuser(Destination *destination, const char *table_id, const json_t *view, Error *error) {
    int64_t is_superuser;
    if (!sql_read_integers(destination, &is_superuser, 1, error,
                           "SELECT usesuper FROM pg_catalog.pg_user WHERE usename = current_user"))
        return false;
    if (is_superuser)
        return true;
    error_set(error, ERROR_TABLE,
              "The columns of %s must change, and the view %s.%s is bound to them. Only a superuser can make it again "
              "with all of its grants. Nothing was changed.",
              table_id, cell(view, DATASET), cell(view, NAME));
    return ADVISE(error, "Make the views on that table WITH NO SCHEMA BINDING, and they follow every change.");
}

static void append_grantee(const char *type, const char *name, Buffer *sql) {
    if (strcmp(type, "public") == 0)
        buffer_append_string(sql, "PUBLIC");
    else
        sql_append(sql, strcmp(type, "role") == 0 ? "ROLE %N" : strcmp(type, "group") == 0 ? "GROUP %N" : "%N", name);
}

typedef struct Writer {
    const SqlDialect *dialect;
    TableName relation;
    Buffer *sql;
} Writer;

/* Takes the grantee's type and name. */
static Flow write_revoke(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    const Writer *writer = context;
    sql_append(writer->sql, "REVOKE ALL ON %T FROM ", writer->relation);
    append_grantee(values[0].data, values[1].data, writer->sql);
    buffer_append_string(writer->sql, ";\n");
    return FLOW_CONTINUE;
}

/* Takes those, the privilege, its column or null, and whether it may be passed on. */
static Flow write_grant(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    const Writer *writer = context;
    sql_append(writer->sql, values[3].data ? "GRANT %S (%N)" : "GRANT %S", values[2].data, values[3].data);
    sql_append(writer->sql, " ON %T TO ", writer->relation);
    append_grantee(values[0].data, values[1].data, writer->sql);
    buffer_append_string(writer->sql, sql_integer(values[4]) ? " WITH GRANT OPTION;\n" : ";\n");
    return FLOW_CONTINUE;
}

/* Takes a column or null, and its comment. */
static Flow write_comment(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    const Writer *writer = context;
    sql_append(writer->sql, values[0].data ? "COMMENT ON COLUMN %T.%N IS " : "COMMENT ON VIEW %T IS ", writer->relation,
               values[0].data);
    Buffer literal = {0};
    sql_append(&literal, "%L;\n", values[1].data);
    dialect_respell(writer->dialect, buffer_string(&literal), writer->sql);
    buffer_free(&literal);
    return FLOW_CONTINUE;
}

#define COLUMN_GRANTS                                                                                                  \
    "SELECT identity_type, identity_name, privilege_type, column_name, FALSE FROM svv_column_privileges"               \
    " WHERE namespace_name = %L AND relation_name = %L"

/* A new view has its maker's default privileges, so those are revoked first. */
static bool append_view(Destination *destination, const json_t *view, Buffer *sql, Error *error) {
    TableName name = {cell(view, DATASET), cell(view, NAME)};
    const char *query = cell(view, QUERY);
    sql_append(sql, "CREATE VIEW %T AS %S%S\nALTER TABLE %T OWNER TO %N;\n", name, query,
               text_ends_with(text_of(query), ";") ? "" : ";", name, cell(view, OWNER));
    Writer writer = {destination->driver->dialect, name, sql};
    return sql_read(destination, &(RowSink){.row = write_revoke, .context = &writer}, error,
                    "SELECT DISTINCT grantee_type, grantee_name FROM svv_default_privileges"
                    " WHERE object_type = 'RELATION' AND grantee_name <> %L",
                    cell(view, OWNER)) &&
           sql_read(destination, &(RowSink){.row = write_grant, .context = &writer}, error,
                    "SELECT identity_type, identity_name, privilege_type, NULL, admin_option"
                    " FROM svv_relation_privileges WHERE namespace_name = %L AND relation_name = %L",
                    name.dataset, name.table) &&
           sql_read(destination, &(RowSink){.row = write_grant, .context = &writer}, error, COLUMN_GRANTS, name.dataset,
                    name.table) &&
           sql_read(
               destination, &(RowSink){.row = write_comment, .context = &writer}, error,
               "SELECT a.attname, c.description FROM pg_catalog.pg_description c LEFT JOIN pg_catalog.pg_attribute a"
               " ON a.attrelid = c.objoid AND a.attnum = c.objsubid WHERE c.objoid = %S",
               cell(view, OID));
}

static bool plan(Finder *finder, const TableState *table, const Reshaping *reshaping, Buffer *before, Buffer *after,
                 Error *error) {
    Destination *destination = finder->destination;
    const SqlDialect *dialect = destination->driver->dialect;
    Buffer dataset = {0}, name = {0}, retyped = {0}, leaving = {0};
    dialect_stored_name(dialect, table->name.dataset, &dataset);
    dialect_stored_name(dialect, table->name.table, &name);
    TableName stored = {buffer_string(&dataset), buffer_string(&name)};
    reshaping_list_retyped(reshaping, dialect, &retyped);
    reshaping_list_retyped(reshaping, dialect, &leaving);
    reshaping_list_removed(reshaping, dialect, &leaving);
    bool ok =
        !leaving.size ||
        (find_views(finder, stored, buffer_string(&leaving), error) &&
         sql_read(destination, &(RowSink){.row = write_grant, .context = &(Writer){dialect, stored, after}}, error,
                  COLUMN_GRANTS " AND column_name IN (''%S)", stored.dataset, stored.table, buffer_string(&retyped)));
    size_t count = json_array_size(finder->views);
    ok = ok && (!count || check_superuser(destination, table->id, json_array_get(finder->views, count - 1), error));
    for (size_t i = 0; ok && i < count; i++) {
        const json_t *view = json_array_get(finder->views, i);
        sql_append(before, "DROP VIEW %T;\n", (TableName){cell(view, DATASET), cell(view, NAME)});
        ok = append_view(destination, json_array_get(finder->views, count - 1 - i), after, error);
    }
    buffer_free(&dataset);
    buffer_free(&name);
    buffer_free(&retyped);
    buffer_free(&leaving);
    return ok;
}

bool redshift_plan_dependents(Destination *destination, const TableState *table, const Reshaping *reshaping,
                              Buffer *before, Buffer *after, Error *error) {
    Finder finder = {destination, json_object(), json_array()};
    bool ok = plan(&finder, table, reshaping, before, after, error);
    json_decref(finder.seen);
    json_decref(finder.views);
    return ok;
}
