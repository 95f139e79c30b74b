#include "service/run/execution.h"

#include "data/json_tree.h"
#include "data/moment.h"
#include "dest/destination.h"
#include "load/commands/fingerprint.h"
#include "load/commands/list.h"
#include "load/commands/resync.h"
#include "load/params/routed_name.h"
#include "load/report/report.h"
#include "service/config/config_check.h"
#include "service/json_log.h"
#include "service/kubernetes/executor.h"
#include "service/run/clean_listings.h"
#include "service/run/runs.h"
#include "service/service.h"

#define RECOUNT_PATIENCE (20 * MICROS_PER_SECOND)

static const Keys *list_keys(json_t *announced, Arena *arena) {
    const char **items = arena_alloc(arena, json_object_size(announced) * sizeof *items);
    Keys *keys = arena_alloc(arena, sizeof *keys);
    *keys = (Keys){items, 0};
    FOR_EACH_MEMBER(member, announced)
        items[keys->count++] = json_object_iter_key(member);
    return keys;
}

static bool make_request(Execution *execution, Params *params, LoadRequest *request, CleanListings *listings,
                         Error *error) {
    Service *service = execution->service;
    Database *db;
    if (!service_connect(service, &db, error))
        return false;
    bool ok = config_make_request(service, db, &execution->config, execution->run_time, params, request, error) &&
              (!params->values[PARAM_ROLE_ARN] ||
               project_external_id(db, execution->config.project, &params->arena, &request->external_id, error)) &&
              coverage_find(db, &execution->config, execution->run_id, &execution->coverage, error) &&
              (!destination_is_billed(request->destination_url) ||
               clean_listings_take(db, &execution->config, execution->run_id, listings, error));
    service_disconnect(service, db);
    request->run_id = execution->run_id;
    request->takes_over = execution->is_resumed;
    /* Only a listing shows all of a delivery. */
    bool has_signals = params->values[PARAM_READY_MARKER] || params->values[PARAM_MANIFEST];
    request->announced = execution->announced && !has_signals ? list_keys(execution->announced, &params->arena) : NULL;
    request->cancel = &execution->cancel;
    request->log = &execution->log.log;
    request->progress = &execution->progress;
    request->column_stats = &execution->column_stats;
    return ok;
}

const char *failure_of_error(const Error *error, Arena *arena) {
    char *failure = arena_string(arena, error->message), *end = failure;
    for (const char *c = failure; *c; c++)
        if (!is_digit(*c))
            *end++ = *c;
    *end = '\0';
    return failure;
}

/* An attempt's way through its periods, the latest first. */
typedef struct Sweep {
    Execution *execution;
    LoadRequest request; /* for the period in hand */
    bool has_used_shards;
    json_t *tables; /* under WRITE_TRUNCATE: those that a later period has a claim to, and whether it filled them */
    CleanListings listings;        /* zeroed unless the destination is billed */
    SourceFingerprint fingerprint; /* of the period in hand; empty if none was taken */
    PeriodSink erased;
    atomic_size_t reopenings; /* of periods whose rows were erased with their table */
} Sweep;

/* Only a scheduled run goes by the listing alone. Whatever fails here, the load meets too, and reports. */
static bool is_known_clean(Sweep *sweep, const Period *period, bool is_own) {
    Execution *execution = sweep->execution;
    LoadRequest request = sweep->request;
    request.log = NULL;
    Source source = {0};
    Error ignored;
    bool is_taken = sweep->listings.found && !execution->announced &&
                    fingerprint_take(&request, &source, &sweep->fingerprint, &ignored);
    if (!is_taken)
        *sweep->fingerprint.text = '\0';
    bool is_clean = is_taken && execution->is_scheduled && !period->is_unfinished && !sweep->reopenings &&
                    clean_listings_have(&sweep->listings, sweep->fingerprint.text, service_now(execution->service));
    request.log = sweep->request.log;
    if (is_clean && is_own)
        source_log_nothing_new(&source);
    source_close(&source);
    return is_clean;
}

