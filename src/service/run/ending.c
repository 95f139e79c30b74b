#include "service/run/ending.h"

#include <stdlib.h>

#include "data/json_tree.h"
#include "service/json_log.h"
#include "service/notify/outbox.h"
#include "service/service.h"
#include "service/status.h"

/* A run that has seen the service die so often may be the cause. */
#define MAX_CRASHES 20

/* The last line is worded as DTS's, since people alert on it. */
static bool write_ending(Database *db, const char *run_id, const Ending *ending, const char *message, int64_t now,
                         Error *error) {
    bool has_failed = ending->state == RUN_FAILED;
    char summary[64];
    snprintf(summary, sizeof summary, "Summary: succeeded %d jobs, failed %d jobs.", ending->state == RUN_SUCCEEDED,
             has_failed);
    return run_set_state(db, run_id, ending->state, now, error) &&
           DB_RUN(db, error,
                  "UPDATE runs SET end_time = ?, error_code = ?, error_message = ?, is_error_public = ?,"
                  " announced = NULL WHERE id = ?",
                  INTEGER(now), INTEGER(message ? status_of(ending->error->class).code : 0), TEXT(message),
                  INTEGER(ending->is_public), TEXT(run_id)) &&
           (!message || run_add_message(db, run_id, now, has_failed ? LOG_ERROR : LOG_WARNING, message, error)) &&
           run_add_message(db, run_id, now, LOG_INFO, summary, error);
}

static bool note_if_new(Database *db, const Config *config, const Period *period, bool *is_new, Error *error) {
    int64_t is_known = true;
    bool ok = period->outcome != OUTCOME_FAILED ||
              DB_INTEGER(db, &is_known, error,
                         "SELECT 1 FROM configs WHERE id = ?1 AND failure = ?2"
                         " UNION SELECT 1 FROM periods WHERE config_id = ?1 AND failure = ?2",
                         TEXT(config->id), TEXT(period->failure));
    *is_new |= !is_known;
    return ok;
}

/* Whether some period failed for a cause that was not standing before. */
static bool find_new_failure(Database *db, const Config *config, const Coverage *coverage, bool *is_new, Error *error) {
    *is_new = false;
    bool ok = note_if_new(db, config, &coverage->own, is_new, error);
    for (size_t i = 0; ok && i < coverage->earlier_count; i++)
        ok = note_if_new(db, config, &coverage->earlier[i], is_new, error);
    return ok;
}

/* A run may fail for an earlier period alone. Otherwise its own period ends as the run does. */
static Coverage coverage_of(const Ending *ending) {
    Coverage coverage = ending->coverage ? *ending->coverage : (Coverage){0};
    if (ending->state == RUN_FAILED && coverage.own.outcome != OUTCOME_LOADED)
        coverage.own = (Period){.outcome = OUTCOME_FAILED, .failure = ending->failure};
    return coverage;
}

/* A transfer whose period fails is failing, however its last run went. A run for some objects mends nothing. */
static bool update_standing(Database *db, const Config *config, const Ending *ending, int64_t now, bool *has_recovered,
                            Error *error) {
    *has_recovered = false;
    if (ending->state == RUN_FAILED)
        return DB_RUN(db, error, "UPDATE configs SET failure = ? WHERE id = ?", TEXT(ending->failure),
                      TEXT(config->id));
    if (ending->state == RUN_SUCCEEDED &&
        !DB_RUN(db, error, "UPDATE configs SET success_time = ? WHERE id = ?", INTEGER(now), TEXT(config->id)))
        return false;
    if (!DB_RUN(db, error,
                "UPDATE configs SET state = ?1, failure = coalesce(failure, '') WHERE id = ?2 AND (EXISTS"
                " (SELECT 1 FROM periods WHERE config_id = ?2 AND state = '" PERIOD_FAILED "')"
                " OR (?3 = 1 AND failure IS NOT NULL))",
                INTEGER(RUN_FAILED), TEXT(config->id), INTEGER(ending->is_partial)))
        return false;
    if (db_changes(db) || ending->state != RUN_SUCCEEDED || ending->is_partial)
        return true;
    if (!DB_RUN(db, error, "UPDATE configs SET failure = NULL WHERE id = ? AND failure IS NOT NULL", TEXT(config->id)))
        return false;
    *has_recovered = db_changes(db);
    return true;
}

static NoticeEvent event_of(RunState state, bool has_new_failure, bool has_recovered) {
    if (state == RUN_CANCELLED)
        return EVENT_CANCELLED;
    if (state == RUN_SUCCEEDED)
        return has_recovered ? EVENT_RECOVERED : EVENT_SUCCEEDED;
    return has_new_failure ? EVENT_FAILED : EVENT_FAILED_AGAIN;
}

/* Runs that failed may have committed rows, of which those who wait for loads have not been told. */
static bool find_untold_loads(Database *db, const Config *config, const char *run_id, bool *has_some, Error *error) {
    DbRows rows = DB_SELECT(db,
                            "SELECT state, counters FROM runs WHERE config_id = ? AND id <> ? AND end_time IS NOT NULL"
                            " ORDER BY end_time DESC, number DESC",
                            TEXT(config->id), TEXT(run_id));
    while (!*has_some && db_next(&rows) && row_integer(&rows, 0) != RUN_SUCCEEDED) {
        json_t *counters = stored_object(row_text(&rows, 1));
        *has_some = json_integer_value(json_object_get(counters, "files")) > 0;
        json_decref(counters);
    }
    return db_finish(&rows, error);
}

