/* delete_source_files. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/run.h"

/* Whether a member that is loaded gets the mark. */
bool source_is_to_be_deleted(const LoadRun *run, const Group *group, size_t index);

/* Counts the loaded members of a connection that do not, although the run deletes its sources. */
void tally_kept_sources(const LoadRun *run, const Group *group, size_t connection, Tally *tally);

/* Deletes the objects that the selector covers and that a commit has marked, this run's or an earlier one's. */
MUST_CHECK bool delete_marked_sources(LoadRun *run, uint64_t *deleted, Error *error);
