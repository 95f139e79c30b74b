#include "load/params/stored_settings.h"

/* Those of the latest commit that merged. Only such a one has any. */
static bool recall_merge(const LoadRun *run, const char *run_id, Params *params, Error *error) {
    Buffer stored = {0};
    bool ok = ledger_of(run->session.destination)
                  ->list_settings(run->session.destination, run->session.table.id, run_id, &stored, error);
    const char **values = params->values;
    values[PARAM_MERGE_KEYS] = values[PARAM_MERGE_ORDER_BY] = values[PARAM_MERGE_DELETE_WHEN] = NULL;
    for (size_t at = 0; ok && !values[PARAM_MERGE_KEYS] && at < stored.size; at += strlen(stored.data + at) + 1) {
        Params earlier = {0};
        ok = params_set_from_json(&earlier, stored.data + at, error);
        for (ParameterId id = PARAM_MERGE_KEYS; id <= PARAM_MERGE_DELETE_WHEN; id++)
            values[id] = arena_string(&params->arena, earlier.values[id]);
        params_free(&earlier);
    }
    values[PARAM_WRITE_DISPOSITION] = values[PARAM_MERGE_KEYS] ? "MERGE" : NULL;
    buffer_free(&stored);
    return ok;
}

/* The others bear on the table, which a later reading finds as they left it. */
static bool changes_reading(ParameterId id) {
    return parameter_is_recorded(id) && id != PARAM_SCHEMA && id != PARAM_COLUMN_TYPES && id != PARAM_TYPE_HINTS &&
           id != PARAM_SCHEMA_EVOLUTION && id != PARAM_MAX_BAD_RECORDS && id != PARAM_REPLACE_BY &&
           id != PARAM_DUPLICATE_FILES;
}

bool stored_settings_apply(LoadRun *run, const char *run_id, const char *stored, const Params *given, Params *params,
                           Error *error) {
    settings_free(&run->settings);
    params_free(params);
    *params = (Params){0};
    if (*stored && !params_set_from_json(params, stored, error))
        return false;
    params->values[PARAM_COLUMN_TYPES] = params->values[PARAM_DATA_PATH] = NULL;
    params->routed_name = given->routed_name ? given->routed_name : params->values[PARAM_TABLE_TEMPLATE];
    bool reads_otherwise = false;
    for (ParameterId id = 0; id < PARAM_COUNT; id++) {
        if (!given->values[id] && !given->is_named[id])
            continue;
        bool is_same = given->values[id] && params->values[id] && strcmp(given->values[id], params->values[id]) == 0;
        bool is_implied = id == PARAM_PATH_PATTERN || !given->is_named[id];
        reads_otherwise |= changes_reading(id) && !(is_same && is_implied);
        params->values[id] = arena_string(&params->arena, given->values[id]);
    }
    params->values[PARAM_ON_BAD_FILE] = params->values[PARAM_DELETE_SOURCE_FILES] =
        params->values[PARAM_REMOVE_DELETED] = params->values[PARAM_REPLACE_BY] =
            params->values[PARAM_DUPLICATE_FILES] = NULL;
    if (!recall_merge(run, run_id, params, error) || !settings_init_stored(&run->settings, params, error))
        return false;
    run->settings.merge.may_lack_columns = true;
    run->settings.keeps_types = !given->values[PARAM_SCHEMA];
    run->settings.reads_otherwise = reads_otherwise;
    return true;
}
