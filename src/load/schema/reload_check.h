/* Finds out whether loading objects again would give the rows that the table has of them. It would not after a user has
 * changed or deleted some, or after a replay under other settings. The run's thread, outside a commit. */
#pragma once

#include "load/run.h"

/* Reads the objects as a repair would, and the whole table, and writes nothing. Passes over the objects whose version
 * has left the store. Sets *different to the URI of one whose rows are not the same, for the caller to free, or NULL.
 */
MUST_CHECK bool reload_check(const LoadRun *run, const FileSelection *files, char **different, Error *error);
