/* What WRITE_TRUNCATE erases, and when it may not. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/run.h"

Erasure truncation_erasure(const LoadRun *run);

/* Whether the run truncates, and must bring rows for any that it erases. */
bool truncation_needs_rows(const LoadRun *run);

/* For such a run whose objects gave none, outside a commit: if there are rows to erase, sets the group's objects aside.
 */
MUST_CHECK bool truncation_refuse_empty(const LoadRun *run, Group *group, Error *error);
