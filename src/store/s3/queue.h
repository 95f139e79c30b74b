/* The queue of Amazon SQS to which a bucket sends its events, read with the bucket's credentials. One thread at a time.
 */
#pragma once

#include <jansson.h>

#include "store/store.h"

typedef struct Queue Queue;

/* Whether the URL is that of a queue on AWS itself. */
bool queue_is_on_aws(const char *url);

/* Makes no request. The options and the URL are borrowed. */
MUST_CHECK bool queue_open(const StoreOptions *options, const char *url, Queue **queue, Error *error);

/* Accepts NULL. */
void queue_close(Queue *queue);

/* Appends up to ten messages, each with MessageId, ReceiptHandle and Body, and waits so long for the first. They come
 * again after `hidden_seconds`, unless they are deleted. */
MUST_CHECK bool queue_receive(Queue *queue, int wait_seconds, int hidden_seconds, json_t *messages, Error *error);

MUST_CHECK bool queue_delete(Queue *queue, const json_t *messages, Error *error);
