/* dray's types as PostgreSQL's, and the columns of any table as dray's. */
#include <stdlib.h>

#include "dest/drivers/postgres/postgres.h"
#include "dest/drivers/postgres/text.h"
#include "dest/sql/sql.h"
#include "dest/sql/view.h"

#define BIGNUMERIC_PRECISION 77
#define BIGNUMERIC_SCALE 38
#define MODIFIER_HEADER 4
#define FRACTION_DIGITS 6

void postgres_append_type(const Field *field, Buffer *sql) {
    static const char *const NAMES[TYPE_COUNT] = {
        [TYPE_BOOL] = "boolean",
        [TYPE_DATE] = "date",
        [TYPE_TIME] = "time",
        [TYPE_DATETIME] = "timestamp",
        [TYPE_INT64] = "bigint",
        [TYPE_TIMESTAMP] = "timestamptz",
        [TYPE_FLOAT64] = "double precision",
        [TYPE_STRING] = "text",
        [TYPE_JSON] = "jsonb",
        [TYPE_BYTES] = "bytea",
        [TYPE_RECORD] = "jsonb",
        [TYPE_LIST] = "jsonb",
    };
    if (field->type == TYPE_BIGNUMERIC && !field->precision)
        buffer_printf(sql, "numeric(%d, %d)", BIGNUMERIC_PRECISION, BIGNUMERIC_SCALE);
    else if (type_in(field->type, TYPES_DECIMAL))
        buffer_printf(sql, "numeric(%d, %d)", field_precision(field), field_scale(field));
    else
        buffer_append_string(sql, NAMES[field->type]);
}

/* Of a column, or of its elements. */
typedef struct NativeType {
    Oid oid;
    const char *name;
    int modifier; /* -1 for none */
    bool is_enum;
} NativeType;

static bool is_named(const NativeType *type, const char *name) {
    return strcmp(type->name, name) == 0;
}

/* One without limits holds more than any of dray's. */
static bool read_numeric(int modifier, Field *field) {
    int precision = (modifier - MODIFIER_HEADER) >> 16, scale = (modifier - MODIFIER_HEADER) & 0x7FF;
    bool is_usual = modifier < 0 || (precision == BIGNUMERIC_PRECISION && scale == BIGNUMERIC_SCALE);
    field->type = is_usual || precision > NUMERIC_PRECISION ? TYPE_BIGNUMERIC : TYPE_NUMERIC;
    if (!is_usual && (precision != NUMERIC_PRECISION || scale != NUMERIC_SCALE)) {
        field->scale = MIN(scale, BIGNUMERIC_SCALE);
        field->precision = MIN(precision - scale, BIGNUMERIC_PRECISION - 1 - BIGNUMERIC_SCALE) + field->scale;
    }
    return is_usual || scale <= precision;
}

/* The server reads these from text exactly, or refuses. */
static bool is_read_from_text(const NativeType *type) {
    return type->is_enum || is_named(type, "uuid") || is_named(type, "citext") || is_named(type, "inet") ||
           is_named(type, "macaddr") || is_named(type, "xml");
}

/* Returns false for a type that could change a value that dray gives it. */
static bool read_type(const NativeType *type, Field *field) {
    field->type = pg_type_of(type->oid);
    field->native.is_foreign = is_read_from_text(type) || is_named(type, "json");
    field->native.is_float32 = is_named(type, "float4");
    if (is_named(type, "int2") || is_named(type, "int4")) {
        field->greatest = is_named(type, "int2") ? INT16_MAX : INT32_MAX;
        field->least = -field->greatest - 1;
    }
    for (int digits = type->modifier; type_in(field->type, TYPES_TEMPORAL) && digits >= 0 && digits < FRACTION_DIGITS;
         digits++)
        field->native.time_step = MAX(field->native.time_step, 1) * 10;
    bool is_bounded_text = is_named(type, "varchar") || is_named(type, "bpchar");
    if (is_bounded_text && type->modifier > MODIFIER_HEADER)
        field->native.most_characters = (size_t)(type->modifier - MODIFIER_HEADER);
    if (field->type == TYPE_BIGNUMERIC)
        return read_numeric(type->modifier, field);
    return field->type != TYPE_LIST &&
           (field->type != TYPE_STRING || is_bounded_text || is_named(type, "text") || field->native.is_foreign);
}

enum { NAME, IS_REQUIRED, HAS_DEFAULT, IS_ARRAY, TYPE_OID, TYPE_NAME, MODIFIER, IS_ENUM };

