/* One attempt at one run, on a thread of its own. The scheduler's thread makes every call here. */
#pragma once

#include "service/run/claim.h"

typedef struct Worker Worker;

/* Takes the claim's config. It wakes the service when it is done. */
Worker *worker_start(Service *service, Claim *claim);

bool worker_has_claim(const Worker *worker, const char *claim);

/* Stores its progress, and stops it if it has been cancelled, deleted or taken over, or has stalled. */
MUST_CHECK bool worker_watch(Worker *worker, Database *db, Error *error);

/* Asks it to stop, so that its run goes on after a restart. */
void worker_interrupt(Worker *worker);

bool worker_is_done(const Worker *worker);

/* Stores the outcome of one that is done, unless its run has been taken over. After a failure it may be called again.
 */
MUST_CHECK bool worker_conclude(Worker *worker, Database *db, Error *error);

/* Waits for its thread. */
void worker_free(Worker *worker);
