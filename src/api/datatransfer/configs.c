/* DTS: transferConfigs. */
#include "api/datatransfer/configs.h"

#include "api/datatransfer/config_fields.h"
#include "api/datatransfer/config_mask.h"
#include "base/uuid.h"
#include "service/auth/users.h"
#include "service/config/config_check.h"
#include "service/config/config_list.h"
#include "service/config/datasets.h"
#include "service/notify/freshness.h"
#include "service/schedule/coverage.h"
#include "service/schedule/timing.h"

/* Terraform takes a parameter that it did not send for a change, and its plan would never be clean. */
static bool is_from_terraform(const Call *call) {
    return call->request->user_agent && strcasestr(call->request->user_agent, "terraform");
}

static bool reply_config(Call *call, Error *error) {
    ConfigQuery query = {
        .project = call->project, .id = call->config.id, .limit = 1, .hides_implied = is_from_terraform(call)};
    const char *next;
    return configs_append(call->db, &query, &call->reply->body, &call->arena, &next, error) &&
           (call->reply->body.size || FAIL(error, ERROR_NOT_FOUND, "Not found: Transfer %s.", query.id));
}

static bool wants_our_source(const Call *call) {
    const json_t *sources = json_object_get(call->query, "dataSourceIds");
    for (size_t i = 0; i < json_array_size(sources); i++)
        if (strcmp(json_string_value(json_array_get(sources, i)), DATA_SOURCE_ID) == 0)
            return true;
    return !call_parameter(call, "dataSourceIds");
}

static bool list_configs(Call *call, Error *error) {
    ConfigQuery query = {call->project, call->location, .after = call_parameter(call, "pageToken")};
    if (query.after &&
        (strlen(query.after) != sizeof(Uuid) - 1 || query.after[strspn(query.after, "0123456789abcdef-")]))
        return FAIL(error, ERROR_USAGE, "pageToken is not one that this list gave.");
    const char *next = NULL;
    Buffer *list = call_begin_list(call, "transferConfigs");
    return call_page_size(call, "pageSize", &query.limit, error) &&
           (!wants_our_source(call) || configs_append(call->db, &query, list, &call->arena, &next, error)) &&
           call_end_list(call, next);
}

bool config_require_dataset(const Call *call, const json_t *document, Error *error) {
    const char *dataset = tree_text(document, "destinationDatasetId");
    if (!dataset)
        return FAIL(error, ERROR_USAGE, "destinationDatasetId is required.") || BLAME(error, "destinationDatasetId");
    return call_require(call, PERMISSION_DATASETS_GET, dataset, error) &&
           call_require(call, PERMISSION_DATASETS_UPDATE, dataset, error);
}

/* It may wait for the warehouse, so it comes before the transaction. Sets *location unless that has one. */
static bool check_location(Call *call, const json_t *document, const char **location, Error *error) {
    const char *dataset = tree_text(document, "destinationDatasetId"), *found;
    if (!dataset_locate(call->service, call->db, call->project, dataset, &call->limit, &call->arena, &found, error))
        return BLAME(error, "destinationDatasetId");
    *location = *location ? *location : found;
    return strcmp(*location, found) == 0 ||
           FAIL(error, ERROR_USAGE, "The dataset %s is in the location %s, and the transfer in %s.", dataset, found,
                *location) ||
           BLAME(error, "destinationDatasetId");
}

/* A script written for Google may name a service account that is no user here. That changes nothing. */
static bool choose_owner(Call *call, Config *config, Error *error) {
    const char *named = call_parameter(call, "serviceAccountName"), *user = NULL;
    if (named && !user_find(call->db, named, &call->arena, &user, error))
        return false;
    config->owner = user ? user : config->owner;
    return true;
}

bool config_store(Call *call, Error *error) {
    Config *config = &call->config;
    tree_set(config->document, "updateTime", tree_time(service_now(call->service)));
    return choose_owner(call, config, error) && config_save(call->service, call->db, config, error) &&
           freshness_plan(call->db, config, service_now(call->service), error);
}

static bool plan_first_run(Config *config, int64_t now, Error *error) {
    config->anchor_time = config->anchor_time ? config->anchor_time : timing_anchor(now);
    Timing timing;
    bool ok = timing_init(&timing, config, error);
    if (ok)
        config->next_run_time = timing_first(&timing, now);
    timing_free(&timing);
    return ok;
}

static bool check_id_is_free(Call *call, Error *error) {
    int64_t is_taken;
    return DB_INTEGER(call->db, &is_taken, error, "SELECT 1 FROM configs WHERE id = ?", TEXT(call->config.id)) &&
           (!is_taken || FAIL(error, ERROR_EXISTS, "Already exists: Transfer %s.", call->config.id));
}

bool config_store_new(Call *call, Error *error) {
    Config *config = &call->config;
    if (!check_location(call, config->document, &config->location, error))
        return false;
    tree_set(
        config->document, "name",
        json_sprintf("projects/%s/locations/%s/transferConfigs/%s", config->project, config->location, config->id));
    tree_set(config->document, "datasetRegion", json_string(config->location));
    bool ok = plan_first_run(config, service_now(call->service), error) && db_begin(call->db, error) &&
              check_id_is_free(call, error) && config_store(call, error) && reply_config(call, error);
    ok = db_end(call->db, ok, error);
    service_wake(call->service);
    return ok;
}