static bool update_and_notify(Database *db, const Config *config, const char *run_id, const Ending *ending, int64_t now,
                              Error *error) {
    Coverage coverage = coverage_of(ending);
    const RunYield *yield = ending->yield;
    bool has_new_failure, has_recovered, has_new_warning = false;
    if (!find_new_failure(db, config, &coverage, &has_new_failure, error) ||
        !coverage_record(db, config, run_id, &coverage, now, error) ||
        !update_standing(db, config, ending, now, &has_recovered, error) ||
        (yield && !run_warnings_record(db, config, yield, now, &has_new_warning, error)))
        return false;
    bool has_changed_table = yield && (yield->report->files || yield->report->removed_files);
    if (has_recovered && !find_untold_loads(db, config, run_id, &has_changed_table, error))
        return false;
    Occasion occasion = {event_of(ending->state, has_new_failure, has_recovered),
                         (has_new_warning ? TRAIT_NEW_WARNING : 0) | (has_changed_table ? TRAIT_CHANGED_TABLE : 0)};
    return ending->is_silent || outbox_add(db, config, run_id, occasion, now, error);
}

static bool end_in_config(Service *service, Database *db, const Config *config, const char *run_id,
                          const Ending *ending, Error *error) {
    int64_t now = service_now(service);
    char *text = ending->error ? message_with_remedy(ending->error->message, ending->error->remedy) : NULL;
    json_t *message = tree_string(text);
    free(text);
    bool ok = write_ending(db, run_id, ending, json_string_value(message), now, error) &&
              update_and_notify(db, config, run_id, ending, now, error);
    if (ok && service->options.is_serving) {
        service->metrics.runs_ended[ending->state]++;
        json_log(ending->state == RUN_FAILED ? LOG_ERROR : LOG_INFO, "run_ended",
                 json_pack("{ss ss ss sO*}", "transfer", config_name(config), "run", run_id, "state",
                           RUN_STATE_NAMES[ending->state], "message", message));
    }
    json_decref(message);
    return ok;
}

bool run_end(Service *service, Database *db, const char *run_id, const Ending *ending, Error *error) {
    Config config = {0};
    const char *config_id;
    bool ok = DB_TEXT(db, &config.arena, &config_id, error, "SELECT config_id FROM runs WHERE id = ?", TEXT(run_id)) &&
              (!config_id || (config_load(db, config_id, &config, error) &&
                              end_in_config(service, db, &config, run_id, ending, error)));
    config_free(&config);
    return ok;
}

bool run_end_cancelled(Service *service, Database *db, const char *run_id, const char *who, bool is_silent,
                       Error *error) {
    Error cause;
    error_set(&cause, ERROR_CANCELLED, "The run was cancelled by %s.", who);
    int64_t is_given_up;
    if (!DB_INTEGER(db, &is_given_up, error, "SELECT 1 FROM runs WHERE id = ? AND origin = ? AND start_time IS NULL",
                    TEXT(run_id), TEXT(ORIGIN_BACKFILL)))
        return false;
    error_set_remedy(&cause, is_given_up ? "It had not begun, and no other run takes its place."
                                         : "What it committed stays, and the next run loads the rest.");
    return run_end(service, db, run_id, &(Ending){RUN_CANCELLED, &cause, .is_public = true, .is_silent = is_silent},
                   error);
}

bool run_put_back(Service *service, Database *db, const char *run_id, int64_t due_time, const char *why, Error *error) {
    int64_t now = service_now(service);
    Arena arena = {0};
    const char *who;
    bool ok = DB_TEXT(db, &arena, &who, error, "SELECT cancelled_by FROM runs WHERE id = ?", TEXT(run_id));
    if (ok && who)
        ok = run_end_cancelled(service, db, run_id, who, false, error);
    else if (ok)
        ok = run_set_state(db, run_id, RUN_PENDING, now, error) &&
             DB_RUN(db, error, "UPDATE runs SET due_time = ? WHERE id = ?", INTEGER(due_time), TEXT(run_id)) &&
             run_add_message(db, run_id, now, LOG_WARNING, why, error);
    arena_free(&arena);
    return ok;
}

bool run_delete(Service *service, Database *db, const Config *config, const char *run_id, Error *error) {
    int64_t is_unfinished;
    return DB_INTEGER(db, &is_unfinished, error, "SELECT 1 FROM runs WHERE id = ? AND end_time IS NULL",
                      TEXT(run_id)) &&
           (!is_unfinished || coverage_record(db, config, run_id, &(Coverage){0}, service_now(service), error)) &&
           DB_RUN(db, error, "DELETE FROM runs WHERE id = ?", TEXT(run_id));
}

bool run_recover(Service *service, Database *db, const char *run_id, Error *error) {
    int64_t crashes;
    if (!DB_INTEGER(db, &crashes, error, "UPDATE runs SET crashes = crashes + 1 WHERE id = ? RETURNING crashes",
                    TEXT(run_id)))
        return false;
    if (crashes < MAX_CRASHES)
        return run_put_back(service, db, run_id, 0,
                            "The service died during this run. It goes on from its last commit.", error);
    Error cause;
    error_set(&cause, ERROR_SYSTEM, "The service has died %d times during this run.", MAX_CRASHES);
    error_set_remedy(&cause, "See whether the system killed it for want of memory.");
    return run_end(service, db, run_id, &(Ending){RUN_FAILED, &cause, cause.message, .is_public = true}, error);
}
