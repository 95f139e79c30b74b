#include "dest/drivers/duckdb/types.h"

#include "base/memory.h"
#include "dest/sql/sql.h"

static const struct {
    const char *sql;
    duckdb_type id;
} NATIVE[TYPE_COUNT] = {
    [TYPE_BOOL] = {"BOOLEAN", DUCKDB_TYPE_BOOLEAN},
    [TYPE_DATE] = {"DATE", DUCKDB_TYPE_DATE},
    [TYPE_TIME] = {"TIME", DUCKDB_TYPE_TIME},
    [TYPE_DATETIME] = {"TIMESTAMP", DUCKDB_TYPE_TIMESTAMP},
    [TYPE_TIMESTAMP] = {"TIMESTAMPTZ", DUCKDB_TYPE_TIMESTAMP_TZ},
    [TYPE_INT64] = {"BIGINT", DUCKDB_TYPE_BIGINT},
    [TYPE_FLOAT64] = {"DOUBLE", DUCKDB_TYPE_DOUBLE},
    [TYPE_NUMERIC] = {"DECIMAL", DUCKDB_TYPE_DECIMAL},
    [TYPE_BIGNUMERIC] = {"VARCHAR", DUCKDB_TYPE_VARCHAR},
    [TYPE_STRING] = {"VARCHAR", DUCKDB_TYPE_VARCHAR},
    [TYPE_JSON] = {"JSON", DUCKDB_TYPE_VARCHAR},
    [TYPE_BYTES] = {"BLOB", DUCKDB_TYPE_BLOB},
    [TYPE_RECORD] = {"STRUCT", DUCKDB_TYPE_STRUCT},
    [TYPE_LIST] = {"", DUCKDB_TYPE_LIST},
};

/* The integers of a table that the user made. */
static const struct {
    duckdb_type id;
    int64_t least, greatest;
} INTEGERS[] = {
    {DUCKDB_TYPE_TINYINT, INT8_MIN, INT8_MAX},
    {DUCKDB_TYPE_UTINYINT, 0, UINT8_MAX},
    {DUCKDB_TYPE_SMALLINT, INT16_MIN, INT16_MAX},
    {DUCKDB_TYPE_USMALLINT, 0, UINT16_MAX},
    {DUCKDB_TYPE_INTEGER, INT32_MIN, INT32_MAX},
    {DUCKDB_TYPE_UINTEGER, 0, UINT32_MAX},
    {DUCKDB_TYPE_HUGEINT, 0, 0},
    {DUCKDB_TYPE_UBIGINT, 0, INT64_MAX},
};

void duck_append_type(const Field *field, Buffer *sql) {
    buffer_append_string(sql, NATIVE[field->type].sql);
    if (field->type == TYPE_NUMERIC)
        buffer_printf(sql, "(%d, %d)", field_precision(field), field_scale(field));
    for (size_t i = 0; i < field->child_count; i++) {
        if (field->type == TYPE_RECORD)
            sql_append(sql, i ? ", %N " : "(%N ", field->children[i].name);
        duck_append_type(&field->children[i], sql);
    }
    if (field->child_count)
        buffer_append_string(sql, field->type == TYPE_RECORD ? ")" : "[]");
}

static duckdb_logical_type nested_type_of(const Field *field) {
    duckdb_logical_type *types = NEW_ARRAY(duckdb_logical_type, field->child_count);
    const char **names = NEW_ARRAY(const char *, field->child_count);
    for (size_t i = 0; i < field->child_count; i++) {
        types[i] = duck_type_of(&field->children[i]);
        names[i] = field->children[i].name;
    }
    duckdb_logical_type type = field->type == TYPE_LIST ? duckdb_create_list_type(types[0])
                                                        : duckdb_create_struct_type(types, names, field->child_count);
    for (size_t i = 0; i < field->child_count; i++)
        duckdb_destroy_logical_type(&types[i]);
    free(types);
    free(names);
    return type;
}

duckdb_logical_type duck_type_of(const Field *field) {
    if (field->child_count)
        return nested_type_of(field);
    if (field->type == TYPE_NUMERIC)
        return duckdb_create_decimal_type((uint8_t)field_precision(field), (uint8_t)field_scale(field));
    duckdb_logical_type type = duckdb_create_logical_type(NATIVE[field->type].id);
    if (field->type == TYPE_JSON)
        duckdb_logical_type_set_alias(type, "JSON");
    return type;
}

bool duck_is_json(duckdb_logical_type type) {
    char *alias = duckdb_logical_type_get_alias(type);
    bool is_json = alias && strcmp(alias, "JSON") == 0;
    duckdb_free(alias);
    return is_json;
}

static bool children_of(duckdb_logical_type type, Field *field, Arena *arena) {
    bool is_list = field->type == TYPE_LIST, ok = true;
    field->child_count = is_list ? 1 : duckdb_struct_type_child_count(type);
    field->children = arena_alloc(arena, field->child_count * sizeof(Field));
    for (size_t i = 0; ok && i < field->child_count; i++) {
        char *name = is_list ? NULL : duckdb_struct_type_child_name(type, i);
        duckdb_logical_type child =
            is_list ? duckdb_list_type_child_type(type) : duckdb_struct_type_child_type(type, i);
        field->children[i].name = is_list ? field->name : arena_string(arena, name);
        ok = duck_field_of(child, &field->children[i], arena);
        duckdb_destroy_logical_type(&child);
        duckdb_free(name);
    }
    return ok;
}

bool duck_field_of(duckdb_logical_type type, Field *field, Arena *arena) {
    duckdb_type id = duckdb_get_type_id(type);
    for (size_t i = 0; i < COUNT_OF(INTEGERS); i++) {
        if (id == INTEGERS[i].id) {
            field->least = INTEGERS[i].least;
            field->greatest = INTEGERS[i].greatest;
            id = DUCKDB_TYPE_BIGINT;
        }
    }
    field->type = 0;
    while (field->type < TYPE_COUNT && NATIVE[field->type].id != id)
        field->type++;
    if (id == DUCKDB_TYPE_VARCHAR)
        field->type = duck_is_json(type) ? TYPE_JSON : TYPE_STRING;
    if (id == DUCKDB_TYPE_DECIMAL &&
        (duckdb_decimal_width(type) != NUMERIC_PRECISION || duckdb_decimal_scale(type) != NUMERIC_SCALE)) {
        field->precision = duckdb_decimal_width(type);
        field->scale = duckdb_decimal_scale(type);
    }
    return field->type == TYPE_LIST || field->type == TYPE_RECORD ? children_of(type, field, arena)
                                                                  : field->type != TYPE_COUNT;
}

void duck_add_result_column(duckdb_bind_info info, const Field *field) {
    duckdb_logical_type type = duck_type_of(field);
    duckdb_bind_add_result_column(info, field->name, type);
    duckdb_destroy_logical_type(&type);
}
