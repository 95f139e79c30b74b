#include "transfer/execution.h"

#include "data/json_tree.h"
#include "load/upkeep.h"
#include "transfer/config_check.h"
#include "transfer/kubernetes/executor.h"

static const Keys *list_keys(json_t *announced, Arena *arena) {
    const char **items = arena_alloc(arena, json_object_size(announced) * sizeof *items);
    Keys *keys = arena_alloc(arena, sizeof *keys);
    *keys = (Keys){items, 0};
    FOR_EACH_MEMBER(member, announced)
        items[keys->count++] = json_object_iter_key(member);
    return keys;
}

static bool make_request(Execution *execution, Params *params, LoadRequest *request, Error *error) {
    Service *service = execution->service;
    Database *db;
    if (!service_connect(service, &db, error))
        return false;
    bool ok = config_make_request(service, db, &execution->config, execution->run_time, params, request, error) &&
              (!params->values[PARAM_ROLE_ARN] ||
               project_external_id(db, execution->config.project, &params->arena, &request->external_id, error));
    service_disconnect(service, db);
    request->run_id = execution->run_id;
    request->takes_over = execution->is_resumed;
    request->announced = execution->announced ? list_keys(execution->announced, &params->arena) : NULL;
    request->cancel = &execution->cancel;
    request->log = &execution->log.log;
    request->progress = &execution->progress;
    return ok;
}

static bool fail_for_objects(const Execution *execution, Error *error) {
    uint64_t failed = load_report_failures(&execution->report);
    const char *first = execution->log.locked.first_error;
    error_set(error, ERROR_DATA, "%s object%s could not be loaded%s %s", figure_count(failed).text, plural(failed),
              failed > 1 ? ". The first:" : ":", first ? first : "see the log.");
    error->retry = execution->report.changing > 0;
    return false;
}

static void count(Metrics *metrics, const LoadReport *report) {
    metrics->files += report->files;
    metrics->rows += report->rows;
    metrics->bytes += report->bytes;
    metrics->bad_records += report->bad_records;
}

static bool load(Execution *execution, const LoadRequest *request, Error *error) {
    Service *service = execution->service;
    LoadReport *report = &execution->report;
    if (tree_text(execution->config.document, "encryptionConfiguration.kmsKeyName"))
        log_printf(request->log, LOG_WARNING, "The transfer names a KMS key, which has no effect here.");
    bool ok = service->options.cluster
                  ? executor_load(service->options.cluster, request, &execution->is_disowned, report, error)
                  : load_run(request, report, error);
    count(&service->metrics, report);
    Error ignored; /* the counts then cover only this attempt */
    if (execution->is_resumed && !upkeep_recount(request, report, &ignored))
        log_printf(request->log, LOG_INFO, "The counts below leave out what earlier attempts committed.");
    execution->is_recorded = ok && !report->changing;
    return ok && (!load_report_failures(report) || fail_for_objects(execution, error));
}

bool execution_run(Execution *execution, Error *error) {
    Params params = {0};
    LoadRequest request = {0};
    bool ok = make_request(execution, &params, &request, error) && load(execution, &request, error);
    params_free(&params);
    return ok;
}
