#include "transfer/scheduler.h"

#include <malloc.h>

#include "base/memory.h"
#include "data/json_tree.h"
#include "transfer/arrivals.h"
#include "transfer/ending.h"
#include "transfer/events.h"
#include "transfer/listeners.h"
#include "transfer/ticks.h"
#include "transfer/worker.h"

typedef struct Scheduler {
    Service *service;
    Replica *replica;
    Database *db;
    Listeners listeners;
    Worker **workers;
    size_t count, capacity;
} Scheduler;

static bool try_to_start(Scheduler *scheduler, const char *run_id, int64_t now, Error *error) {
    Claim claim = {.run_id = run_id};
    bool ok = claim_take(scheduler->db, scheduler->replica->id.text, now, &claim, error);
    if (ok && claim.is_taken) {
        scheduler->workers =
            memory_grow(scheduler->workers, &scheduler->capacity, scheduler->count + 1, sizeof(Worker *));
        scheduler->workers[scheduler->count++] = worker_start(scheduler->service, &claim);
    }
    claim_free(&claim);
    return ok;
}

static bool has_room(const Scheduler *scheduler) {
    return (int64_t)scheduler->count < scheduler->service->options.max_runs;
}

static bool start_runs(Scheduler *scheduler, int64_t now, Error *error) {
    json_t *runs = json_array();
    bool ok =
        !has_room(scheduler) ||
        DB_OBJECTS(scheduler->db, runs, error,
                   "SELECT id FROM (SELECT id, state, due_time, schedule_time, number,"
                   " row_number() OVER (PARTITION BY config_id ORDER BY state DESC, schedule_time, run_time, number)"
                   " AS place FROM runs WHERE end_time IS NULL) AS unfinished"
                   " WHERE place = 1 AND state = ? AND due_time <= ? ORDER BY schedule_time, number",
                   INTEGER(RUN_PENDING), INTEGER(now));
    for (size_t i = 0; ok && i < json_array_size(runs) && has_room(scheduler); i++)
        ok = try_to_start(scheduler, tree_text(json_array_get(runs, i), "id"), now, error);
    json_decref(runs);
    return ok;
}

static bool tend_workers(Scheduler *scheduler, Error *error) {
    if (!replica_beat(scheduler->replica, scheduler->db, error))
        return false;
    for (size_t i = scheduler->count; i-- > 0;) {
        Worker *worker = scheduler->workers[i];
        bool is_done = worker_is_done(worker);
        if (!(is_done ? worker_conclude : worker_watch)(worker, scheduler->db, error))
            return false;
        if (is_done) {
            worker_free(worker);
            scheduler->workers[i] = scheduler->workers[--scheduler->count];
            service_wake(scheduler->service);
            /* glibc would keep a load's memory for as long as the service lives. */
            malloc_trim(0);
        }
    }
    return true;
}

static bool is_at_work(const Scheduler *scheduler, const char *claim) {
    for (size_t i = 0; i < scheduler->count; i++)
        if (worker_has_claim(scheduler->workers[i], claim))
            return true;
    return false;
}

static bool recover(Scheduler *scheduler, const json_t *run, Error *error) {
    Database *db = scheduler->db;
    int64_t is_same;
    bool ok = db_begin(db, error) &&
              DB_INTEGER(db, &is_same, error, "SELECT 1 FROM runs WHERE id = ? AND claim = ? AND state = ?",
                         TEXT(tree_text(run, "id")), TEXT(tree_text(run, "claim")), INTEGER(RUN_RUNNING)) &&
              (!is_same || run_recover(scheduler->service, db, tree_text(run, "id"), error));
    return db_end(db, ok, error);
}

/* One of this replica's own has no worker if its claim was committed and the reply was lost. */
static bool recover_orphans(Scheduler *scheduler, Error *error) {
    json_t *runs = json_array();
    bool ok = DB_OBJECTS(scheduler->db, runs, error,
                         "SELECT id, claim FROM runs WHERE end_time IS NULL AND state = ?"
                         " AND replica NOT IN (SELECT id FROM replicas WHERE id <> ?)",
                         INTEGER(RUN_RUNNING), TEXT(scheduler->replica->id.text));
    for (size_t i = 0; ok && i < json_array_size(runs); i++)
        ok = is_at_work(scheduler, tree_text(json_array_get(runs, i), "claim")) ||
             recover(scheduler, json_array_get(runs, i), error);
    json_decref(runs);
    return ok;
}

/* Runs start only once all due ticks have fired, so that those of one period share a run. Files are missed only
 * then too, since one of those runs may find them. */
static bool make_pass(Scheduler *scheduler, Error *error) {
    Service *service = scheduler->service;
    int64_t now = service_now(service);
    bool has_ticks, has_old_runs, has_news = false;
    if (!tend_workers(scheduler, error) || !recover_orphans(scheduler, error) ||
        !listeners_tend(&scheduler->listeners, service, scheduler->db, error) ||
        !ticks_fire(scheduler->db, now, &has_ticks, error) ||
        (!has_ticks && !(start_runs(scheduler, now, error) && arrivals_watch(scheduler->db, now, &has_news, error))) ||
        !runs_purge(scheduler->db, now, &has_old_runs, error))
        return false;
    if (has_ticks || has_old_runs || has_news)
        service_wake(service);
    else
        service->metrics.scheduled_until = now;
    return true;
}

/* If the database fails, the runs stay RUNNING in it, and the next start recovers them. */
static bool drain(Scheduler *scheduler, int64_t seconds, Error *error) {
    scheduler->service->is_draining = true;
    event_log(LOG_INFO, "draining", json_pack("{sI}", "runs", (json_int_t)scheduler->count));
    int64_t started = clock_steady();
    bool ok = true;
    for (uint64_t seen = 0; scheduler->count && (ok = tend_workers(scheduler, error)) && scheduler->count;) {
        for (size_t i = 0; i < scheduler->count && (clock_steady() - started) / MICROS_PER_SECOND >= seconds; i++)
            worker_interrupt(scheduler->workers[i]);
        service_wait(scheduler->service, &seen);
    }
    for (size_t i = 0; i < scheduler->count; i++)
        worker_interrupt(scheduler->workers[i]);
    for (size_t i = 0; i < scheduler->count; i++)
        worker_free(scheduler->workers[i]);
    return ok;
}

bool scheduler_run(Replica *replica, const Cancel *stop, int64_t drain_seconds, Error *error) {
    Service *service = replica->service;
    Scheduler scheduler = {.service = service, .replica = replica};
    bool ok = service_connect(service, &scheduler.db, error);
    bool was_failing = false;
    for (uint64_t seen = 0; ok && !cancel_requested(stop); service_wait(service, &seen)) {
        bool is_failing = !make_pass(&scheduler, error);
        if (is_failing && !was_failing)
            event_log_error("scheduler_failed", NULL, error);
        was_failing = is_failing;
    }
    listeners_stop(&scheduler.listeners);
    ok = ok && drain(&scheduler, drain_seconds, error);
    service_disconnect(service, scheduler.db);
    free(scheduler.workers);
    return ok;
}
