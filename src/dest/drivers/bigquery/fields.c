/* dray's fields as BigQuery's, and back. */
#include <stdlib.h>
#include <strings.h>

#include "data/name.h"
#include "dest/drivers/bigquery/bigquery.h"
#include "dest/sql/sql.h"

#define MAX_NESTED_RECORDS 15

void bq_append_type(const Field *field, Buffer *sql) {
    if (!type_in(field->type, TYPE_BIT(TYPE_LIST) | TYPE_BIT(TYPE_RECORD))) {
        field_describe_type(field, sql);
        return;
    }
    buffer_append_string(sql, field->type == TYPE_LIST ? "ARRAY<" : "STRUCT<");
    for (size_t i = 0; i < field->child_count; i++) {
        if (field->type == TYPE_RECORD)
            sql_append(sql, i ? ", %N " : "%N ", field->children[i].name);
        bq_append_type(&field->children[i], sql);
    }
    buffer_append_char(sql, '>');
}

static const char *find_value_error(const Field *field, int records) {
    if (field->type == TYPE_LIST && field->children->type == TYPE_LIST)
        return "a list of lists";
    if (field->type == TYPE_RECORD && !field->child_count)
        return "a record without fields";
    if (field->type == TYPE_RECORD && ++records > MAX_NESTED_RECORDS)
        return "records more than 15 deep";
    const char *misfit = NULL;
    for (size_t i = 0; !misfit && i < field->child_count; i++)
        misfit = find_value_error(&field->children[i], records);
    return misfit;
}

bool bq_check_nesting(const Schema *columns, Error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->fields[i].name, *misfit = find_value_error(&columns->fields[i], 0);
        if (misfit) {
            error_set(error, ERROR_DESTINATION, "The column %s has %s, which BigQuery cannot hold.", name, misfit);
            return ADVISE(error, "Load it as JSON, with --column_types=%s:JSON.", name);
        }
    }
    return true;
}

static json_t *write_field(const Field *field, const char *name) {
    Field element = *field_element(field);
    json_t *json = json_pack("{so ss ss}", "name", tree_string(name), "type", type_name(element.type), "mode",
                             field->type == TYPE_LIST ? "REPEATED"
                             : field->required        ? "REQUIRED"
                                                      : "NULLABLE");
    if (element.precision) {
        tree_set(json, "precision", json_sprintf("%d", element.precision));
        tree_set(json, "scale", json_sprintf("%d", element.scale));
    }
    if (element.child_count)
        tree_set(json, "fields", json_array());
    for (size_t i = 0; i < element.child_count; i++)
        json_array_append_new(tree_get(json, "fields"), write_field(&element.children[i], element.children[i].name));
    return json;
}

json_t *bq_write_fields(const Schema *columns) {
    json_t *fields = json_array();
    Buffer name = {0};
    for (const Field *field = columns->fields; field < columns->fields + columns->count; field++) {
        buffer_clear(&name);
        dialect_stored_name(&BIGQUERY_DIALECT, field->name, &name);
        if (strcasecmp(field->name, COLUMN_PARTITION_TIME) != 0)
            json_array_append_new(fields, write_field(field, buffer_string(&name)));
    }
    buffer_free(&name);
    return fields;
}

static const char *text_at(const json_t *json, const char *key) {
    const char *text = tree_text(json, key);
    return text ? text : "";
}

static int small_number_at(const json_t *json, const char *key) {
    return (int)strtol(text_at(json, key), NULL, 10);
}

static Field read_field(const json_t *json, bool *is_known, Arena *arena) {
    Field field = {.name = text_at(json, "name"),
                   .precision = small_number_at(json, "precision"),
                   .scale = small_number_at(json, "scale")};
    if (!type_from_name(text_of(text_at(json, "type")), &field.type)) {
        field.type = TYPE_STRING;
        *is_known = false;
    }
    if (field.type == TYPE_STRING)
        field.native.most_characters = strtoull(text_at(json, "maxLength"), NULL, 10);
    field.native.has_default = tree_text(json, "defaultValueExpression") != NULL;
    const json_t *children = field.type == TYPE_RECORD ? tree_get(json, "fields") : NULL;
    field.child_count = json_array_size(children);
    field.children = field.child_count ? arena_alloc(arena, field.child_count * sizeof(Field)) : NULL;
    for (size_t i = 0; i < field.child_count; i++)
        field.children[i] = read_field(json_array_get(children, i), is_known, arena);
    field.required = strcmp(text_at(json, "mode"), "REQUIRED") == 0;
    if (strcmp(text_at(json, "mode"), "REPEATED") != 0)
        return field;
    Field *element = arena_alloc(arena, sizeof *element);
    *element = field;
    return (Field){.name = field.name,
                   .type = TYPE_LIST,
                   .native.has_default = field.native.has_default,
                   .children = element,
                   .child_count = 1};
}

const char *bq_read_fields(const json_t *fields, Schema *columns) {
    const char *unknown = NULL;
    Arena arena = {0};
    for (size_t i = 0; i < json_array_size(fields); i++) {
        bool is_known = true;
        Field field = read_field(json_array_get(fields, i), &is_known, &arena);
        const char *name = schema_add(columns, &field)->name;
        unknown = unknown || is_known ? unknown : name;
    }
    arena_free(&arena);
    return unknown;
}
