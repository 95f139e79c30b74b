/* Google's Pub/Sub over REST, or its emulator. Any thread. Where the service has neither, its Pubsub is NULL.
 *
 * The service has one Google identity for all its users. So a project of dray's reaches only the Google project of its
 * own name, and those that the operator opened to all. An emulator has no identity to guard. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/cancel.h"

typedef struct Pubsub Pubsub;

/* Borrowed for the life of the Pubsub. Each may be NULL. */
typedef struct PubsubOptions {
    const char *credentials;      /* a key file; else PUBSUB_EMULATOR_HOST, else GOOGLE_APPLICATION_CREDENTIALS */
    const char *url;              /* in place of Google's */
    const char *allowed_projects; /* separated by commas */
} PubsubOptions;

MUST_CHECK bool pubsub_open(const PubsubOptions *options, Pubsub **pubsub, Error *error);

/* Accepts NULL. */
void pubsub_close(Pubsub *pubsub);

/* A new array of the Google projects that dray's `project` may use, its namesake last. */
json_t *pubsub_projects(const Pubsub *pubsub, const char *project);

/* Whether the name is of a topic's form, and `project` may use it. Accepts a NULL Pubsub. Fails with ERROR_USAGE. */
MUST_CHECK bool pubsub_check_topic(const Pubsub *pubsub, const char *project, const char *topic, Error *error);

/* Fails, with the remedy, on NULL. */
MUST_CHECK bool pubsub_require(const Pubsub *pubsub, Error *error);

/* A call on behalf of one of dray's projects. Borrowed. */
typedef struct PubsubCaller {
    Pubsub *pubsub;
    const char *project;
    const Cancel *cancel;
    Arena *arena;
} PubsubCaller;

/* The message is in Pub/Sub's JSON. An error without `retry` is final. */
MUST_CHECK bool pubsub_publish(const PubsubCaller *caller, const char *topic, json_t *message, Error *error);

MUST_CHECK bool pubsub_create_topic(const PubsubCaller *caller, const char *topic, Error *error);

/* Appends a page of topics to an array. `after` is NULL at first, and *next after the last page. */
MUST_CHECK bool pubsub_list_topics(const PubsubCaller *caller, const char *google_project, const char *after,
                                   json_t *topics, const char **next, Error *error);
