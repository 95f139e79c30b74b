/* BigQuery: jobs, which here are queries, and are done by the time that they are answered. */
#include "api/bigquery/job.h"
#include "api/bigquery/resource.h"
#include "base/uuid.h"

#define LONGEST_ID 1024
#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

typedef struct Filling {
    Call *call;
    Job *job;
} Filling;

static Flow add_row(void *context, const Text *values, size_t count, Error *error) {
    const Filling *filling = context;
    uint64_t size = filling->job->size;
    for (size_t i = 0; i < count; i++)
        size += values[i].size;
    return flow_if(size <= LARGEST_RESULT ? job_add_row(filling->job, values, error)
                                          : call_fail_too_large(filling->call, LARGEST_RESULT, error));
}

static bool name_job(const Call *call, const char *location_path, Job *job, Error *error) {
    const char *id, *location;
    if (!resource_check_reference(call, "jobReference", error) || !call_text(call, "jobReference.jobId", &id, error) ||
        !call_text(call, location_path, &location, error))
        return false;
    if ((id && (id[strspn(id, ID_CHARACTERS)] || strlen(id) > LONGEST_ID)) ||
        (location && strlen(location) > LONGEST_ID))
        return FAIL(error, ERROR_USAGE, "A job's id or location has up to 1,024 letters, digits, _ and -.");
    job->id = arena_string(&job->arena, id ? id : uuid_new().text);
    job->location = arena_string(&job->arena, location ? location : "US");
    return true;
}

/* `prefix` leads to the query's settings in the body. */
static bool read_query(Call *call, const char *prefix, Job *job, const char **dataset, Error *error) {
    static const char *const UNSUPPORTED[] = {"queryParameters",      "destinationTable", "tableDefinitions",
                                              "connectionProperties", "createSession",    "continuous"};
    Arena *arena = &call->arena;
    for (size_t i = 0; i < COUNT_OF(UNSUPPORTED); i++)
        if (!call_refuse_fields(call, (const char *[]){arena_printf(arena, "%s%s", prefix, UNSUPPORTED[i]), NULL},
                                error))
            return false;
    const char *sql;
    if (!call_required_text(call, arena_printf(arena, "%squery", prefix), &sql, error))
        return false;
    job->sql = arena_string(&job->arena, sql);
    return resource_check_reference(call, arena_printf(arena, "%sdefaultDataset", prefix), error) &&
           call_text(call, arena_printf(arena, "%sdefaultDataset.datasetId", prefix), dataset, error);
}

static bool run_job(Call *call, const char *prefix, bool is_dry_run, Job *job, Error *error) {
    const char *dataset;
    RowSink sink = {.row = add_row, .context = &(Filling){call, job}};
    bool ok = read_query(call, prefix, job, &dataset, error) &&
              call_select(call, job->sql, dataset, &job->columns, is_dry_run ? NULL : &sink, error);
    job->end_time = service_now(call->service);
    return ok && (is_dry_run || job_keep(job, error));
}

static json_t *reference_of(const Job *job) {
    return json_pack("{ss ss ss}", "projectId", job->project, "jobId", job->id, "location", job->location);
}

static json_t *schema_of(const Job *job) {
    return json_pack("{so}", "fields", bigquery_fields(job->columns.fields, job->columns.count, NULL));
}

static json_t *milliseconds(int64_t time) {
    return json_sprintf("%jd", (intmax_t)(time / MICROS_PER_MILLISECOND));
}

static bool reply_job(Call *call, const Job *job, bool is_dry_run) {
    json_t *statistics =
        json_pack("{so so so ss s{ss ss so}}", "creationTime", milliseconds(job->start_time), "startTime",
                  milliseconds(job->start_time), "endTime", milliseconds(job->end_time), "totalBytesProcessed", "0",
                  "query", "statementType", "SELECT", "totalBytesProcessed", "0", "schema", schema_of(job));
    json_t *configuration = json_pack("{ss sb s{ss sb}}", "jobType", "QUERY", "dryRun", is_dry_run, "query", "query",
                                      job->sql, "useLegacySql", false);
    return call_reply(call, json_pack("{ss so so so s{ss} so}", "kind", "bigquery#job", "id",
                                      json_sprintf("%s:%s.%s", job->project, job->location, job->id), "jobReference",
                                      reference_of(job), "configuration", configuration, "status", "state", "DONE",
                                      "statistics", statistics));
}

static bool reply_results(const Job *job, const char *kind, RowPage *page, Error *error) {
    return job_fill_page(job, page, error) &&
           page_end(page, job->rows,
                    json_pack("{ss so sb so ss}", "kind", kind, "jobReference", reference_of(job), "jobComplete", true,
                              "schema", schema_of(job), "totalBytesProcessed", "0"));
}

static bool insert_job(Call *call, Error *error) {
    if (!json_is_object(tree_get(call->body, "configuration.query"))) {
        error_set(error, ERROR_USAGE, "dray runs only jobs that have configuration.query: no load, copy or extract.");
        return ADVISE(error, "Load files with a transfer, or with dray load.");
    }
    bool is_dry_run = tree_is_true(call->body, "configuration.dryRun");
    Job *job = job_new(call);
    bool ok = name_job(call, "jobReference.location", job, error) &&
              run_job(call, "configuration.query.", is_dry_run, job, error) && reply_job(call, job, is_dry_run);
    job_release(job);
    return ok;
}

static bool run_query(Call *call, Error *error) {
    Job *job = job_new(call);
    RowPage page;
    bool ok = page_begin(call, &job->columns, &page, error) && name_job(call, "location", job, error) &&
              run_job(call, "", tree_is_true(call->body, "dryRun"), job, error) &&
              reply_results(job, "bigquery#queryResponse", &page, error);
    job_release(job);
    return ok;
}

static bool get_job(Call *call, Error *error) {
    Job *job;
    bool ok = job_find(call, call->id, &job, error) && reply_job(call, job, false);
    job_release(job);
    return ok;
}

static bool get_results(Call *call, Error *error) {
    Job *job;
    RowPage page;
    bool ok = job_find(call, call->id, &job, error) && page_begin(call, &job->columns, &page, error) &&
              reply_results(job, "bigquery#getQueryResultsResponse", &page, error);
    job_release(job);
    return ok;
}

const Route JOB_ROUTES[] = {
    {"POST", BIGQUERY_PROJECT "/jobs", PERMISSION_JOBS_CREATE, insert_job, "jobs.insert", ""},
    {"GET", BIGQUERY_PROJECT "/jobs/{id}", PERMISSION_JOBS_CREATE, get_job, "jobs.get", "location"},
    {"POST", BIGQUERY_PROJECT "/queries", PERMISSION_JOBS_CREATE, run_query, "jobs.query", ""},
    {"GET", BIGQUERY_PROJECT "/queries/{id}", PERMISSION_JOBS_CREATE, get_results, "jobs.getQueryResults",
     ROW_PARAMETERS " timeoutMs# location"},
    {0},
};
