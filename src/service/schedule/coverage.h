/* Which periods of a dated path a run covers besides its own, and what became of each. A period is one expansion of
 * data_path, and is stored with a run time that gives it. Called on the connection's thread.
 *
 *   open       its own run has succeeded, and objects may still land in it
 *   checked    a run of a later period has gone over it since; it is deleted once two later periods are stored
 *   reopened   its rows were undone or erased; it is open once a run begins, so one under way cannot check it
 *   cancelled  its run was cancelled or deleted before its end
 *   failed     the last run that covered it failed there; the transfer fails for as long as any period does
 *
 * A run for the present period, whether scheduled or manual, covers every earlier one that is not checked, and the
 * latest in any case. A run for events covers only the latest, and any other run none. */
#pragma once

#include "service/config/config.h"

/* Stored. */
#define PERIOD_OPEN "open"
#define PERIOD_CHECKED "checked"
#define PERIOD_REOPENED "reopened"
#define PERIOD_CANCELLED "cancelled"
#define PERIOD_FAILED "failed"

/* For SQL: those in which rows are known to be missing. */
#define MISSING_PERIOD_STATES "('" PERIOD_FAILED "', '" PERIOD_CANCELLED "', '" PERIOD_REOPENED "')"

/* The field of a transfer, and of a notification. */
#define FAILING_PERIODS "failingPeriods"

typedef enum PeriodOutcome {
    OUTCOME_UNKNOWN, /* the run did not get to it, or looked at some objects alone */
    OUTCOME_LOADED,
    OUTCOME_SUPERSEDED, /* a later period has replaced the table that they share */
    OUTCOME_FAILED,
} PeriodOutcome;

typedef struct Period {
    int64_t run_time;
    bool is_unfinished; /* it failed or was cancelled */
    PeriodOutcome outcome;
    const char *failure; /* of one that failed: the same text for as long as the cause is the same */
} Period;

/* Zeroed is ready. Its owner frees the arena. */
typedef struct Coverage {
    Period own;
    Period *earlier; /* the latest first, without those that the run's own lookback covers */
    size_t earlier_count;
    Arena arena;
} Coverage;

/* Fills in `earlier` for a run that begins. It makes its own transaction. */
MUST_CHECK bool coverage_find(Database *db, const Config *config, const char *run_id, Coverage *coverage, Error *error);

/* Stores the outcomes of a run that ends, within a transaction. An own period without one was cancelled. */
MUST_CHECK bool coverage_record(Database *db, const Config *config, const char *run_id, const Coverage *coverage,
                                int64_t now, Error *error);

/* Follows an edit of the transfer, within its transaction. */
MUST_CHECK bool coverage_revise(Database *db, const Config *before, const Config *after, Error *error);

/* Has the next run cover the periods that these run times lie in. It makes its own transaction. */
MUST_CHECK bool coverage_reopen(Database *db, const Config *config, const int64_t *run_times, size_t count, int64_t now,
                                Error *error);

/* Gives up on the period that a run time lies in. Fails with ERROR_NOT_FOUND unless it is stored. */
MUST_CHECK bool coverage_dismiss(Database *db, const Config *config, int64_t run_time, Error *error);

/* Gives a new array of the earliest that fail, as the API shows them, or NULL if none does. */
MUST_CHECK bool coverage_list_failing(Database *db, const char *config_id, json_t **periods, Error *error);
