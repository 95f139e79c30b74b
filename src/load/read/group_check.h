/* After a pass, decides in key order, and so whatever the threads did, which members fail and what the others call
 * for. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/schema/evolution.h"

typedef enum GroupOutcome {
    GROUP_CLEAN,   /* the rows that were given are those to commit */
    GROUP_AGAIN,   /* the evolving schema has changed, or a member that gave rows is now excluded */
    GROUP_TAINTED, /* a member that shaped the evolving schema is now excluded: infer again without it */
} GroupOutcome;

/* `allowance` is how many bad records the group may drop. */
MUST_CHECK bool group_check(Group *group, Evolution *evolution, uint64_t allowance, GroupOutcome *group_outcome,
                            Error *error);

/* Adds what the loaded members of a clean group brought. */
void tally_group(LoadRun *run, const Group *group, size_t connection, Tally *tally);

void stats_group_failures(RunStats *stats, const Group *group);
