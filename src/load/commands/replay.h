/* Loads the dropped records that fit after a change of the table or the settings. A record leaves the
 * rejects in the commit that adds its row, so it loads once. The store is not asked. Runs on the caller's thread. */
#pragma once

#include <jansson.h>

#include "load/load.h"

/* Each record is read with the settings of its load, apart from those that the request gives. If the request has a
 * source, only its objects count. Gives a new object: `replayed`, `remaining`, and some of those as `rejects`. */
MUST_CHECK bool replay_run(const LoadRequest *request, size_t most_listed, json_t **report, Error *error);
