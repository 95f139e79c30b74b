/* Commands whose first word says what to do, as in dray token create. The main thread. */
#pragma once

#include "cli/client.h"
#include "cli/output/output.h"

/* Lists of them end with a NULL name. */
typedef struct Action {
    const char *name;
    size_t least_words, most_words; /* after the first */
    bool (*run)(Invocation *invocation, Error *error);
} Action;

MUST_CHECK bool run_action(Invocation *invocation, const Action *actions, Error *error);

/* Prints the array `name` of what a GET replies. */
MUST_CHECK bool print_listed(Invocation *invocation, const char *target, const char *name, const ObjectColumn *columns,
                             Error *error);
