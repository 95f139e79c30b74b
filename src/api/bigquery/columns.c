#include "api/bigquery/columns.h"

#include "api/bigquery/rows.h"
#include "data/name.h"
#include "data/schema_text.h"

static bool read_schema(Call *call, Schema *schema, Error *error) {
    const json_t *given = tree_get(call->body, "schema"), *fields = tree_get(given, "fields");
    if ((given && !json_is_null(given) && !json_is_object(given)) || (fields && !json_is_array(fields)))
        return FAIL(error, ERROR_USAGE, "schema must be an object, with an array of fields.");
    return !json_array_size(fields) || schema_parse(tree_dump(fields, &call->arena), schema, error);
}

/* Leaves it alone where the body does not say. */
static bool read_partitioning(const Call *call, Partitioning *partitioning, Error *error) {
    const char *name;
    if (!call_text(call, "timePartitioning.type", &name, error))
        return false;
    for (Partitioning i = 0; name && i < COUNT_OF(PARTITIONING_NAMES); i++) {
        if (text_is_word(text_of(name), PARTITIONING_NAMES[i])) {
            *partitioning = i;
            return true;
        }
    }
    return !name || FAIL(error, ERROR_USAGE, "timePartitioning.type is DAY, HOUR, MONTH or YEAR, not \"%s\".", name);
}

static bool add_column(TableShape *shape, const Field *field, Error *error) {
    if (name_is_reserved(field->name))
        return FAIL(error, ERROR_USAGE, "dray keeps the column name %s for itself.", field->name);
    if (!shape->schema.count)
        shape->is_declared = shape->is_settled = true;
    schema_add(&shape->schema, field);
    return true;
}

bool shape_for_insert(Call *call, TableShape *shape, Error *error) {
    *shape = (TableShape){.has_lineage = true, .may_be_bare = true};
    Schema given = {0};
    bool ok = read_partitioning(call, &shape->partitioning, error) && read_schema(call, &given, error);
    for (size_t i = 0; ok && i < given.count; i++)
        ok = add_column(shape, &given.fields[i], error);
    schema_free(&given);
    return ok;
}

/* As a client sees them, since it sends back what it was shown. */
static bool look_alike(const Field *a, const Field *b) {
    json_t *first = bigquery_fields(a, 1, NULL), *second = bigquery_fields(b, 1, NULL);
    bool are_alike = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return are_alike;
}

static bool refuse_change(const char *column, Error *error) {
    error_set(error, ERROR_USAGE, "Column %s cannot be changed so: an update only adds columns that are not REQUIRED.",
              column);
    return ADVISE(error, "Delete the table and make it anew. Its transfers then load every object again.");
}

static bool add_columns(const TableState *table, const Schema *given, TableShape *shape, Error *error) {
    const Schema *stored = &table->shape.schema;
    for (const Field *field = stored->fields; field < stored->fields + stored->count; field++) {
        size_t index = schema_find(given, field->name);
        if (index == NOT_FOUND || !look_alike(field, &given->fields[index]))
            return refuse_change(field->name, error);
    }
    for (const Field *field = given->fields; field < given->fields + given->count; field++) {
        if (schema_find(stored, field->name) != NOT_FOUND)
            continue;
        if (table->is_view || (field->required && (stored->count || table->has_rows)))
            return refuse_change(field->name, error);
        if (!add_column(shape, field, error))
            return false;
    }
    return true;
}

bool shape_for_update(Call *call, const TableState *table, TableShape *shape, Error *error) {
    table_shape_assign(shape, &table->shape);
    Schema given = {0};
    bool ok = read_partitioning(call, &shape->partitioning, error) &&
              (shape->partitioning == table->shape.partitioning ||
               FAIL(error, ERROR_USAGE, "The table is partitioned by %s, which cannot change.",
                    PARTITIONING_NAMES[table->shape.partitioning])) &&
              read_schema(call, &given, error) && (!given.count || add_columns(table, &given, shape, error));
    schema_free(&given);
    return ok;
}

bool select_columns(Call *call, const Schema *all, Schema *selected, Error *error) {
    const char *list = call_parameter(call, "selectedFields");
    bool *is_named = arena_alloc(&call->arena, all->count + 1);
    for (char *rest = arena_string(&call->arena, list); rest;) {
        const char *name = arena_text(&call->arena, text_trim(text_of(strsep(&rest, ","))));
        size_t index = schema_find(all, name);
        if (index == NOT_FOUND)
            return FAIL(error, ERROR_USAGE, "selectedFields takes whole columns, and there is none named \"%s\".",
                        name);
        is_named[index] = true;
    }
    for (size_t i = 0; i < all->count; i++)
        if (!list || is_named[i])
            schema_add(selected, &all->fields[i]);
    return true;
}
