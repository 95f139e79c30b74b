/* The core of the conformance suite, for a user to run on their own warehouse. It works in a dataset of its own, which
 * it removes again. Runs on the caller's thread. */
#pragma once

#include "base/cancel.h"
#include "base/log.h"

typedef struct DestinationCheckRequest {
    const char *destination_url;
    const Cancel *cancel;
    const Log *log;

    /* Called as each step has passed. */
    void (*report)(void *context, const char *step);
    void *context;
} DestinationCheckRequest;

/* Stops at the first step that fails, and names it. */
MUST_CHECK bool check_destination(const DestinationCheckRequest *request, Error *error);
