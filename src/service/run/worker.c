#include "service/run/worker.h"

#include <malloc.h>

#include "base/memory.h"
#include "base/thread.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "load/report/report.h"
#include "service/json_log.h"
#include "service/notify/freshness.h"
#include "service/run/ending.h"
#include "service/run/execution.h"
#include "service/service.h"

#define FIRST_BACKOFF (5 * MICROS_PER_SECOND)
#define BACKOFF_FACTOR 4
#define LONGEST_BACKOFF MICROS_PER_HOUR
#define PROGRESS_INTERVAL (500 * MICROS_PER_MILLISECOND)
#define PROBES_PER_STALL 4

struct Worker {
    Execution run;
    Uuid claim;

    /* The scheduler's. */
    pthread_t thread;
    bool has_thread, has_stalled;
    json_t *stored_progress;
    int64_t progress_time; /* by clock_steady, when it last changed */

    /* The worker's, until it is done. */
    int64_t elapsed;
    Error error; /* ERROR_NONE if all that matched is loaded */
    atomic_bool is_done;
};

static void *work(void *context) {
    Worker *worker = context;
    int64_t started = clock_steady();
    if (execution_run(&worker->run, &worker->error))
        worker->error.class = ERROR_NONE;
    malloc_trim(0); /* the next run may be a day away */
    worker->elapsed = clock_steady() - started;
    worker->is_done = true;
    service_wake(worker->run.service);
    return NULL;
}

Worker *worker_start(Service *service, Claim *claim) {
    Worker *worker = NEW(Worker);
    Execution *run = &worker->run;
    *worker = (Worker){.claim = claim->id, .progress_time = clock_steady()};
    *run = (Execution){service,
                       claim->config,
                       .run_time = claim->run_time,
                       .announced = json_incref(claim->announced),
                       .origin = claim->origin,
                       .is_scheduled = claim->is_scheduled,
                       .is_resumed = claim->is_resumed};
    column_stats_init(&run->column_stats);
    claim->config = (Config){0};
    run->cancel.heartbeat = &run->heartbeat;
    run->heartbeat.probe_time = clock_steady();
    run->heartbeat.probe_interval =
        MIN(service->options.stall_seconds, INT32_MAX) * MICROS_PER_SECOND / PROBES_PER_STALL;
    run->run_id = arena_string(&run->config.arena, claim->run_id);
    run_log_init(&run->log, service, run->run_id);
    json_log(LOG_INFO, "run_started", json_pack("{ss ss}", "transfer", config_name(&run->config), "run", run->run_id));
    Error error;
    worker->has_thread = thread_start(&worker->thread, work, worker, &error);
    if (!worker->has_thread) {
        worker->error = error;
        worker->error.retry = worker->is_done = true;
    }
    return worker;
}

static bool store_counters(const Worker *worker, Database *db, const json_t *counters, Error *error) {
    Arena arena = {0};
    bool ok = DB_RUN(db, error, "UPDATE runs SET counters = ? WHERE id = ? AND claim = ?",
                     TEXT(tree_dump(counters, &arena)), TEXT(worker->run.run_id), TEXT(worker->claim.text));
    arena_free(&arena);
    return ok;
}

static bool watch_progress(Worker *worker, Database *db, Error *error) {
    int64_t still = clock_steady() - worker->progress_time;
    json_t *progress = progress_to_json(&worker->run.progress);
    if (still < PROGRESS_INTERVAL || json_equal(progress, worker->stored_progress)) {
        json_decref(progress);
        worker->has_stalled |= MIN(still, heartbeat_silence(&worker->run.heartbeat)) / MICROS_PER_SECOND >=
                               worker->run.service->options.stall_seconds;
        return true;
    }
    json_decref(worker->stored_progress);
    worker->stored_progress = progress;
    worker->progress_time = clock_steady();
    return store_counters(worker, db, progress, error);
}

typedef enum Standing { DELETED, DISOWNED, UNWANTED, WANTED } Standing;

static bool read_standing(const Worker *worker, Database *db, Standing *standing, Error *error) {
    int64_t found;
    bool ok = DB_INTEGER(db, &found, error,
                         "SELECT CASE WHEN claim <> ? OR state <> ? THEN ? WHEN cancelled_by IS NULL THEN ? ELSE ? END"
                         " FROM runs WHERE id = ?",
                         TEXT(worker->claim.text), INTEGER(RUN_RUNNING), INTEGER(DISOWNED), INTEGER(WANTED),
                         INTEGER(UNWANTED), TEXT(worker->run.run_id));
    *standing = (Standing)found;
    return ok;
}

bool worker_watch(Worker *worker, Database *db, Error *error) {
    Standing standing;
    if (!read_standing(worker, db, &standing, error))
        return false;
    bool ok = watch_progress(worker, db, error);
    worker->run.is_disowned = standing == DISOWNED;
    if (standing != WANTED || worker->has_stalled)
        worker_interrupt(worker);
    return ok;
}

bool worker_has_claim(const Worker *worker, const char *claim) {
    return strcmp(worker->claim.text, claim) == 0;
}

