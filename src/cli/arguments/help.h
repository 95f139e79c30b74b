/* Help, from the tables of commands, flags and parameters. The main thread. */
#pragma once

#include <stdio.h>

#include "cli/arguments/command.h"

/* The overview when `command` is NULL. */
void help_print(const Command *command, FILE *out);
