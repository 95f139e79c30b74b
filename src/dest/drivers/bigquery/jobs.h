/* BigQuery's jobs. Each has an id of dray's choosing, so that a request which is sent twice starts one job. */
#pragma once

#include "dest/drivers/bigquery/rest.h"

/* Zeroed is ready for job_prepare. Its owner calls job_free. */
typedef struct Job {
    const char *id;
    json_t *request;
    json_t *resource; /* as BigQuery last gave it, or NULL */
    json_t *page;     /* the first of a query's result, if that came while waiting */
    bool is_sent;     /* BigQuery may have it */
    bool has_failed;  /* for certain */
    Arena arena;
} Job;

/* Forgets the earlier try. The configuration is borrowed. */
void job_prepare(const BigQuery *bq, Job *job, const char *stem, int tries, json_t *configuration);
void job_free(Job *job);

/* Waits for its end, and fails if it did. A job that is no longer waited for is asked to stop. */
MUST_CHECK bool job_await(BigQuery *bq, Job *job, Error *error);

/* Starts a query job, and awaits it. */
MUST_CHECK bool job_run(BigQuery *bq, Job *job, Error *error);

/* The path of a query's result. */
const char *job_results_path(const BigQuery *bq, Job *job);

/* A new configuration of a query job. */
json_t *job_query_configuration(const char *sql);

CommitOutcome bq_transact(Staged *staged, const GuardedScript *script, Error *error);
