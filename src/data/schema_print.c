/* The writing half of schema_text.h. */
#include "data/schema_text.h"

const char *const ORIGIN_NAMES[] = {
    [FIELD_DECLARED] = "declared", [FIELD_INFERRED] = "inferred", [FIELD_UNTYPED] = "untyped"};

static json_t *fields_to_json(const Field *fields, size_t count, SchemaDetail detail) {
    json_t *array = json_array();
    for (const Field *field = fields; field < fields + count; field++) {
        const char *mode = field->type == TYPE_LIST ? "REPEATED" : field->required ? "REQUIRED" : "NULLABLE";
        const Field *value = field;
        int dimensions = 0;
        for (; value->type == TYPE_LIST; dimensions++)
            value = value->children;
        json_t *object = json_pack("{ssssss}", "name", field->name, "type", type_name(value->type), "mode", mode);
        if (dimensions > 1)
            json_object_set_new(object, "dimensions", json_integer(dimensions));
        if (value->precision) {
            json_object_set_new(object, "precision", json_sprintf("%d", value->precision));
            json_object_set_new(object, "scale", json_sprintf("%d", value->scale));
        }
        if (value->child_count)
            json_object_set_new(object, "fields", fields_to_json(value->children, value->child_count, detail));
        if (detail == SCHEMA_STORED && value->origin != FIELD_DECLARED)
            json_object_set_new(object, "origin", json_string(ORIGIN_NAMES[value->origin]));
        if (detail == SCHEMA_STORED && field->styles)
            json_object_set_new(object, "habits", json_integer(field->styles));
        if (detail == SCHEMA_STORED && field->source)
            json_object_set_new(object, "source", json_string(field->source));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *schema_to_json(const Schema *schema, SchemaDetail detail) {
    return schema->count ? fields_to_json(schema->fields, schema->count, detail) : json_array();
}

char *schema_to_text(const Schema *schema, SchemaDetail detail) {
    json_t *json = schema_to_json(schema, detail);
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

char *schema_to_argument(const Schema *schema) {
    Buffer list = {0};
    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (field->child_count || strpbrk(field->name, ":,()[{")) {
            buffer_free(&list);
            return schema_to_text(schema, SCHEMA_PUBLIC);
        }
        buffer_printf(&list, "%s%s:", list.size ? "," : "", field->name);
        field_describe_type(field, &list);
        buffer_append_string(&list, field->required ? ":REQUIRED" : "");
    }
    return buffer_take(&list);
}
