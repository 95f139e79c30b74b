/* dray's types as Snowflake's, and the columns of any table as dray's. */
#include "dest/drivers/snowflake/snowflake.h"
#include "dest/sql/sql.h"
#include "dest/sql/view.h"

#define INT64_DIGITS 19
#define GREATEST_SCALE 37
#define FRACTION_DIGITS 6

bool snowflake_is_decimal(const Field *field) {
    return (field->type == TYPE_NUMERIC || (field->type == TYPE_BIGNUMERIC && field->precision)) &&
           field_precision(field) <= NUMERIC_PRECISION && field_scale(field) <= GREATEST_SCALE;
}

void snowflake_append_type(const Field *field, Buffer *sql) {
    static const char *const NAMES[TYPE_COUNT] = {
        [TYPE_BOOL] = "BOOLEAN",
        [TYPE_DATE] = "DATE",
        [TYPE_TIME] = "TIME(6)",
        [TYPE_DATETIME] = "TIMESTAMP_NTZ(6)",
        [TYPE_TIMESTAMP] = "TIMESTAMP_TZ(6)",
        [TYPE_INT64] = "NUMBER(19, 0)",
        [TYPE_FLOAT64] = "FLOAT",
        [TYPE_NUMERIC] = "VARCHAR",
        [TYPE_BIGNUMERIC] = "VARCHAR",
        [TYPE_STRING] = "VARCHAR",
        [TYPE_JSON] = "VARIANT",
        [TYPE_BYTES] = "BINARY",
        [TYPE_RECORD] = "VARIANT",
        [TYPE_LIST] = "VARIANT",
    };
    if (snowflake_is_decimal(field))
        buffer_printf(sql, "NUMBER(%d, %d)", field_precision(field), field_scale(field));
    else
        buffer_append_string(sql, NAMES[field->type]);
}

static bool is_called(const json_t *description, const char *name) {
    const char *type = tree_text(description, "type");
    return type && text_is_word(text_of(type), name);
}