static bool create_config(Call *call, Error *error) {
    Config *config = &call->config;
    *config = (Config){arena_string(&call->arena, uuid_new().text), call->project, call->location, call->caller.user,
                       .secrets = json_object()};
    if (!config_read_fields(call->body, &config->document, &call->arena, error) ||
        !config_require_dataset(call, config->document, error))
        return false;
    config_tidy(config->document);
    return config_reconcile_schedule(config->document, (ScheduleShapes){true, true}, error) &&
           config_check(call->service, call->db, config, error) && config_store_new(call, error);
}

/* Ticks that are due and have not fired are not lost to an edit. Those of a time that it was disabled are. */
static bool plan_next_run(Config *config, int64_t now, Error *error) {
    Timing timing;
    bool ok = timing_init(&timing, config, error);
    if (ok)
        config->next_run_time = timing_next(&timing, MIN(now, config->next_run_time - 1));
    timing_free(&timing);
    return ok;
}

/* Whatever else is wrong with a transfer, it can be disabled. */
static bool only_disables(const json_t *before, json_t *after) {
    json_t *disabled = json_deep_copy(before);
    tree_set(disabled, "disabled", json_true());
    bool is_same = json_equal(disabled, after);
    json_decref(disabled);
    return is_same;
}

static bool edit(Call *call, Config *config, json_t *fields, const char *mask, Error *error) {
    ScheduleShapes written = {0};
    if (config->is_disposition_implied)
        tree_set(config->document, DISPOSITION_PATH, NULL); /* it is pinned again, unless the edit gives one */
    config->is_disposition_implied = false;
    json_t *before = json_deep_copy(config->document);
    bool ok = config_check_intact(config, error) && config_require_dataset(call, before, error) &&
              config_apply_mask(config->document, fields, mask, &written, &call->arena, error);
    config_tidy(config->document);
    ok = ok && config_reconcile_schedule(config->document, written, error) &&
         config_require_dataset(call, config->document, error) &&
         (only_disables(before, config->document) || config_check(call->service, call->db, config, error));
    json_decref(before);
    return ok;
}

static bool moves_dataset(const json_t *document, const char *dataset_before) {
    return strcmp(tree_text(document, "destinationDatasetId"), dataset_before) != 0;
}

/* The edit is made twice: first to check it, and then on the transfer as it stands within the transaction. */
static bool patch(Call *call, json_t *fields, const char *mask, Error *error) {
    Config *config = &call->config;
    const char *dataset = arena_string(&call->arena, tree_text(config->document, "destinationDatasetId"));
    if (!edit(call, config, fields, mask, error) ||
        (moves_dataset(config->document, dataset) && !check_location(call, config->document, &config->location, error)))
        return false;
    config_free(config);
    Config before = {0};
    bool ok = db_begin(call->db, error) && config_load(call->db, call->transfer, &before, error) &&
              config_load(call->db, call->transfer, config, error) && edit(call, config, fields, mask, error) &&
              plan_next_run(config, service_now(call->service), error) && config_store(call, error) &&
              coverage_revise(call->db, &before, config, error) && reply_config(call, error);
    config_free(&before);
    return db_end(call->db, ok, error);
}

static bool update_config(Call *call, Error *error) {
    const char *mask = call_parameter(call, "updateMask");
    if (!mask)
        return FAIL(error, ERROR_USAGE, "updateMask is required: the fields to change, such as displayName,params.");
    json_t *fields;
    bool ok = config_read_fields(call->body, &fields, &call->arena, error) && patch(call, fields, mask, error);
    json_decref(fields);
    service_wake(call->service);
    return ok;
}

static bool delete_config(Call *call, Error *error) {
    bool ok = DB_RUN(call->db, error, "DELETE FROM configs WHERE id = ?", TEXT(call->transfer));
    service_wake(call->service);
    return ok && call_reply(call, json_object());
}

#define OWNERSHIP "authorizationCode versionInfo serviceAccountName"

const Route CONFIG_ROUTES[] = {
    {"POST", DTS_PARENT "/transferConfigs", PERMISSION_TRANSFERS_UPDATE, create_config, "transferConfigs.create",
     OWNERSHIP},
    {"GET", DTS_PARENT "/transferConfigs", PERMISSION_TRANSFERS_GET, list_configs, "transferConfigs.list",
     PAGING " dataSourceIds*"},
    {"GET", DTS_CONFIG, PERMISSION_TRANSFERS_GET, reply_config, "transferConfigs.get", ""},
    {"PATCH", DTS_CONFIG, PERMISSION_TRANSFERS_UPDATE, update_config, "transferConfigs.patch", OWNERSHIP " updateMask"},
    {"DELETE", DTS_CONFIG, PERMISSION_TRANSFERS_UPDATE, delete_config, "transferConfigs.delete", ""},
    {0},
};
