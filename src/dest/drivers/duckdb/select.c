/* Runs SQL from the API, and tells its result's types as dray's. */
#include "dest/catalog.h"
#include "dest/drivers/duckdb/duck.h"
#include "dest/drivers/duckdb/guard.h"
#include "dest/drivers/duckdb/instance.h"
#include "dest/drivers/duckdb/memory.h"
#include "dest/drivers/duckdb/types.h"
#include "dest/sql/backticks.h"
#include "dest/sql/sql.h"

/* The type whose text form holds the value exactly, or TYPE_COUNT. An INT64 may be wider than its name says. */
static Type type_of(duckdb_logical_type type) {
    duckdb_type id = duckdb_get_type_id(type);
    switch (id) {
    case DUCKDB_TYPE_BOOLEAN: return TYPE_BOOL;
    case DUCKDB_TYPE_FLOAT:
    case DUCKDB_TYPE_DOUBLE: return TYPE_FLOAT64;
    case DUCKDB_TYPE_SQLNULL:
    case DUCKDB_TYPE_HUGEINT:
    case DUCKDB_TYPE_UHUGEINT: return TYPE_INT64;
    case DUCKDB_TYPE_DECIMAL: {
        int scale = duckdb_decimal_scale(type), whole = duckdb_decimal_width(type) - scale;
        return scale <= NUMERIC_SCALE && whole <= NUMERIC_PRECISION - NUMERIC_SCALE ? TYPE_NUMERIC : TYPE_BIGNUMERIC;
    }
    case DUCKDB_TYPE_DATE: return TYPE_DATE;
    case DUCKDB_TYPE_TIME: return TYPE_TIME;
    case DUCKDB_TYPE_TIMESTAMP_S:
    case DUCKDB_TYPE_TIMESTAMP_MS:
    case DUCKDB_TYPE_TIMESTAMP: return TYPE_DATETIME;
    case DUCKDB_TYPE_TIMESTAMP_TZ: return TYPE_TIMESTAMP;
    case DUCKDB_TYPE_BLOB: return TYPE_BYTES;
    case DUCKDB_TYPE_VARCHAR: return duck_is_json(type) ? TYPE_JSON : TYPE_STRING;
    case DUCKDB_TYPE_MAP: return TYPE_JSON;
    case DUCKDB_TYPE_STRUCT: return TYPE_RECORD;
    case DUCKDB_TYPE_ARRAY:
    case DUCKDB_TYPE_LIST: return TYPE_LIST;
    case DUCKDB_TYPE_TIMESTAMP_NS:
    case DUCKDB_TYPE_TIME_NS:
    case DUCKDB_TYPE_TIME_TZ:
    case DUCKDB_TYPE_INTERVAL:
    case DUCKDB_TYPE_BIGNUM:
    case DUCKDB_TYPE_BIT:
    case DUCKDB_TYPE_UUID:
    case DUCKDB_TYPE_ENUM:
    case DUCKDB_TYPE_UNION: return TYPE_STRING;
    default: return id >= DUCKDB_TYPE_TINYINT && id <= DUCKDB_TYPE_UBIGINT ? TYPE_INT64 : TYPE_COUNT;
    }
}

static duckdb_logical_type child_of(duckdb_logical_type type, size_t index) {
    switch (duckdb_get_type_id(type)) {
    case DUCKDB_TYPE_ARRAY: return duckdb_array_type_child_type(type);
    case DUCKDB_TYPE_LIST: return duckdb_list_type_child_type(type);
    default: return duckdb_struct_type_child_type(type, index);
    }
}

/* Takes the type, and the name, which is NULL or empty for a member of row(1, 2). */
static bool describe(duckdb_logical_type type, const char *name, size_t index, Field *field, Arena *arena) {
    *field = (Field){.type = type_of(type)};
    field->name = name && *name ? arena_string(arena, name) : arena_printf(arena, "_field_%zu", index + 1);
    duckdb_free((char *)name);
    bool is_record = field->type == TYPE_RECORD, ok = field->type != TYPE_COUNT;
    field->child_count = is_record ? duckdb_struct_type_child_count(type) : field->type == TYPE_LIST;
    field->children = arena_alloc(arena, field->child_count * sizeof(Field));
    for (size_t i = 0; ok && i < field->child_count; i++)
        ok = describe(child_of(type, i), is_record ? duckdb_struct_type_child_name(type, i) : NULL, i,
                      &field->children[i], arena);
    duckdb_destroy_logical_type(&type);
    return ok;
}