void worker_interrupt(Worker *worker) {
    cancel_request(&worker->run.cancel);
}

bool worker_is_done(const Worker *worker) {
    return worker->is_done;
}

static bool store_report(const Worker *worker, Database *db, Error *error) {
    json_t *counters = report_to_json(&worker->run.report, worker->elapsed);
    Buffer words = {0};
    if (worker->run.report.files || worker->error.class == ERROR_NONE || worker->error.class == ERROR_DATA)
        report_describe(&worker->run.report, worker->elapsed, ' ', &words);
    bool ok = store_counters(worker, db, counters, error) &&
              (!words.size || run_add_message(db, worker->run.run_id, service_now(worker->run.service), LOG_INFO,
                                              buffer_string(&words), error));
    buffer_free(&words);
    json_decref(counters);
    return ok;
}

static bool retry_later(Worker *worker, Database *db, int64_t retries, Error *error) {
    int64_t backoff = FIRST_BACKOFF;
    for (int64_t i = 0; i < retries; i++)
        backoff = MIN(backoff * BACKOFF_FACTOR, LONGEST_BACKOFF);
    int64_t due_time = service_now(worker->run.service) + backoff;
    char *why = string_printf("Attempt %jd of %jd failed, and the next is in %jd s. %s", (intmax_t)retries + 1,
                              (intmax_t)worker->run.service->options.max_attempts,
                              (intmax_t)(backoff / MICROS_PER_SECOND), worker->error.message);
    json_log(LOG_WARNING, "run_retried", json_pack("{ss so}", "run", worker->run.run_id, "message", tree_string(why)));
    worker->run.service->metrics.retries++;
    bool ok = DB_RUN(db, error, "UPDATE runs SET retries = retries + 1 WHERE id = ?", TEXT(worker->run.run_id)) &&
              run_put_back(worker->run.service, db, worker->run.run_id, due_time, why, error);
    free(why);
    return ok;
}

static bool end(Worker *worker, Database *db, RunState state, Error *error) {
    Execution *run = &worker->run;
    RunYield yield = {run->run_id, &run->report, &run->column_stats,
                      .is_whole = state == RUN_SUCCEEDED && !run->announced && !run->is_counted_from_ledger &&
                                  !origin_is_resync(run->origin)};
    Ending ending = {state, .is_partial = run->announced, .is_public = run->is_error_public, .coverage = &run->coverage,
                     .yield = &yield};
    if (state == RUN_FAILED) {
        ending.error = &worker->error;
        ending.failure = run->coverage.own.failure;
        if (!ending.failure)
            ending.failure = failure_of_error(&worker->error, &run->coverage.arena);
    }
    return run_end(run->service, db, run->run_id, &ending, error);
}

static bool settle(Worker *worker, Database *db, Error *error) {
    Service *service = worker->run.service;
    const Error *cause = &worker->error;
    if (cause->class == ERROR_NONE)
        return end(worker, db, RUN_SUCCEEDED, error);
    if (cause->class == ERROR_CANCELLED)
        return run_put_back(service, db, worker->run.run_id, 0,
                            "The service stopped during this run. It goes on from its last commit.", error);
    /* The next run tries an earlier period again, and must not wait for it. */
    if (worker->run.coverage.own.outcome == OUTCOME_LOADED)
        return end(worker, db, RUN_FAILED, error);
    int64_t retries;
    bool is_transient = cause->retry || cause->class == ERROR_CONFLICT || cause->class == ERROR_BUSY;
    return DB_INTEGER(db, &retries, error, "SELECT retries FROM runs WHERE id = ?", TEXT(worker->run.run_id)) &&
           (is_transient && retries + 1 < service->options.max_attempts ? retry_later(worker, db, retries, error)
                                                                        : end(worker, db, RUN_FAILED, error));
}

bool worker_conclude(Worker *worker, Database *db, Error *error) {
    if (worker->has_stalled && worker->error.class == ERROR_CANCELLED) {
        error_set(&worker->error, ERROR_BUSY, "The run made no progress for %jd s, and was stopped.",
                  (intmax_t)worker->run.service->options.stall_seconds);
        worker->run.is_error_public = true;
    }
    const Execution *run = &worker->run;
    Standing standing;
    bool ok =
        db_begin(db, error) && read_standing(worker, db, &standing, error) &&
        (standing <= DISOWNED || (store_report(worker, db, error) && settle(worker, db, error) &&
                                  DB_RUN(db, error, "UPDATE runs SET is_recorded = ? WHERE id = ?",
                                         INTEGER(run->is_recorded), TEXT(run->run_id)) &&
                                  freshness_note(db, &run->config, &run->report, service_now(run->service), error)));
    return db_end(db, ok, error);
}

void worker_free(Worker *worker) {
    if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    json_decref(worker->stored_progress);
    json_decref(worker->run.announced);
    arena_free(&worker->run.coverage.arena);
    column_stats_free(&worker->run.column_stats);
    run_log_free(&worker->run.log);
    config_free(&worker->run.config);
    free(worker);
}
