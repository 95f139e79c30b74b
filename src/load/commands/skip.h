/* Gives up on objects that are set aside. Runs on the caller's thread. */
#pragma once

#include "load/load.h"

/* Dismisses the objects that the source matches and that failed to load, until they are rewritten. Logs each. */
MUST_CHECK bool skip_failed_objects(const LoadRequest *request, uint64_t *count, Error *error);
