/* Makes one commit out of a plan: an optimistic pass and, if that must restart, a validation pass and another pass. The
 * run's thread. */
#pragma once

#include "load/plan/plan.h"

typedef enum Step {
    STEP_DONE,      /* go on with the plan */
    STEP_REPLAN,    /* the table was emptied, to be loaded again with wider types */
    STEP_HELD_BACK, /* the run loads all or nothing, and an object failed */
} Step;

/* Commits the plan's next group or, if the run is one commit, all of them. What fails goes to the statistics. */
MUST_CHECK bool commit_next(LoadRun *run, Plan *plan, Step *step, Error *error);