Type snowflake_type_of(const json_t *description) {
    static const struct {
        const char *name;
        Type type;
    } TYPES[] = {
        {"boolean", TYPE_BOOL},
        {"date", TYPE_DATE},
        {"time", TYPE_TIME},
        {"timestamp_ntz", TYPE_DATETIME},
        {"timestamp_ltz", TYPE_TIMESTAMP},
        {"timestamp_tz", TYPE_TIMESTAMP},
        {"real", TYPE_FLOAT64},
        {"fixed", TYPE_NUMERIC},
        {"text", TYPE_STRING},
        {"binary", TYPE_BYTES},
        {"variant", TYPE_JSON},
        {"object", TYPE_JSON},
        {"array", TYPE_JSON},
        {"map", TYPE_JSON},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (is_called(description, TYPES[i].name))
            return TYPES[i].type;
    return TYPE_COUNT;
}

static void read_number(int precision, int scale, Field *field) {
    if (precision == INT64_DIGITS && !scale) {
        field->type = TYPE_INT64;
    } else if (precision != NUMERIC_PRECISION || scale != NUMERIC_SCALE) {
        field->precision = precision;
        field->scale = scale;
    }
}

/* Returns false for a type that could change a value, or refuse it, where dray cannot tell beforehand. */
static bool read_type(const json_t *description, Field *field) {
    int scale = (int)json_integer_value(tree_get(description, "scale"));
    size_t length = (size_t)json_integer_value(tree_get(description, "length"));
    field->type = snowflake_type_of(description);
    field->required = json_is_false(tree_get(description, "nullable"));
    if (field->type == TYPE_NUMERIC)
        read_number((int)json_integer_value(tree_get(description, "precision")), scale, field);
    if (field->type == TYPE_STRING && length < LONGEST_TEXT)
        field->native.most_characters = length;
    if (field->type != TYPE_DATE && type_in(field->type, TYPES_TEMPORAL))
        for (int digits = scale; digits < FRACTION_DIGITS; digits++)
            field->native.time_step = MAX(field->native.time_step, 1) * 10;
    return field->type == TYPE_JSON    ? is_called(description, "variant")
           : field->type == TYPE_BYTES ? length >= LONGEST_BINARY
                                       : field->type != TYPE_COUNT;
}

enum { NAME, DATA_TYPE, DEFAULT, KIND, AUTOINCREMENT, FACT_COUNT };

typedef struct CatalogLookup {
    const SqlDialect *dialect;
    CatalogEntry *entry;
    size_t places[FACT_COUNT]; /* in the result of SHOW COLUMNS, which grows from release to release */
} CatalogLookup;

/* dray's SQL cannot spell any other. */
static bool is_in_upper_case(const SqlDialect *dialect, const char *name) {
    Buffer stored = {0};
    dialect_stored_name(dialect, name, &stored);
    bool is_same = strcmp(buffer_string(&stored), name) == 0;
    buffer_free(&stored);
    return is_same;
}

static void find_facts(void *context, const ResultColumn *columns, size_t count) {
    static const char *const NAMES[FACT_COUNT] = {"column_name", "data_type", "default", "kind", "autoincrement"};
    size_t *places = ((CatalogLookup *)context)->places;
    for (size_t fact = 0; fact < FACT_COUNT; fact++)
        while (places[fact] < count && strcmp(columns[places[fact]].name, NAMES[fact]) != 0)
            places[fact]++;
}

/* A column that dray cannot fill is left out of sight, if the table can do without. */
static Flow add_column(void *context, const Text *values, size_t count, Error *error) {
    (void)error;
    CatalogLookup *search = context;
    CatalogEntry *entry = search->entry;
    const char *facts[FACT_COUNT];
    for (size_t i = 0; i < FACT_COUNT; i++)
        facts[i] = search->places[i] < count && values[search->places[i]].data ? values[search->places[i]].data : "";
    Field field = {.name = facts[NAME], .native.has_default = *facts[DEFAULT] || *facts[AUTOINCREMENT]};
    json_t *description = json_loads(facts[DATA_TYPE], 0, NULL);
    bool is_virtual = !entry->is_view && strcmp(facts[KIND], "VIRTUAL_COLUMN") == 0;
    bool is_loadable = read_type(description, &field) && !is_virtual;
    json_decref(description);
    bool is_named = is_in_upper_case(search->dialect, field.name);
    bool is_needed = field.required && !field.native.has_default && !is_virtual;
    if (!is_named || (is_needed && !is_loadable))
        entry->unloadable_column = arena_string(&entry->columns.arena, field.name);
    if (is_named && (is_loadable || is_needed))
        schema_add(&entry->columns, is_loadable ? &field : &(Field){.name = field.name, .type = TYPE_STRING});
    return FLOW_CONTINUE;
}

static Flow take_table(void *context, const Text *values, size_t count, Error *error) {
    (void)count;
    CatalogLookup *search = context;
    CatalogEntry *entry = search->entry;
    if (!is_in_upper_case(search->dialect, values[0].data) || !is_in_upper_case(search->dialect, values[1].data)) {
        error_set(error, ERROR_TABLE,
                  "The name \"%s\".\"%s\" has lower-case letters, and dray's in Snowflake have none.", values[0].data,
                  values[1].data);
        error_set_remedy(error, "Rename it without the quotes, or choose another table.");
        return FLOW_FAIL;
    }
    Arena *arena = &entry->columns.arena;
    entry->name = (TableName){arena_string(arena, values[0].data), arena_string(arena, values[1].data)};
    entry->exists = true;
    entry->is_view = text_ends_with(values[2], "VIEW");
    entry->is_our_view = entry->is_view && text_equals(values[3], text_of(VIEW_COMMENT));
    return FLOW_CONTINUE;
}

#define IS_CALLED(column) FOLDED(column) " = " FOLDED("%L")

/* The information schema does not tell how many digits of a second a column keeps. */
bool snowflake_describe(Destination *destination, TableName name, CatalogEntry *entry, Error *error) {
    CatalogLookup search = {.dialect = destination->driver->dialect, .entry = entry};
    return sql_read(destination, &(RowSink){.row = take_table, .context = &search}, error,
                    "SELECT table_schema, table_name, table_type, comment FROM information_schema.tables"
                    " WHERE " IS_CALLED("table_schema") " AND " IS_CALLED("table_name"),
                    name.dataset, name.table) &&
           (!entry->exists || sql_read(destination, &(RowSink){find_facts, add_column, &search}, error,
                                       "SHOW COLUMNS IN %S %T", entry->is_view ? "VIEW" : "TABLE", entry->name));
}
