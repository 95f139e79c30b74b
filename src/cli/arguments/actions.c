#include "cli/arguments/actions.h"

bool run_action(Invocation *invocation, const Action *actions, Error *error) {
    const char *name = invocation->word_count ? invocation->words[0] : "";
    for (const Action *action = actions; action->name; action++)
        if (strcmp(name, action->name) == 0 && invocation->word_count > action->least_words &&
            invocation->word_count <= action->most_words + 1)
            return action->run(invocation, error);
    return invocation_misused(invocation, error, "That is not a way to use dray %s.", invocation->command->name);
}

bool print_listed(Invocation *invocation, const char *target, const char *name, const ObjectColumn *columns,
                  Error *error) {
    const json_t *reply;
    return client_call(invocation, "GET", target, NULL, &reply, error) &&
           output_objects(invocation->format, json_object_get(reply, name), columns, error);
}
