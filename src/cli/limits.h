/* --threads and --memory_limit. The main thread, before others start. */
#pragma once

#include "cli/command.h"

MUST_CHECK bool limits_from_flags(const Invocation *invocation, Error *error);
