/* Keeps a thread listening for each transfer that has a queue, while this replica leads. The scheduler's thread. */
#pragma once

#include "service/service.h"

/* Zeroed has none. */
typedef struct Consumers {
    struct ConsumerThread *first;
} Consumers;

/* Starts and stops threads to fit the transfers as they now are, and waits for none. */
MUST_CHECK bool consumers_tend(Consumers *consumers, Service *service, Database *db, Error *error);

void consumers_stop(Consumers *consumers);
