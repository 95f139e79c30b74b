#include "service/schedule/scheduler.h"

#include <malloc.h>

#include "base/memory.h"
#include "data/json_tree.h"
#include "service/json_log.h"
#include "service/notify/freshness.h"
#include "service/run/ending.h"
#include "service/run/worker.h"
#include "service/schedule/triggers.h"
#include "service/service.h"
#include "service/sqs/consumer.h"

typedef struct Scheduler {
    Service *service;
    Replica *replica;
    Database *db;
    Consumers consumers;
    Worker **workers;
    size_t count, capacity;
} Scheduler;

/* Steps that do not depend on each other, so that the failure of one must not keep the rest from their turn. */
typedef struct Steps {
    Error *first, latest;
    bool has_failed, is_out_of_reach;
} Steps;

/* Returns `ok`. */
static bool note_step(Steps *steps, bool ok) {
    if (ok)
        return true;
    if (!steps->has_failed)
        *steps->first = steps->latest;
    steps->has_failed = true;
    steps->is_out_of_reach |= steps->latest.retry;
    return false;
}

/* While the database is out of reach, each further step would only wait for it again. */
static bool may_go_on(const Steps *steps) {
    return !steps->is_out_of_reach;
}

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
    Steps steps = {error, .has_failed = !ok};
    for (size_t i = 0; i < json_array_size(runs) && has_room(scheduler) && may_go_on(&steps); i++)
        note_step(&steps, try_to_start(scheduler, tree_text(json_array_get(runs, i), "id"), now, &steps.latest));
    json_decref(runs);
    return !steps.has_failed;
}

static bool tend_worker(Scheduler *scheduler, size_t index, Error *error) {
    Worker *worker = scheduler->workers[index];
    if (!worker_is_done(worker))
        return worker_watch(worker, scheduler->db, error);
    if (!worker_conclude(worker, scheduler->db, error))
        return false;
    worker_free(worker);
    scheduler->workers[index] = scheduler->workers[--scheduler->count];
    service_wake(scheduler->service);
    /* glibc would keep a load's memory for as long as the service lives. */
    malloc_trim(0);
    return true;
}

static bool tend_workers(Scheduler *scheduler, Error *error) {
    if (!replica_beat(scheduler->replica, scheduler->db, error))
        return false;
    Steps steps = {.first = error};
    for (size_t i = scheduler->count; i-- > 0 && may_go_on(&steps);)
        note_step(&steps, tend_worker(scheduler, i, &steps.latest));
    return !steps.has_failed;
}

static bool is_at_work(const Scheduler *scheduler, const char *claim) {
    for (size_t i = 0; i < scheduler->count; i++)
        if (worker_has_claim(scheduler->workers[i], claim))
            return true;
    return false;
}

static const char *claim_of(const json_t *run) {
    const char *claim = tree_text(run, "claim");
    return claim ? claim : "";
}

static bool recover(Scheduler *scheduler, const json_t *run, Error *error) {
    Database *db = scheduler->db;
    int64_t is_same;
    bool ok =
        db_begin(db, error) &&
        DB_INTEGER(db, &is_same, error,
                   "SELECT 1 FROM runs WHERE id = ? AND coalesce(claim, '') = ? AND state <> ? AND end_time IS NULL",
                   TEXT(tree_text(run, "id")), TEXT(claim_of(run)), INTEGER(RUN_PENDING)) &&
        (!is_same || run_recover(scheduler->service, db, tree_text(run, "id"), error));
    return db_end(db, ok, error);
}

/* One of this replica's own has no worker if its claim was committed and the reply was lost. A run in a state that
 * makes no sense is put back too, or it would hold up its transfer for ever. */
static bool recover_orphans(Scheduler *scheduler, Error *error) {
    json_t *runs = json_array();
    bool ok = DB_OBJECTS(scheduler->db, runs, error,
                         "SELECT id, claim FROM runs WHERE end_time IS NULL AND state <> ?"
                         " AND coalesce(replica, '') NOT IN (SELECT id FROM replicas WHERE id <> ?)",
                         INTEGER(RUN_PENDING), TEXT(scheduler->replica->id.text));
    Steps steps = {error, .has_failed = !ok};
    for (size_t i = 0; i < json_array_size(runs) && may_go_on(&steps); i++)
        if (!is_at_work(scheduler, claim_of(json_array_get(runs, i))))
            note_step(&steps, recover(scheduler, json_array_get(runs, i), &steps.latest));
    json_decref(runs);
    return !steps.has_failed;
}

/* Runs start only once all due ticks have fired, so that those of one period share a run. Files are missed only
 * then too, since one of those runs may find them. */
static bool make_pass(Scheduler *scheduler, Error *error) {
    Service *service = scheduler->service;
    Database *db = scheduler->db;
    int64_t now = service_now(service);
    bool has_fired = false, has_ticks = false, has_old_runs = false, has_news = false;
    Steps steps = {.first = error};
    note_step(&steps, tend_workers(scheduler, &steps.latest));
    if (may_go_on(&steps))
        note_step(&steps, recover_orphans(scheduler, &steps.latest));
    if (may_go_on(&steps))
        note_step(&steps, consumers_tend(&scheduler->consumers, service, db, &steps.latest));
    if (may_go_on(&steps))
        has_fired = note_step(&steps, triggers_fire(db, now, &has_ticks, &steps.latest));
    if (may_go_on(&steps) && !has_ticks)
        note_step(&steps, start_runs(scheduler, now, &steps.latest));
    if (may_go_on(&steps) && !has_ticks)
        note_step(&steps, freshness_watch(db, now, &has_news, &steps.latest));
    if (may_go_on(&steps))
        note_step(&steps, runs_purge(db, now, &has_old_runs, &steps.latest));
    if (has_ticks || has_old_runs || has_news)
        service_wake(service);
    else if (has_fired)
        service->metrics.scheduled_until = now;
    return !steps.has_failed;
}

/* If the database fails, the runs stay RUNNING in it, and the next start recovers them. */
static bool drain(Scheduler *scheduler, int64_t seconds, Error *error) {
    scheduler->service->is_draining = true;
    json_log(LOG_INFO, "draining", json_pack("{sI}", "runs", (json_int_t)scheduler->count));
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
            json_log_error("scheduler_failed", NULL, error);
        was_failing = is_failing;
    }
    consumers_stop(&scheduler.consumers);
    ok = ok && drain(&scheduler, drain_seconds, error);
    service_disconnect(service, scheduler.db);
    free(scheduler.workers);
    return ok;
}
