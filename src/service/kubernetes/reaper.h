/* Deletes the Jobs whose runs have ended without deleting them, as when one is cancelled while its replica is dead. It
 * has a thread of its own, which looks once in a lease while this replica leads. */
#pragma once

#include "base/cancel.h"
#include "service/service.h"

/* It must stay where it is. */
typedef struct Reaper {
    Service *service; /* NULL unless it has started */
    Cancel stop;
    pthread_t thread;
} Reaper;

/* Takes one that is zeroed, before any run starts. Does nothing for a service without a cluster. */
MUST_CHECK bool reaper_start(Reaper *reaper, Service *service, Error *error);
void reaper_stop(Reaper *reaper);
