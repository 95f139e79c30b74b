#include "service/schedule/triggers.h"

#include "data/json_tree.h"
#include "service/json_log.h"
#include "service/run/runs.h"
#include "service/schedule/timing.h"

/* Of one transaction, during which nobody else can write. */
#define MAX_RUNS 200
#define MAX_TICKS 100000

#define HOLD_TIME (5 * MICROS_PER_MINUTE)

/* How far a tick may lie before its transfer's anchor, which an import takes from Google's next run. */
#define OLDEST_TICK (366 * MICROS_PER_DAY)

typedef struct Pass {
    Database *db;
    int64_t now;
    size_t runs, ticks;
} Pass;

static bool has_budget(const Pass *pass) {
    return pass->runs < MAX_RUNS && pass->ticks < MAX_TICKS;
}

static bool queue_run(Pass *pass, const Config *config, int64_t tick, const char *period, Error *error) {
    pass->runs++;
    Uuid id;
    return DB_RUN(pass->db, error,
                  "UPDATE runs SET run_time = ?1, schedule_time = ?1, update_time = ?2"
                  " WHERE end_time IS NULL AND config_id = ?3 AND start_time IS NULL AND period = ?4",
                  INTEGER(tick), INTEGER(pass->now), TEXT(config->id), TEXT(period)) &&
           (db_changes(pass->db) ||
            run_create(pass->db, config, &(NewRun){ORIGIN_SCHEDULE, period, tick, tick, NULL}, pass->now, &id, error));
}

/* Advances *tick to the first that has not fired. One that is passed over is stood for by a later one. */
static bool fire_due(Pass *pass, const Config *config, const Timing *timing, int64_t *tick, Error *error) {
    bool ok = true;
    for (; ok && *tick <= pass->now && has_budget(pass); pass->ticks++) {
        Arena arena = {0};
        int64_t next = timing_next(timing, *tick);
        const char *period = config_period(config, *tick, &arena);
        if (next > pass->now || strcmp(period, config_period(config, next, &arena)) != 0)
            ok = queue_run(pass, config, *tick, period, error);
        arena_free(&arena);
        *tick = next;
    }
    return ok;
}

/* A schedule that no longer parses, as when its zone is gone, gets one run that fails and says so. */
static bool fire_config(Pass *pass, const Config *config, Error *error) {
    Timing timing;
    int64_t tick = SCHEDULE_NEVER;
    bool ok;
    if (timing_init(&timing, config, error)) {
        /* A damaged time must not bury the other transfers under decades of runs. */
        tick = config->next_run_time;
        if (tick < MIN(config->anchor_time, pass->now) - OLDEST_TICK)
            tick = timing_first(&timing, pass->now);
        ok = fire_due(pass, config, &timing, &tick, error);
    } else {
        ok = queue_run(pass, config, config->next_run_time, "", error);
    }
    timing_free(&timing);
    return ok && DB_RUN(pass->db, error, "UPDATE configs SET next_run_time = nullif(?, ?) WHERE id = ?", INTEGER(tick),
                        INTEGER(SCHEDULE_NEVER), TEXT(config->id));
}

/* The ticks of a damaged transfer stay due, so that it skips no period once its record is put right. */
static bool hold_config(Pass *pass, const Config *config, const Error *damage, Error *error) {
    pass->runs++;
    json_log_error("transfer_damaged", json_pack("{ss}", "transfer", config_name(config)), damage);
    return DB_RUN(pass->db, error, "UPDATE configs SET held_until = ?, state = ?, failure = ? WHERE id = ?",
                  INTEGER(pass->now + HOLD_TIME), INTEGER(RUN_FAILED), TEXT(damage->message), TEXT(config->id));
}

static bool fire_or_hold(Pass *pass, const char *id, Error *error) {
    Config config = {0};
    Error damage;
    bool ok = config_load(pass->db, id, &config, error) &&
              (config_check_intact(&config, &damage) ? fire_config(pass, &config, error)
                                                     : hold_config(pass, &config, &damage, error));
    config_free(&config);
    return ok;
}

static bool find_due(const Pass *pass, Arena *arena, const char **id, Error *error) {
    return DB_TEXT(
        pass->db, arena, id, error,
        "SELECT id FROM configs WHERE next_run_time <= ?1 AND held_until <= ?1 ORDER BY next_run_time LIMIT 1",
        INTEGER(pass->now));
}

bool triggers_fire(Database *db, int64_t now, bool *has_more, Error *error) {
    Pass pass = {.db = db, .now = now};
    Arena arena = {0};
    const char *id = NULL;
    bool ok = find_due(&pass, &arena, &id, error);
    if (ok && id) {
        ok = db_begin(db, error);
        while (ok && (ok = find_due(&pass, &arena, &id, error)) && id && has_budget(&pass))
            ok = fire_or_hold(&pass, id, error);
        ok = db_end(db, ok, error);
    }
    *has_more = ok && id;
    arena_free(&arena);
    return ok;
}
