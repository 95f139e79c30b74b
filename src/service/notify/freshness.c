#include "service/notify/freshness.h"

#include "data/json_tree.h"
#include "data/moment.h"
#include "service/json_log.h"
#include "service/notify/outbox.h"
#include "service/schedule/timing.h"

#define LONGEST_WAIT_DAYS 400

/* A run that is about to look has the last word, as after a time in which the service was down. But runs that follow
 * each other without a pause must not put the alarm off for ever, nor may one that keeps failing. */
#define NEWLY_OVERDUE                                                                                                  \
    "SELECT id FROM configs AS c WHERE file_due_time <= ? AND is_overdue = 0 AND (NOT EXISTS"                          \
    " (SELECT 1 FROM runs WHERE config_id = c.id AND end_time IS NULL AND retries = 0) OR EXISTS"                      \
    " (SELECT 1 FROM runs WHERE config_id = c.id AND (end_time >= c.file_due_time OR end_time IS NULL AND retries > "  \
    "0)))"

bool freshness_check(const Config *config, Error *error) {
    const char *text = tree_text(config->document, EXPECT_FILE_WITHIN);
    int64_t patience = config_patience(config);
    if (!text || (patience >= MICROS_PER_MINUTE && patience <= LONGEST_WAIT_DAYS * MICROS_PER_DAY))
        return true;
    error_set(error, ERROR_USAGE, "expect_file_within is a duration from a minute to %d days, not \"%s\".",
              LONGEST_WAIT_DAYS, text);
    return ADVISE(error, "Write it like 90m, 26h, 8d or 1d12h.") || BLAME(error, EXPECT_FILE_WITHIN);
}

/* No file is missed before the schedule's start or after its end. */
static Argument due_time_from(const Config *config, int64_t now) {
    Timing timing;
    Error ignored; /* a schedule that no longer parses still has its start and its end */
    bool has_ticks = timing_init(&timing, config, &ignored) && !timing.is_on_demand;
    int64_t due = MAX(now, has_ticks ? timing.start : now) + config_patience(config);
    bool is_due = config_expects_files(config) && (!has_ticks || due < timing.end) && time_is_in_range(due);
    timing_free(&timing);
    return is_due ? INTEGER(due) : TEXT(NULL);
}

bool freshness_plan(Database *db, const Config *config, int64_t now, Error *error) {
    json_t *terms = json_pack("[I b O?]", (json_int_t)config_patience(config), config_expects_files(config),
                              tree_get(config->document, "scheduleOptions"));
    Arena arena = {0};
    bool ok = DB_RUN(db, error,
                     "UPDATE configs SET file_terms = ?1, file_due_time = ?2, is_overdue = 0"
                     " WHERE id = ?3 AND file_terms IS DISTINCT FROM ?1",
                     TEXT(tree_dump(terms, &arena)), due_time_from(config, now), TEXT(config->id));
    arena_free(&arena);
    json_decref(terms);
    return ok;
}

static bool tell(Database *db, const Config *config, NoticeEvent event, int64_t now, Error *error) {
    json_t *rows = json_array();
    bool ok = DB_OBJECTS(db, rows, error,
                         "SELECT ? AS \"" EXPECT_FILE_WITHIN "\","
                         " file_time AS \"lastFileTime\", file_due_time AS \"dueTime\" FROM configs WHERE id = ?",
                         TEXT(tree_text(config->document, EXPECT_FILE_WITHIN)), TEXT(config->id)) &&
              outbox_add_arrival(db, config, event, json_array_get(rows, 0), now, error);
    json_decref(rows);
    if (ok)
        json_log(event == EVENT_FILE_OVERDUE ? LOG_WARNING : LOG_INFO,
                 event == EVENT_FILE_OVERDUE ? "file_overdue" : "file_arrived",
                 json_pack("{ss}", "transfer", config_name(config)));
    return ok;
}

static bool note_arrival(Database *db, const char *id, int64_t modified, int64_t now, Error *error) {
    Config config = {0};
    int64_t was_overdue;
    bool ok = config_load(db, id, &config, error) &&
              DB_INTEGER(db, &was_overdue, error,
                         "UPDATE configs SET file_time = ?1, file_modified = CASE WHEN file_modified < ?2 THEN ?2"
                         " ELSE file_modified END WHERE id = ?3 RETURNING is_overdue",
                         INTEGER(now), INTEGER(modified), TEXT(id)) &&
              (!was_overdue || tell(db, &config, EVENT_FILE_ARRIVED, now, error)) &&
              DB_RUN(db, error, "UPDATE configs SET file_due_time = ?, is_overdue = 0 WHERE id = ?",
                     due_time_from(&config, now), TEXT(id));
    config_free(&config);
    return ok;
}

/* The times of objects tell where the counts cannot: of a bad file, which is counted in every run, and of a table that
 * is always reloaded. The counts tell of an upload that appeared late, with an early time. */
bool freshness_note(Database *db, const Config *attempted, const LoadReport *report, int64_t now, Error *error) {
    int64_t is_new;
    return DB_INTEGER(db, &is_new, error, "SELECT ? = 1 OR file_modified < ? FROM configs WHERE id = ?",
                      INTEGER(report->files && !config_truncates(attempted)), INTEGER(report->latest_modified),
                      TEXT(attempted->id)) &&
           (!is_new || note_arrival(db, attempted->id, report->latest_modified, now, error));
}

static bool mark_overdue(Database *db, const char *id, int64_t now, Error *error) {
    Config config = {0};
    bool ok = config_load(db, id, &config, error) &&
              DB_RUN(db, error, "UPDATE configs SET is_overdue = 1 WHERE id = ?", TEXT(id)) &&
              tell(db, &config, EVENT_FILE_OVERDUE, now, error);
    config_free(&config);
    return ok;
}

bool freshness_watch(Database *db, int64_t now, bool *has_news, Error *error) {
    int64_t is_any;
    *has_news = false;
    if (!DB_INTEGER(db, &is_any, error, "SELECT EXISTS (" NEWLY_OVERDUE ")", INTEGER(now)))
        return false;
    if (!is_any)
        return true;
    json_t *overdue = json_array();
    bool ok = db_begin(db, error) && DB_OBJECTS(db, overdue, error, NEWLY_OVERDUE, INTEGER(now));
    for (size_t i = 0; ok && i < json_array_size(overdue); i++)
        ok = mark_overdue(db, tree_text(json_array_get(overdue, i), "id"), now, error);
    json_decref(overdue);
    return *has_news = db_end(db, ok, error);
}