static void note_if_clean(Sweep *sweep, const LoadReport *report) {
    if (*sweep->fingerprint.text && !report->waiting && !report->held_back)
        clean_listings_add(&sweep->listings, sweep->fingerprint.text, service_now(sweep->execution->service));
}

/* A run that may have replaced a table has taken other transfers' rows with it. */
static void store_listings(const Sweep *sweep) {
    const Execution *execution = sweep->execution;
    const Config *config = &execution->config;
    Database *db = NULL;
    Error error;
    bool ok = service_connect(execution->service, &db, &error) &&
              (!execution->report.files || !(config_truncates(config) || origin_is_resync(execution->origin)) ||
               clean_listings_forget(db, config->project, config_dataset(config), config->id, &error)) &&
              clean_listings_store(db, config, execution->run_id, &sweep->listings, &error);
    if (!ok)
        json_log_error("clean_listings_failed", json_pack("{ss}", "run", execution->run_id), &error);
    service_disconnect(execution->service, db);
}

/* Objects and tables that failed are told apart by their errors. */
static void name_failure(Execution *execution, Period *period) {
    if (execution->log.locked.first_error)
        period->failure = arena_printf(&execution->coverage.arena, "%jx", (uintmax_t)execution->log.locked.errors_hash);
}

static bool fail_for_objects(Execution *execution, const LoadReport *report, Period *period, Error *error) {
    uint64_t failed = load_report_failures(report);
    const char *first = execution->log.locked.first_error;
    error_set(error, ERROR_DATA, "%s object%s could not be loaded%s %s", figure_count(failed).text, plural(failed),
              failed > 1 ? ". The first:" : ":", first ? first : "see the log.");
    error->retry = report->changing > 0;
    name_failure(execution, period);
    return false;
}

static bool load(Sweep *sweep, Period *period, LoadReport *report, Error *error) {
    Execution *execution = sweep->execution;
    const Cluster *cluster = execution->service->options.cluster;
    run_log_forget_errors(&execution->log);
    bool ok = cluster ? executor_load(cluster, &sweep->request, &execution->is_disowned, report,
                                      &sweep->has_used_shards, error)
                      : load_run(&sweep->request, report, error);
    if (!ok && report->failed_tables)
        name_failure(execution, period);
    /* Events must not wait for a table whose failure will last. The schedule's listings find its objects. */
    bool is_settled = ok || (report->failed_tables && !error->retry);
    if (!is_settled || report->changing)
        execution->is_recorded = false;
    return ok && (!load_report_failures(report) || fail_for_objects(execution, report, period, error));
}

static void note_outcome(Sweep *sweep, Period *period, bool has_objects, const Error *failure) {
    Execution *execution = sweep->execution;
    Arena *arena = &execution->coverage.arena;
    period->outcome = failure ? OUTCOME_FAILED : OUTCOME_LOADED;
    if (failure && !period->failure)
        period->failure = failure_of_error(failure, arena);
    if (sweep->tables && (failure || has_objects))
        json_object_set_new_nocheck(sweep->tables, config_table(&execution->config, period->run_time, arena),
                                    json_boolean(!failure));
}

/* No object has been opened while the source is being listed, so an error of that phase cannot quote one. */
static bool is_public(const Execution *execution, const Error *error) {
    return execution->progress.phase == PHASE_LISTING && error->class != ERROR_DATA;
}

typedef struct Glance {
    bool has_news, has_objects, has_waiting;
} Glance;

static bool glance_at_object(void *context, const ObjectStatus *status, Error *error) {
    (void)error;
    Glance *glance = context;
    bool is_loaded = status->rows || status->state == OBJECT_ADOPTED;
    glance->has_objects |= is_loaded;
    glance->has_news |= status->state < OBJECT_WAITING;
    glance->has_waiting |= status->state == OBJECT_WAITING;
    return true;
}

