#include "load/params/omitted_settings.h"

static bool check_disposition(const LoadRun *run, const Params *last, Error *error) {
    if (run->settings.params->values[PARAM_WRITE_DISPOSITION] || !last->values[PARAM_MERGE_KEYS])
        return true;
    Buffer rule = {0};
    for (ParameterId id = PARAM_MERGE_KEYS; id <= PARAM_MERGE_DELETE_WHEN; id++)
        if (last->values[id])
            buffer_printf(&rule, " --%s=%s", PARAMETERS[id].name, last->values[id]);
    error_set(error, ERROR_USAGE, "The last load of %s was a MERGE, and this one would append to it.",
              run->session.table.id);
    error_set_remedy(error,
                     "To merge, give --write_disposition=MERGE%s. To append, give --write_disposition=APPEND_NEW.",
                     buffer_string(&rule));
    buffer_free(&rule);
    return BLAME_PARAMETER(error, PARAM_WRITE_DISPOSITION);
}

/* Such a table may have had its own, in an entry of table_params that has been left out. */
static bool takes_common_settings(const Params *params) {
    return params->routed_name && !params->has_overrides;
}

static bool may_have_forgotten(const LoadRun *run) {
    return run->request->is_typed_anew || takes_common_settings(run->settings.params);
}

static bool check_common_keys(const LoadRun *run, const Params *last, Error *error) {
    const char *keys = run->settings.params->values[PARAM_MERGE_KEYS], *last_keys = last->values[PARAM_MERGE_KEYS];
    if (!takes_common_settings(run->settings.params) || !keys || !last_keys || strcmp(keys, last_keys) == 0)
        return true;
    error_set(error, ERROR_USAGE, "%s was merged by %s, and to merge it by %s could delete rows.",
              run->session.table.id, last_keys, keys);
    return ADVISE(error, "Give the table its merge_keys in table_params.") ||
           BLAME_PARAMETER(error, PARAM_TABLE_PARAMS);
}

static bool pattern_fills_column(const Params *params, const Schema *columns) {
    PathPattern *pattern = NULL;
    Error ignored; /* a load has compiled it before */
    bool fills = false;
    if (path_pattern_compile(params, &pattern, &ignored))
        for (size_t i = 0; i < pattern->count; i++)
            fills |= schema_find(columns, pattern->names[i]) != NOT_FOUND;
    path_pattern_free(pattern);
    return fills;
}

static bool is_needed(const LoadRun *run, const TableState *table, const Params *last, ParameterId id) {
    Disposition disposition = params_choice(run->settings.params, PARAM_WRITE_DISPOSITION);
    switch (id) {
    case PARAM_EXCLUDE_COLUMNS:
    case PARAM_HASH_COLUMNS: return true;
    case PARAM_RENAME_COLUMNS:
    case PARAM_EXTRACT_COLUMNS: return run->settings.is_resync;
    case PARAM_MERGE_ORDER_BY:
    case PARAM_MERGE_DELETE_WHEN: return disposition == WRITE_MERGE;
    case PARAM_REPLACE_BY: return disposition != WRITE_MERGE && disposition != WRITE_TRUNCATE;
    case PARAM_PATH_PATTERN: return pattern_fills_column(last, &table->shape.schema);
    default: return false;
    }
}

static bool check_needed(const LoadRun *run, const TableState *table, const Params *last, Error *error) {
    const Params *given = run->settings.params;
    if (!may_have_forgotten(run))
        return true;
    Buffer flags = {0};
    ParameterId first = PARAM_COUNT;
    for (ParameterId id = 0; id < PARAM_COUNT; id++) {
        if (!last->values[id] || given->values[id] || given->is_named[id] || !is_needed(run, table, last, id))
            continue;
        buffer_printf(&flags, " --%s='%s'", PARAMETERS[id].name, last->values[id]);
        first = MIN(first, id);
    }
    if (first == PARAM_COUNT)
        return true;
    error_set(error, ERROR_USAGE, "%s was last loaded with settings that this load lacks:%s", table->id,
              buffer_string(&flags));
    buffer_free(&flags);
    if (!run->request->is_typed_anew)
        return ADVISE(error, "Give them again. To do without them, name the table in table_params.") ||
               BLAME_PARAMETER(error, PARAM_TABLE_PARAMS);
    return ADVISE(error, "Give them again, or the preset that sets them. To do without one, give it empty, as in --%s=",
                  PARAMETERS[first].name) ||
           BLAME_PARAMETER(error, first);
}

bool omitted_settings_check(const LoadRun *run, const TableState *table, Error *error) {
    bool is_own = table == &run->session.table;
    if (!table->loaded_files || (run->settings.params->values[PARAM_WRITE_DISPOSITION] && !may_have_forgotten(run)))
        return true;
    Buffer stored = {0};
    Params last = {0};
    bool ok =
        table->knows_settings ||
        ledger_of(run->session.destination)->list_settings(run->session.destination, table->id, NULL, &stored, error);
    const char *text = table->knows_settings ? table->last_settings : stored.data;
    ok = ok && (!text || params_set_from_json(&last, text, error)) &&
         (!is_own || (check_disposition(run, &last, error) && check_common_keys(run, &last, error))) &&
         check_needed(run, table, &last, error);
    params_free(&last);
    buffer_free(&stored);
    return ok;
}
