/* Empties the outbox. One thread reads and writes it, and each attempt has a thread of its own, so that a server that
 * hangs holds up only what is addressed to it. Started and stopped by one thread. */
#pragma once

#include "service/service.h"

typedef struct Notifier Notifier;

/* `url` is where links lead, and is borrowed for the life of the notifier. */
MUST_CHECK bool notifier_start(Service *service, const char *url, Notifier **notifier, Error *error);

/* Gives the attempts under way a moment to end. The rest wait for the next start. Accepts NULL. */
void notifier_stop(Notifier *notifier);
