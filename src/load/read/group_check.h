/* After a pass, decides in key order, and so whatever the threads did, which members fail and what the others call
 * for. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/schema/evolution.h"

typedef enum Judgement {
    JUDGED_CLEAN,   /* the rows that were given are those to commit */
    JUDGED_AGAIN,   /* the draft has changed, or a member that gave rows is now excluded */
    JUDGED_TAINTED, /* a member that shaped the draft is now excluded: infer again without it */
} Judgement;

/* `allowance` is how many bad records the group may drop. */
MUST_CHECK bool judge_group(Group *group, Draft *draft, uint64_t allowance, Judgement *judgement, Error *error);

/* Adds what the loaded members of a clean group brought. */
void tally_group(LoadRun *run, const Group *group, size_t lane, Tally *tally);

void journal_group_failures(Journal *journal, const Group *group);
