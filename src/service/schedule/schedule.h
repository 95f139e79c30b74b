/* When a transfer runs: DTS's grammar, or a cron expression, either in any time zone. Many threads may read one. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "service/schedule/schedule_calendar.h"

#define DEFAULT_SCHEDULE "every 24 hours"

typedef struct Schedule Schedule;

/* Fails with ERROR_USAGE, also on a schedule that can never fire. */
MUST_CHECK bool schedule_parse(const char *text, Schedule **schedule, Error *error);

/* Accepts NULL. */
void schedule_free(Schedule *schedule);

/* Whether it is a plain `every N UNIT`, which names no time of day. */
bool schedule_is_interval(const Schedule *schedule);

/* The first time later than `after`, or SCHEDULE_NEVER past the year 9999. A plain interval fires at `anchor` and at
 * every whole number of intervals before and after it. Other schedules ignore the anchor. */
int64_t schedule_next(const Schedule *schedule, int64_t anchor, int64_t after);
