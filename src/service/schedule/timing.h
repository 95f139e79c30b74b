/* When one transfer is due: its schedule, between its start and end, unless it is on demand or disabled. Any thread. */
#pragma once

#include "base/clock.h"
#include "service/config/config.h"
#include "service/schedule/schedule.h"

typedef struct Timing {
    Schedule *schedule;
    bool is_on_demand, is_disabled;
    int64_t anchor;
    int64_t start, end; /* the first is inclusive, the second not */
} Timing;

/* Fails with ERROR_USAGE. The caller frees the timing either way. */
MUST_CHECK bool timing_init(Timing *timing, const Config *config, Error *error);
void timing_free(Timing *timing);

/* The first tick later than `after`, or SCHEDULE_NEVER. */
int64_t timing_next(const Timing *timing, int64_t after);

/* The first tick of a transfer that is created now. An interval starts at once. */
int64_t timing_first(const Timing *timing, int64_t now);

/* Gives a transfer that is created now its anchor. */
static inline int64_t timing_anchor(int64_t now) {
    return floor_divide(now, MICROS_PER_MINUTE) * MICROS_PER_MINUTE;
}
