/* Turns the messages of one transfer's queue into runs, a batch at a time. A thread of its own.
 *
 * A run is given keys alone, and asks S3 and the ledger about them as any run would. A batch's messages are deleted
 * once that run has left each of its objects in the ledger; until then SQS brings them again. */
#pragma once

#include "base/cancel.h"
#include "service/service.h"

#define LONGEST_BATCH_SECONDS 3600

/* Outlasts every failure, until it is cancelled. */
void consumer_run(Service *service, const char *config_id, const Cancel *cancel);