/* A period that has been loaded is only added to. Without a new object it is neither replaced nor mirrored again. */
static bool glance_at(const Sweep *sweep, const Period *period, Glance *glance, Error *error) {
    LoadRequest request = sweep->request;
    request.log = NULL;
    request.is_served = true;
    *glance = (Glance){.has_news = period->is_unfinished && !request.announced};
    if (glance->has_news || list_objects(&request, &(StatusSink){glance_at_object, glance}, error))
        return true;
    /* It may be one table's failure, which the load keeps apart from the others. */
    glance->has_news = params_have_routing(request.params) && error->class != ERROR_CANCELLED;
    return glance->has_news;
}

static bool load_earlier(Sweep *sweep, Period *period, Error *error) {
    Execution *execution = sweep->execution;
    Arena *arena = &execution->coverage.arena;
    const json_t *claim = json_object_get(sweep->tables, config_table(&execution->config, period->run_time, arena));
    if (claim) {
        period->outcome = json_is_true(claim) ? OUTCOME_SUPERSEDED : OUTCOME_UNKNOWN;
        return true;
    }
    sweep->request.run_time = period->run_time;
    sweep->request.is_earlier_period = true;
    if (is_known_clean(sweep, period, false)) {
        note_outcome(sweep, period, sweep->fingerprint.report.already_loaded, NULL);
        return true;
    }
    LoadReport report = {0};
    Glance glance;
    bool ok = glance_at(sweep, period, &glance, error);
    execution->is_recorded &= ok;
    if (ok && glance.has_news) {
        log_printf(sweep->request.log, LOG_INFO, "Also covering the period of %s, at %s",
                   rfc3339(period->run_time).text, config_period(&execution->config, period->run_time, arena));
        ok = load(sweep, period, &report, error);
        report_add(&execution->report, &report);
    }
    if (ok && !glance.has_waiting)
        note_if_clean(sweep, &report);
    if (!ok || !execution->announced)
        note_outcome(sweep, period, glance.has_objects || report.files || report.already_loaded, ok ? NULL : error);
    return ok;
}

/* The other periods would fare no better. */
static bool ends_the_attempt(const Error *error) {
    return error->class == ERROR_CANCELLED || error->class == ERROR_CREDENTIALS || error->class == ERROR_NETWORK;
}

/* `ok` and the error tell of the run's own period, and then of the first that failed. */
static bool cover_earlier(Sweep *sweep, bool ok, Error *error) {
    Execution *execution = sweep->execution;
    for (size_t i = 0; i < execution->coverage.earlier_count; i++) {
        Period *period = &execution->coverage.earlier[i];
        Error failure;
        if (load_earlier(sweep, period, &failure))
            continue;
        if (failure.class == ERROR_CANCELLED) {
            *error = failure;
            return false;
        }
        error_prefix(&failure, "In the period of %s: ", rfc3339(period->run_time).text);
        if (ok) {
            *error = failure;
            execution->is_error_public = is_public(execution, error);
        } else if (failure.class != ERROR_DATA) {
            log_with_remedy(sweep->request.log, LOG_ERROR, failure.message, failure.remedy);
        }
        ok = false;
        if (ends_the_attempt(&failure))
            break;
    }
    return ok;
}

static void count(Metrics *metrics, const LoadReport *report) {
    metrics->files += report->files;
    metrics->rows += report->rows;
    metrics->bytes += report->bytes;
    metrics->bad_records += report->bad_records;
}

/* The ledger knows what shards and earlier attempts committed. It is asked even after the run was told to stop. */
static void recount(const Sweep *sweep) {
    Execution *execution = sweep->execution;
    LoadRequest request = sweep->request;
    Cancel patience = {.deadline = clock_steady() + RECOUNT_PATIENCE};
    if (sweep->has_used_shards)
        request.cancel = &patience;
    else
        count(&execution->service->metrics, &execution->report);
    Error ignored;
    execution->is_counted_from_ledger = execution->is_resumed || sweep->has_used_shards;
    if (execution->is_counted_from_ledger && !load_recount(&request, &execution->report, &ignored))
        log_printf(request.log, LOG_INFO, "The counts below leave out what earlier attempts or shards committed.");
    if (sweep->has_used_shards)
        count(&execution->service->metrics, &execution->report);
}

