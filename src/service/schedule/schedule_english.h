/* DTS's grammar of schedules, such as "every 6 hours" and "1st,3rd monday of month 15:30". Any thread. */
#pragma once

#include "service/schedule/schedule_calendar.h"

/* Takes a schedule from the front of the text. A plain interval sets *interval, and any other form the calendar, which
 * starts as DAILY_CALENDAR. The error's message is a clause. */
MUST_CHECK bool english_take(Text *text, Calendar *calendar, int64_t *interval, Error *error);
