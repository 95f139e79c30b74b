/* --threads and --memory_limit. The main thread, before others start. */
#pragma once

#include "cli/arguments/command.h"

/* Such as 512MB or 2GiB. */
bool limits_parse_size(const char *text, uint64_t *size);

MUST_CHECK bool limits_from_flags(const Invocation *invocation, Error *error);
