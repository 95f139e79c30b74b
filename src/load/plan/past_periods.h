/* The run times under which objects were loaded, so that those whose rows have gone can load again. One run has several
 * if it covered earlier periods of a dated path. Runs on the caller's thread. */
#pragma once

#include "dest/ledger/ledger.h"
#include "load/run.h"

/* Zeroed is ready. */
typedef struct PastPeriods {
    int64_t *run_times; /* distinct, the earliest first */
    size_t count, capacity;
    uint64_t unplaced; /* objects that have none: they were adopted, or the transfer's path no longer leads to them */
    bool is_dated;     /* some were loaded from a dated path */
} PastPeriods;

/* `transfer` may be NULL. The caller frees the periods either way. */
MUST_CHECK bool past_periods_find(PastPeriods *periods, Destination *destination, const FileSelection *files,
                                  const LoadRequest *transfer, Error *error);

/* If the run's table has been reset or dropped, gives the periods that it held to the request's `erased_periods`. It
 * comes before the first commit, after which the table no longer shows that. */
MUST_CHECK bool past_periods_reopen_erased(const LoadRun *run, Error *error);

void past_periods_add(PastPeriods *periods, const PastPeriods *more);
void past_periods_free(PastPeriods *periods);
