/* The settings for reading once more what an earlier run loaded. The run's thread. */
#pragma once

#include "load/run.h"

/* Replaces the run's settings, and the parameters that they borrow, with that run's `stored` ones under those `given`.
 * The table keeps its types. Rows are only added, or merged if that run or a later one has merged into the table. */
MUST_CHECK bool stored_settings_apply(LoadRun *run, const char *run_id, const char *stored, const Params *given,
                                      Params *params, Error *error);
