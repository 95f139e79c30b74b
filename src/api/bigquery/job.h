/* A query that has run, with its rows in a scratch file, and the few of them that this process keeps for paging. One
 * thread fills a job; once it is kept, any may read it. */
#pragma once

#include "api/bigquery/rows.h"

#define LARGEST_RESULT (256 * MIB)

typedef struct Job {
    const char *project, *id, *sql, *location;
    const char *user; /* empty for the home's owner */
    int64_t start_time, end_time;
    Schema columns;
    int64_t rows;
    Arena arena;

    FILE *file;
    uint64_t size;
    Buffer marks; /* the offset of every so many rows */
    Buffer scratch;

    /* Under the lock of the kept jobs. */
    struct Job *older;
    size_t references;
} Job;

/* With one reference, for the call's project and caller. */
Job *job_new(Call *call);

/* Accepts NULL. */
void job_release(Job *job);

/* Takes a row as a RowSink gets it. Fails on one that could not be shown. */
MUST_CHECK bool job_add_row(Job *job, const Text *values, Error *error);

MUST_CHECK bool job_fill_page(const Job *job, RowPage *page, Error *error);

/* Keeps it for a while, at the expense of the oldest. Fails with ERROR_EXISTS if its user has one of that id. */
MUST_CHECK bool job_keep(Job *job, Error *error);

/* A new reference to the caller's job of that id. Fails with ERROR_NOT_FOUND. */
MUST_CHECK bool job_find(const Call *call, const char *id, Job **job, Error *error);
