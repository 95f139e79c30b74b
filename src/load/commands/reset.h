/* What a user does between runs: look at objects, dismiss failed ones, start a table afresh. Each takes the request
 * that a load would, and runs on the caller's thread. */
#pragma once

#include "load/load.h"
#include "load/plan/ledger_diff.h"
#include "store/store.h"

/* Borrowed for the call. Without a table, only `root` and `object` are set. */
typedef struct ObjectStatus {
    const char *root; /* what goes before the key to make its URI */
    const Object *object;
    ObjectState state;
    const uint64_t *rows; /* NULL unless it is loaded */
    const char *reason;   /* NULL unless it failed */
} ObjectStatus;

typedef struct StatusSink {
    bool (*visit)(void *context, const ObjectStatus *status, Error *error);
    void *context;
} StatusSink;

/* Visits the objects that the source matches, in key order. The request need not name a table. */
MUST_CHECK bool list_objects(const LoadRequest *request, const StatusSink *sink, Error *error);

/* Dismisses the objects that the source matches and that failed to load, until they are rewritten. Logs each. */
MUST_CHECK bool skip_failed_objects(const LoadRequest *request, uint64_t *count, Error *error);

/* Makes a report count all that the request's run_id has committed, in earlier attempts too. */
MUST_CHECK bool load_recount(const LoadRequest *request, LoadReport *report, Error *error);

/* What a reset would do. */
typedef struct ResetPlan {
    const char *table;
    uint64_t rows;
    uint64_t deleted_sources; /* objects whose rows cannot be loaded again */
    uint64_t adopted_rows;
    enum { RESET_DROPS, RESET_EMPTIES, RESET_FORGETS } action;
} ResetPlan;

/* Fails with ERROR_TABLE if the reset would erase rows whose objects dray has deleted, or never saw. */
MUST_CHECK bool reset_check_sources(const ResetPlan *plan, Error *error);

/* Makes the next run load every object again. `confirm` sees the plan first, and may refuse it with an error. */
MUST_CHECK bool reset_table(const LoadRequest *request,
                            bool (*confirm)(void *context, const ResetPlan *plan, Error *error), void *context,
                            Error *error);
