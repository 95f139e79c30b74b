/* Turns the messages of one transfer's queue into runs, a batch at a time. A thread of its own.
 *
 * A run is given keys alone, and asks S3 and the ledger about them as any run would. A batch's messages are deleted
 * once that run has left each of its objects in the ledger; until then SQS brings them again. */
#pragma once

#include "base/cancel.h"
#include "service/service.h"

/* A thread for each transfer that has a queue, while this replica leads. Zeroed has none. The scheduler's thread. */
typedef struct Consumers {
    struct ConsumerThread *first;
} Consumers;

/* Starts and stops threads to fit the transfers as they now are, and waits for none. */
MUST_CHECK bool consumers_tend(Consumers *consumers, Service *service, Database *db, Error *error);

void consumers_stop(Consumers *consumers);
