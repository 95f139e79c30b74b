#include "transfer/ticks.h"

#include "data/json_tree.h"
#include "load/template.h"
#include "transfer/runs.h"
#include "transfer/timing.h"

/* Of one transaction, during which nobody else can write. */
#define MOST_RUNS 200
#define MOST_TICKS 100000

typedef struct Pass {
    Database *db;
    int64_t now;
    size_t runs, ticks;
} Pass;

static bool has_budget(const Pass *pass) {
    return pass->runs < MOST_RUNS && pass->ticks < MOST_TICKS;
}

/* NULL unless the path is dated. */
static const char *dated_path(const Config *config) {
    const json_t *params = tree_get(config->document, "params");
    const char *path = tree_text(params, PARAMETERS[PARAM_DATA_PATH].name);
    path = path ? path : tree_text(params, PARAMETERS[PARAM_DATA_PATH].alias);
    return path && template_has_parameters(text_of(path)) ? path : NULL;
}

/* A path that does not expand is for its run to report. */
static const char *find_period(const char *path, int64_t tick, Buffer *period) {
    Error ignored;
    buffer_clear(period);
    return path && template_expand(path, tick, period, &ignored) ? buffer_string(period) : "";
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
    const char *path = dated_path(config);
    Buffer this_text = {0}, next_text = {0};
    bool ok = true;
    for (; ok && *tick <= pass->now && has_budget(pass); pass->ticks++) {
        int64_t next = timing_next(timing, *tick);
        const char *period = find_period(path, *tick, &this_text);
        if (next > pass->now || strcmp(period, find_period(path, next, &next_text)) != 0)
            ok = queue_run(pass, config, *tick, period, error);
        *tick = next;
    }
    buffer_free(&this_text);
    buffer_free(&next_text);
    return ok;
}

/* A schedule that no longer parses, as when its zone is gone, gets one run that fails and says so. */
static bool fire_config(Pass *pass, const char *id, Error *error) {
    Config config = {0};
    Timing timing = {0};
    int64_t tick = SCHEDULE_NEVER;
    bool ok = config_load(pass->db, id, &config, error);
    if (ok && timing_init(&timing, &config, error)) {
        tick = config.next_run_time;
        ok = fire_due(pass, &config, &timing, &tick, error);
    } else if (ok) {
        ok = queue_run(pass, &config, config.next_run_time, "", error);
    }
    ok = ok && DB_RUN(pass->db, error, "UPDATE configs SET next_run_time = nullif(?, ?) WHERE id = ?", INTEGER(tick),
                      INTEGER(SCHEDULE_NEVER), TEXT(id));
    timing_free(&timing);
    config_free(&config);
    return ok;
}

static bool find_due(const Pass *pass, Arena *arena, const char **id, Error *error) {
    return DB_TEXT(pass->db, arena, id, error,
                   "SELECT id FROM configs WHERE next_run_time <= ? ORDER BY next_run_time LIMIT 1",
                   INTEGER(pass->now));
}

bool ticks_fire(Database *db, int64_t now, bool *has_more, Error *error) {
    Pass pass = {.db = db, .now = now};
    Arena arena = {0};
    const char *id = NULL;
    bool ok = find_due(&pass, &arena, &id, error);
    if (ok && id) {
        ok = db_begin(db, error);
        while (ok && (ok = find_due(&pass, &arena, &id, error)) && id && has_budget(&pass))
            ok = fire_config(&pass, id, error);
        ok = db_end(db, ok, error);
    }
    *has_more = ok && id;
    arena_free(&arena);
    return ok;
}
