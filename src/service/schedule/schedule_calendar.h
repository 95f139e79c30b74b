/* The readings of a clock at which a schedule fires: some minutes of some days. It knows no zones. Any thread. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define SCHEDULE_NEVER INT64_MAX
#define MINUTES_PER_DAY 1440
#define ALL_MONTHS 0x1ffeu
#define ALL_DATES 0xfffffffeu
#define ALL_WEEKDAYS 0x7fu
#define ALL_WEEKS 0x3eu

/* Each set has a bit for each of its numbers. */
typedef struct Calendar {
    uint32_t months, dates; /* from 1 */
    uint32_t weekdays;      /* Sunday is 0 */
    uint32_t weeks;         /* which of a month's Mondays and so on, from 1 */
    bool is_either_day;     /* a day needs its date or its weekday, and not both */
    bool is_hourly;         /* or oftener, so that it goes on through an hour that the clocks repeat */
    uint64_t minutes[MINUTES_PER_DAY / 64 + 1];
} Calendar;

/* Every day, and as yet no minute of it. */
#define DAILY_CALENDAR                                                                                                 \
    ((Calendar){.months = ALL_MONTHS, .dates = ALL_DATES, .weekdays = ALL_WEEKDAYS, .weeks = ALL_WEEKS})

static inline void calendar_add_minute(Calendar *calendar, int minute_of_day) {
    calendar->minutes[minute_of_day / 64] |= UINT64_C(1) << minute_of_day % 64;
}

/* The first reading from this one on, or SCHEDULE_NEVER. It looks no further than the year 10000. */
int64_t calendar_next(const Calendar *calendar, int64_t from);

/* The number of an English name, whole or in three letters and in any case; or -1. */
int month_from_name(Text name);
int weekday_from_name(Text name);
