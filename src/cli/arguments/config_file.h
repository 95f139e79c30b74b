/* The configuration file: lines of `name = value`, for the flags of dray serve and the home. The main thread, before
 * others start. */
#pragma once

#include "cli/arguments/command.h"
#include "service/service.h"

/* Sets the flags that the command line has left unset. Every command gets them, and most have no use for them. */
MUST_CHECK bool config_file_apply(Invocation *invocation, Error *error);

/* The usual options, with the home, the database and the key that the invocation names. */
MUST_CHECK bool find_service_state(Invocation *invocation, ServiceOptions *options, Error *error);
