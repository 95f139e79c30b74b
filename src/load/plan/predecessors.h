/* What the earlier tables of a dated name mean for the next one. The run's thread. */
#pragma once

#include "load/run.h"

/* Keeps the first run from loading again what another loader has put into them. Fails with ERROR_TABLE if there is such
 * a table, the path is not dated, and the ledger knows no object by that name. */
MUST_CHECK bool check_predecessors(const LoadRun *run, Error *error);

/* Holds the first load of a new table against the latest of them: its columns show which row is a header, and its
 * settings whether one has been forgotten. */
MUST_CHECK bool predecessor_follow(LoadRun *run, Error *error);
