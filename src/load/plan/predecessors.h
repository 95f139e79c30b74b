/* Keeps the first run under a dated table name from loading again what another loader has put into the earlier tables
 * of that name. The run's thread. */
#pragma once

#include "load/run.h"

/* Fails with ERROR_TABLE if there is such a table, the path is not dated, and the ledger knows no object by that name.
 */
MUST_CHECK bool check_predecessors(const LoadRun *run, Error *error);