static bool describe_result(duckdb_prepared_statement statement, Schema *columns, Error *error) {
    if (duckdb_nparams(statement))
        return FAIL(error, ERROR_USAGE, "dray takes no query parameters. Write their values into the SQL.");
    Arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < duckdb_prepared_statement_column_count(statement); i++) {
        Field field;
        ok = describe(duckdb_prepared_statement_column_logical_type(statement, i),
                      duckdb_prepared_statement_column_name(statement, i), i, &field, &scratch) ||
             FAIL(error, ERROR_USAGE, "dray cannot show the type of column %s. Cast it to VARCHAR.", field.name);
        if (ok)
            schema_add(columns, &field);
    }
    arena_free(&scratch);
    return ok;
}

static bool run(const Duck *duck, const char *sql, Schema *columns, const RowSink *sink, Error *error) {
    duckdb_prepared_statement statement;
    bool ok = (duckdb_prepare(duck->connection, sql, &statement) == DuckDBSuccess ||
               duck_fail(duckdb_prepare_error(statement), error)) &&
              describe_result(statement, columns, error) && (!sink || duck_execute(statement, sink, error));
    duckdb_destroy_prepare(&statement);
    return ok;
}

/* A type's name is enough to load an extension. The default dataset is entered only now, since the guard's own queries
 * must not meet its macros, and only if it exists, since nobody is to learn that without the right to read it. */
static bool prepare_connection(Duck *duck, const char *default_dataset, Error *error) {
    Duck unchecked = duck_bare(duck->connection);
    bool exists = false;
    return sql_run(&unchecked.base, error, "SET autoload_known_extensions = false") &&
           (!default_dataset || catalog_has_dataset(&duck->base, default_dataset, &exists, error)) &&
           (!exists || sql_run(&unchecked.base, error, "USE " CATALOG ".%N", default_dataset));
}

/* A checkpoint that runs out of memory is fatal to every connection. So no query begins during one, and DuckDB starts
 * none for a commit while an older transaction is open. A transaction opens with its first look at the file. */
static bool begin_between_checkpoints(Duck *duck, Error *error) {
    if (!duck_instance_lock_checkpoints(duck->instance, error))
        return false;
    bool ok = sql_run(&duck->base, error, "BEGIN TRANSACTION READ ONLY; SELECT system.main.txid_current()");
    duck_instance_unlock_checkpoints(duck->instance);
    return ok;
}

bool duck_select(Destination *destination, const UserQuery *query, Schema *columns, const RowSink *sink, Error *error) {
    Duck *duck = (Duck *)destination;
    DuckMemory *memory = duck_instance_memory(duck->instance);
    if (!duck_memory_begin_query(memory, &duck->memory_user, destination->cancel, error))
        return false;
    Buffer sql = {0};
    backticks_rewrite(query->sql, query->project, &sql);
    bool ok = begin_between_checkpoints(duck, error) && duck_guard(destination, query, buffer_string(&sql), error) &&
              prepare_connection(duck, query->default_dataset, error) &&
              run(duck, buffer_string(&sql), columns, sink, error);
    if (!ok && duck->memory_user.is_evicted) {
        error_set(error, ERROR_DESTINATION, "Out of Memory: the query was stopped, since a load needs the memory.");
        error_set_remedy(error, "Run it again once the load has ended, or let it read less.");
    }
    duck_memory_end_query(memory, &duck->memory_user);
    Error ignored; /* it fails only where the transaction is already over */
    duck_query(destination, "ROLLBACK", NULL, &ignored);
    buffer_free(&sql);
    return ok;
}
