/* What dray load needs to be one of several processes of a run. The main thread, apart from the log. */
#pragma once

#include <stdio.h>

#include "cli/arguments/command.h"
#include "load/load.h"

/* Makes the whole request from --task. */
MUST_CHECK bool request_from_task(Invocation *invocation, LoadRequest *request, Error *error);

/* Adds --shard and --run_id. */
MUST_CHECK bool request_add_shard(const Invocation *invocation, LoadRequest *request, Error *error);

/* Passes all on to the console, and adds warnings to a file as well. It must stay where it is. */
typedef struct WarningsFile {
    Log log;
    FILE *file;
} WarningsFile;

/* With --warnings_file, makes it the request's log. */
MUST_CHECK bool warnings_file_open(const Invocation *invocation, WarningsFile *warnings, LoadRequest *request,
                                   Error *error);

/* Adds the failure first, if there is one. Accepts one that is zeroed. */
void warnings_file_close(WarningsFile *warnings, const Error *failure);