/* A column that dray cannot fill is left out of sight, if the table can do without. */
static Flow add_column(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    CatalogEntry *entry = context;
    NativeType type = {(Oid)sql_integer(values[TYPE_OID]), values[TYPE_NAME].data, (int)sql_integer(values[MODIFIER]),
                       sql_integer(values[IS_ENUM])};
    Field value = {.name = values[NAME].data};
    bool is_loadable = read_type(&type, &value);
    Field list = {
        .name = value.name, .type = TYPE_LIST, .native.is_foreign = true, .children = &value, .child_count = 1};
    Field *field = sql_integer(values[IS_ARRAY]) ? &list : &value;
    field->required = sql_integer(values[IS_REQUIRED]);
    field->native.has_default = sql_integer(values[HAS_DEFAULT]);
    bool is_needed = field->required && !field->native.has_default;
    if ((!is_loadable && is_needed) || schema_find(&entry->columns, field->name) != NOT_FOUND)
        entry->unloadable_column = arena_string(&entry->columns.arena, field->name);
    if (is_loadable || is_needed)
        schema_add(&entry->columns, is_loadable ? field : &(Field){.name = field->name, .type = TYPE_STRING});
    return FLOW_CONTINUE;
}

/* A domain goes by the type that it is made of, and the server checks the rest. */
static bool read_columns(Destination *destination, int64_t table, CatalogEntry *entry, Error *error) {
    return sql_read(
        destination, &(RowSink){.row = add_column, .context = entry}, error,
        "SELECT attname, attnotnull OR d.typnotnull, atthasdef OR attidentity <> '' OR d.typdefault IS NOT NULL,"
        " b.oid <> e.oid, e.oid, e.typname, CASE WHEN d.typtype = 'd' THEN d.typtypmod ELSE atttypmod END, e.typtype = "
        "'e'"
        " FROM pg_attribute JOIN pg_type d ON d.oid = atttypid"
        " JOIN pg_type b ON b.oid = CASE WHEN d.typtype = 'd' THEN d.typbasetype ELSE d.oid END"
        " JOIN pg_type e ON e.oid = CASE WHEN b.typcategory = 'A' AND b.typelem <> 0 THEN b.typelem ELSE b.oid END"
        " WHERE attrelid = %I AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
        table);
}

typedef struct CatalogLookup {
    CatalogEntry *entry;
    int64_t oid;
} CatalogLookup;

/* Tables come first. The ledger knows one by its name in lower case, so two that differ only in case are one too many.
 */
static Flow take_relation(void *context, const Text *values, size_t count, Error *error) {
    (void)count;
    CatalogLookup *search = context;
    CatalogEntry *entry = search->entry;
    if (entry->exists && values[1].data) {
        error_set(error, ERROR_TABLE, "The names of %s.%s and %s.%s differ only in case, which dray ignores.",
                  entry->name.dataset, entry->name.table, values[0].data, values[1].data);
        return FLOW_FAIL;
    }
    if (entry->name.dataset)
        return FLOW_CONTINUE;
    Arena *arena = &entry->columns.arena;
    entry->name = (TableName){arena_string(arena, values[0].data), arena_string(arena, values[1].data)};
    entry->exists = values[1].data != NULL;
    search->oid = sql_integer(values[2]);
    entry->is_view = sql_integer(values[3]);
    entry->is_our_view = sql_integer(values[4]);
    entry->takes_commits_side_by_side = sql_integer(values[5]);
    return FLOW_CONTINUE;
}

#define IS_CALLED(column) "lower(" column " COLLATE \"C\") = lower(%L COLLATE \"C\")"

bool postgres_describe(Destination *destination, TableName name, CatalogEntry *entry, Error *error) {
    CatalogLookup search = {entry, 0};
    return sql_read(destination, &(RowSink){.row = take_relation, .context = &search}, error,
                    "SELECT nspname, relname, c.oid, relkind IN ('v', 'm'), obj_description(c.oid, 'pg_class') = %L,"
                    " relkind = 'r' AND NOT relhastriggers"
                    " AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion))"
                    " FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid"
                    " AND relkind IN ('r', 'p', 'f', 'v', 'm') AND " IS_CALLED("relname") " WHERE " IS_CALLED(
                        "nspname") " ORDER BY relname IS NULL, nspname <> %L",
                    VIEW_COMMENT, name.table, name.dataset, name.dataset) &&
           (!entry->exists || read_columns(destination, search.oid, entry, error));
}
