/* Asks work to stop. Any thread, or a signal handler, may ask; whatever waits looks at least ten times a second. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/heartbeat.h"

typedef struct Cancel {
    atomic_bool requested;
    int64_t deadline; /* by clock_steady, from which it counts as requested; 0 for none. Set before it is shared. */
    const atomic_bool *also; /* another reason to stop, or NULL. Likewise. */
    Heartbeat *heartbeat;    /* where the work shows that it has not stalled, or NULL. Likewise. */
} Cancel;

/* Accepts NULL. */
static inline Heartbeat *cancel_heartbeat(const Cancel *cancel) {
    return cancel ? cancel->heartbeat : NULL;
}

static inline void cancel_request(Cancel *cancel) {
    atomic_store(&cancel->requested, true);
}

/* A NULL Cancel is never requested. */
static inline bool cancel_requested(const Cancel *cancel) {
    return cancel && (atomic_load(&cancel->requested) || (cancel->also && atomic_load(cancel->also)) ||
                      (cancel->deadline && clock_steady() >= cancel->deadline));
}

/* Fails with ERROR_CANCELLED once requested. */
MUST_CHECK bool cancel_check(const Cancel *cancel, Error *error);

/* Sleeps, and fails as soon as it is requested. */
MUST_CHECK bool cancel_sleep(const Cancel *cancel, int64_t micros, Error *error);
