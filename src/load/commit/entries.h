/* Stages a checked group's entries for the ledger. The run's thread, inside a commit. */
#pragma once

#include "load/commit/commit.h"
#include "load/read/group.h"
#include "load/run.h"

/* Of the members in the transaction's connection. With `failures_only`, those that could have been loaded get no entry.
 */
MUST_CHECK bool stage_files(const LoadRun *run, const Transaction *transaction, const Group *group, bool failures_only,
                            Error *error);

/* Those of the members that are loaded. */
MUST_CHECK bool stage_rejects(const LoadRun *run, const Transaction *transaction, const Group *group, Sorter *rejects,
                              Error *error);
