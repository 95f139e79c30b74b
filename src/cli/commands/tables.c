#include "cli/commands/tables.h"

#include "cli/output/console.h"
#include "cli/request.h"
#include "cli/warehouse.h"
#include "data/schema_text.h"

bool names_table(const Invocation *invocation) {
    return invocation_switch(invocation, FLAG_TABLE) ||
           (!invocation_switch(invocation, FLAG_DATASET) &&
            (!invocation->word_count || strchr(invocation->words[0], '.')));
}

static bool read_dataset_word(Invocation *invocation, const char **dataset, Error *error) {
    if (invocation->word_count != 1)
        return invocation_misused(invocation, error, "Name one dataset, like sales.");
    *dataset = take_project(invocation, invocation->words[0]);
    return address_check_name("dataset", *dataset, error);
}

/* Takes the body. `holder` is the project's or the dataset's name. */
static bool create(Invocation *invocation, TableName holder, json_t *body, Error *error) {
    const char *target, *kind = holder.dataset ? "table" : "dataset";
    const json_t *made;
    if (!warehouse_target(invocation, BIGQUERY_API, holder, &target, error)) {
        json_decref(body);
        return false;
    }
    tree_set(body, "description", tree_string(invocation->flags[FLAG_DESCRIPTION]));
    if (!client_call(invocation, "POST", arena_printf(&invocation->arena, "%s/%ss", target, kind), body, &made, error))
        return error->class == ERROR_EXISTS && invocation_switch(invocation, FLAG_FORCE);
    if (invocation->format != OUTPUT_PRETTY)
        return output_object(invocation->format, made, error);
    log_printf(&CONSOLE_LOG, LOG_INFO, "Made the %s %s.", kind, tree_text(made, "id"));
    return true;
}

bool dataset_create(Invocation *invocation, Error *error) {
    const char *dataset = NULL;
    return read_dataset_word(invocation, &dataset, error) &&
           create(invocation, (TableName){0},
                  json_pack("{s{ss} so* so*}", "datasetReference", "datasetId", dataset, "destination",
                            tree_string(take_destination(invocation)), "location",
                            tree_string(invocation->flags[FLAG_LOCATION])),
                  error);
}

/* Its link is left out, which depends on the way to the service. */
bool dataset_show(Invocation *invocation, Error *error) {
    const char *dataset = NULL, *target;
    const json_t *found;
    if (!read_dataset_word(invocation, &dataset, error) ||
        !warehouse_target(invocation, BIGQUERY_API, (TableName){dataset, NULL}, &target, error) ||
        !client_call(invocation, "GET", target, NULL, &found, error))
        return false;
    json_t *shown = json_deep_copy(found);
    tree_set(shown, "selfLink", NULL);
    bool ok = output_object(invocation->format, shown, error);
    json_decref(shown);
    return ok;
}

/* JSON goes as it is written, with its descriptions. */
static bool read_fields(const char *text, json_t **fields, Error *error) {
    Schema schema = {0};
    bool ok = !text || schema_parse(text, &schema, error);
    json_t *written = ok && text ? json_loads(text, 0, NULL) : NULL;
    *fields = !ok        ? NULL
              : !written ? schema_to_json(&schema, SCHEMA_PUBLIC)
                         : json_incref(json_is_array(written) ? written : json_object_get(written, "fields"));
    json_decref(written);
    schema_free(&schema);
    return ok;
}

bool table_create(Invocation *invocation, Error *error) {
    TableAddress address = {0};
    json_t *fields;
    bool ok =
        (invocation->word_count < 2 || params_set(&invocation->params, PARAM_SCHEMA, invocation->words[1], error)) &&
        address_from_word(invocation, &address, error) &&
        read_fields(invocation->params.values[PARAM_SCHEMA], &fields, error);
    if (ok) {
        json_t *body = json_pack("{s{ss} s{so}}", "tableReference", "tableId",
                                 address_with_suffix(invocation, &address).table, "schema", "fields", fields);
        tree_set(body, "timePartitioning.type", tree_string(invocation->flags[FLAG_TIME_PARTITIONING_TYPE]));
        ok = create(invocation, (TableName){address.name.dataset, NULL}, body, error);
    }
    table_address_free(&address);
    return ok;
}

bool removal_target(Invocation *invocation, const char **target, Error *error) {
    TableAddress address = {0};
    bool ok = (names_table(invocation) ? address_from_word(invocation, &address, error)
                                       : read_dataset_word(invocation, &address.name.dataset, error)) &&
              warehouse_target(invocation, BIGQUERY_API, address_with_suffix(invocation, &address), target, error);
    if (ok)
        *target = arena_printf(&invocation->arena, "%s?deleteContents=%s&force=%s", *target,
                               invocation_switch(invocation, FLAG_RECURSIVE) ? "true" : "false",
                               invocation_switch(invocation, FLAG_ALLOW_DATA_LOSS) ? "true" : "false");
    table_address_free(&address);
    return ok;
}
