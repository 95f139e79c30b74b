/* A stored number or time has lost its spelling: 1.10 would become the text 1.1. So a column that has values becomes
 * text only if their objects can be loaded again, which reload.h then does. The run's thread, outside a commit. */
#pragma once

#include "load/run.h"

/* Sets *is_possible, and if not, logs why. If so, the objects are now due to be loaded again, unless this is a dry run.
 */
MUST_CHECK bool spelling_prepare(const LoadRun *run, const char *column, bool *is_possible, Error *error);