static bool reopen_periods(void *context, const int64_t *run_times, size_t count, Error *error) {
    Sweep *sweep = context;
    Service *service = sweep->execution->service;
    Database *db = NULL;
    sweep->reopenings++;
    bool ok = service_connect(service, &db, error) &&
              coverage_reopen(db, &sweep->execution->config, run_times, count, service_now(service), error);
    service_disconnect(service, db);
    return ok;
}

static bool find_earlier_again(Execution *execution, Error *error) {
    Database *db = NULL;
    execution->coverage.earlier_count = 0;
    bool ok = service_connect(execution->service, &db, error) &&
              coverage_find(db, &execution->config, execution->run_id, &execution->coverage, error);
    service_disconnect(execution->service, db);
    return ok;
}

/* Its own period comes first, so that no old trouble delays it. Each earlier one is a load of its own. */
static bool load_periods(Sweep *sweep, Params *params, Error *error) {
    Execution *execution = sweep->execution;
    LoadReport *report = &execution->report;
    Period *own = &execution->coverage.own;
    if (tree_text(execution->config.document, "encryptionConfiguration.kmsKeyName"))
        log_printf(sweep->request.log, LOG_WARNING, "The transfer names a KMS key, which has no effect here.");
    own->run_time = execution->run_time;
    execution->is_recorded = true;
    sweep->erased = (PeriodSink){reopen_periods, sweep};
    sweep->request.erased_periods = config_dated_path(&execution->config) ? &sweep->erased : NULL;
    bool is_clean = is_known_clean(sweep, own, true), ok = is_clean || load(sweep, own, report, error);
    if (is_clean)
        *report = sweep->fingerprint.report;
    else if (ok)
        note_if_clean(sweep, report);
    execution->is_error_public = !ok && is_public(execution, error);
    note_outcome(sweep, own, report->files || report->already_loaded, ok ? NULL : error);
    params->values[PARAM_LOOKBACK] = NULL;
    if (ok || !ends_the_attempt(error))
        ok = cover_earlier(sweep, ok, error);
    sweep->request.erased_periods = NULL;
    if (ok && sweep->reopenings)
        ok = find_earlier_again(execution, error) && cover_earlier(sweep, true, error);
    recount(sweep);
    return ok;
}

static bool resync_and_load(Sweep *sweep, Params *params, Error *error) {
    Execution *execution = sweep->execution;
    LoadReport resynced = {0};
    execution->is_error_public = false;
    bool is_forced = strcmp(execution->origin, ORIGIN_FORCED_RESYNC) == 0;
    bool ok = resync_run(&sweep->request, is_forced, &resynced, error);
    const char *first = execution->log.locked.first_error;
    if (!ok && error->class == ERROR_DATA && first)
        error_set_remedy(error, "%s", first);
    sweep->request.follows_resync = true;
    ok = ok && load_periods(sweep, params, error);
    if (!execution->is_counted_from_ledger) {
        count(&execution->service->metrics, &resynced);
        report_add_resync(&execution->report, &resynced);
    }
    return ok;
}

bool execution_run(Execution *execution, Error *error) {
    Params params = {0};
    Sweep sweep = {execution, .tables = config_truncates_alike(&execution->config) ? json_object() : NULL};
    execution->is_error_public = true;
    bool ok = make_request(execution, &params, &sweep.request, &sweep.listings, error) &&
              (origin_is_resync(execution->origin) ? resync_and_load : load_periods)(&sweep, &params, error);
    if (sweep.listings.found)
        store_listings(&sweep);
    clean_listings_free(&sweep.listings);
    json_decref(sweep.tables);
    params_free(&params);
    return ok;
}
