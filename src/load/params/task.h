/* A load as text, for a shard in another process. It holds secrets. Nothing in it names a file or a variable to read,
 * since its values come from the service's users. Any thread. */
#pragma once

#include "load/request.h"

const char *task_write(const LoadRequest *request, Arena *arena);

/* Fills in the request's parameters, table, destination, ids and time. Its strings live with the parameters. */
MUST_CHECK bool task_read(const char *text, Params *params, LoadRequest *request, Error *error);
