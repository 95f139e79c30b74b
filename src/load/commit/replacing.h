/* Publishes a group's commit with what its rows replace: those of objects that have left the store or are being
 * repaired, and those with the same merge keys. The run's thread. */
#pragma once

#include "load/cleanup/remove_deleted.h"
#include "load/commit/commit.h"
#include "load/read/group.h"
#include "load/run.h"

/* As commit_publish. `removals` may be NULL. */
MUST_CHECK bool publish_replacing(const LoadRun *run, Transaction *transaction, const Group *group, bool has_rows,
                                  Removals *removals, Error *error);
