/* Decides from the listing and the ledger what a run loads, and hands it out in groups. The run's thread. */
#pragma once

#include "load/group.h"
#include "load/mirror.h"
#include "load/run.h"

/* A zeroed Plan is ready for plan_make. */
typedef struct Plan {
    Sorter *pending;
    uint64_t files, bytes;
    uint64_t taken; /* of those files, how many have been handed out */
    uint64_t already_loaded, skipped;
    uint64_t reloadable; /* the objects in the table that the store still holds */
    Removals removals;
} Plan;

/* Reads the table's state, refuses a table that must not be loaded into, and replaces the plan. Failures that stand
 * from earlier runs go to the journal. */
MUST_CHECK bool plan_make(Plan *plan, Run *run, Error *error);
void plan_free(Plan *plan);

/* Fails unless dray can check values against the table's columns, and give it those of lineage. */
MUST_CHECK bool plan_check_columns(const Run *run, Error *error);

/* Hands the files out again from the first. */
MUST_CHECK bool plan_rewind(Plan *plan, Error *error);

/* Fills an empty group with the next files, and reserves their ids. */
MUST_CHECK bool plan_next_group(Plan *plan, Run *run, Group *group, Error *error);

static inline bool plan_is_exhausted(const Plan *plan) {
    return plan->taken == plan->files;
}
