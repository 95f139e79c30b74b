/* Keeps a thread listening for each transfer that has a queue, while this replica leads. The scheduler's thread. */
#pragma once

#include "service/service.h"

/* Zeroed has none. */
typedef struct Listeners {
    struct ListenerThread *first;
} Listeners;

/* Starts and stops threads to fit the transfers as they now are, and waits for none. */
MUST_CHECK bool listeners_tend(Listeners *listeners, Service *service, Database *db, Error *error);

void listeners_stop(Listeners *listeners);
