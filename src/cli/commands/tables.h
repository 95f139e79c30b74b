/* The parts of commands that make, show and remove datasets and tables, all through the API. The main thread. */
#pragma once

#include "cli/arguments/command.h"

/* Whether the command's word is a table's name, by --table or --dataset or else by its form. */
bool names_table(const Invocation *invocation);

MUST_CHECK bool dataset_create(Invocation *invocation, Error *error);
MUST_CHECK bool dataset_show(Invocation *invocation, Error *error);
MUST_CHECK bool table_create(Invocation *invocation, Error *error);

/* What to send DELETE to, for the dataset or table that the command names. */
MUST_CHECK bool removal_target(Invocation *invocation, const char **target, Error *error);
