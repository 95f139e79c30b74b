/* Cron expressions: five fields, or a name such as @daily. Any thread. */
#pragma once

#include "service/schedule/schedule_calendar.h"

/* Whether the text is meant as one, be it right or wrong. */
bool cron_is_meant(Text text);

/* Takes one from the front of the text. The calendar starts as DAILY_CALENDAR. The error's message is a clause. */
MUST_CHECK bool cron_take(Text *text, Calendar *calendar, Error *error);
