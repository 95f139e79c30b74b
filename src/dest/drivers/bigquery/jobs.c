#include "dest/drivers/bigquery/jobs.h"

#include "base/memory.h"
#include "dest/drivers/bigquery/bigquery.h"

#define GUARD_FAILED "dray: another run came first"
#define MAX_COLLISIONS 40
#define SLOWEST_POLL 4

void job_prepare(const BigQuery *bq, Job *job, const char *stem, int tries, json_t *configuration) {
    job_free(job);
    job->id = arena_printf(&job->arena, "dray_%s_%d", stem, tries);
    job->request = json_pack("{s{ss ss ss} sO}", "jobReference", "projectId", bq->address.project, "jobId", job->id,
                             "location", bq->address.location, "configuration", configuration);
}

void job_free(Job *job) {
    json_decref(job->request);
    json_decref(job->resource);
    json_decref(job->page);
    arena_free(&job->arena);
    *job = (Job){0};
}

json_t *job_query_configuration(const char *sql) {
    return json_pack("{s{so sb}}", "query", "query", tree_string(sql), "useLegacySql", false);
}

const char *job_results_path(const BigQuery *bq, Job *job) {
    return arena_printf(&job->arena, "queries/%s?location=%s&formatOptions.useInt64Timestamp=true&prettyPrint=false",
                        job->id, bq->address.location);
}

static const char *job_path(const BigQuery *bq, Job *job, const char *verb) {
    return arena_printf(&job->arena, "jobs/%s%s?location=%s", job->id, verb, bq->address.location);
}

static bool is_done(const Job *job) {
    const char *state = tree_text(job->resource, "status.state");
    return state && strcmp(state, "DONE") == 0;
}

static void ask_to_stop(BigQuery *bq, Job *job) {
    const Cancel *cancel = bq->staged.cancel;
    bq->staged.cancel = &(Cancel){.deadline = clock_steady() + 5 * MICROS_PER_SECOND};
    Error error;
    if (!bq_call_once(bq, &(Request){"POST", job_path(bq, job, "/cancel"), .bytes = {"", 0}, .tolerated = 404}, NULL,
                      &error))
        log_printf(bq->staged.log, LOG_WARNING, "The job %s may still be running. %s", job->id, error.message);
    bq->staged.cancel = cancel;
}

bool job_await(BigQuery *bq, Job *job, Error *error) {
    Request request = {"GET", .path = job_path(bq, job, "")};
    for (int polls = 0; !is_done(job); polls++) {
        heartbeat_beat(cancel_heartbeat(bq->staged.cancel));
        json_decref(job->resource);
        job->resource = NULL;
        if ((polls && !bq_back_off(bq, MIN(polls - 1, SLOWEST_POLL), error)) ||
            !bq_call(bq, &request, &job->resource, error)) {
            ask_to_stop(bq, job);
            return false;
        }
    }
    const json_t *problem = tree_get(job->resource, "status.errorResult");
    job->has_failed = problem != NULL;
    return !problem || bq_fail(problem, 0, error);
}

/* This call waits at the server, and brings rows. Its errors may be the job's or its own, so job_await judges. */
static bool await_result(BigQuery *bq, Job *job) {
    Request request = {"GET", .path = job_results_path(bq, job)};
    Error ignored;
    while (bq_call_once(bq, &request, &job->page, &ignored)) {
        heartbeat_beat(cancel_heartbeat(bq->staged.cancel));
        if (tree_is_true(job->page, "jobComplete"))
            return true;
        json_decref(job->page);
        job->page = NULL;
    }
    return false;
}

/* 409 says that an earlier sending arrived. */
bool job_run(BigQuery *bq, Job *job, Error *error) {
    if (!cancel_check(bq->staged.cancel, error))
        return false;
    job->is_sent = true;
    if (bq_call(bq, &(Request){"POST", "jobs", .json = job->request, .tolerated = 409}, &job->resource, error))
        return (!is_done(job) && await_result(bq, job)) || job_await(bq, job, error);
    if (error->class == ERROR_CANCELLED)
        ask_to_stop(bq, job);
    return false;
}

/* A script that broke down within BigQuery may have committed first. */
static CommitOutcome judge_failure(const Job *job, Error *error) {
    if (job->has_failed && strstr(error->message, GUARD_FAILED))
        error_set(error, ERROR_CONFLICT, "Another run changed the ledger meanwhile.");
    const char *reason = tree_text(job->resource, "status.errorResult.reason");
    bool was_stopped = reason && (strcmp(reason, "stopped") == 0 || strcmp(reason, "timeout") == 0);
    bool is_certain = !job->is_sent || (job->has_failed && error->class != ERROR_NETWORK && !was_stopped);
    return is_certain ? COMMIT_FAILED : COMMIT_UNKNOWN;
}

/* No transaction may change a table, so the guard is a statement of its own. */
bool bq_change_if(Staged *staged, const GuardedScript *script, Error *error) {
    char *sql = string_printf("SELECT IF(%s, 1, ERROR('" GUARD_FAILED "'));\n%s", script->guard, script->statements);
    bool ok = bq_query(&staged->base, sql, NULL, error);
    free(sql);
    if (!ok && strstr(error->message, GUARD_FAILED))
        error->class = ERROR_CONFLICT;
    return ok;
}

/* A transaction reads a snapshot, so the guard alone would not do. Each also changes the row of _dray.format, and of
 * two that change one table BigQuery cancels one. */
CommitOutcome bq_transact(Staged *staged, const GuardedScript *script, Error *error) {
    BigQuery *bq = (BigQuery *)staged;
    char *sql =
        string_printf("BEGIN TRANSACTION;\n"
                      "UPDATE _dray.format SET version = IF(%s, version, ERROR('" GUARD_FAILED "')) WHERE TRUE;\n"
                      "%sCOMMIT TRANSACTION;",
                      script->guard, script->statements);
    json_t *configuration = job_query_configuration(sql);
    Job job = {0};
    bool ok;
    int tries = 0;
    do {
        job_prepare(bq, &job, script->id, tries++, configuration);
        ok = job_run(bq, &job, error);
    } while (!ok && job.has_failed && error->class == ERROR_BUSY && tries < MAX_COLLISIONS &&
             bq_back_off(bq, tries, error));
    CommitOutcome outcome = ok ? COMMIT_DONE : judge_failure(&job, error);
    job_free(&job);
    json_decref(configuration);
    free(sql);
    return outcome;
}
