#include "service/schedule/schedule_calendar.h"

#include <strings.h>

#include "base/clock.h"

/* East of Greenwich, the last hours of 9999 are read as the next year's. */
#define LAST_YEAR 10000

/* The first of the calendar's minutes from this one on, or -1. */
static int next_minute(const Calendar *calendar, int from) {
    uint64_t wanted = UINT64_MAX << from % 64;
    for (int word = from / 64; word < (int)COUNT_OF(calendar->minutes); word++, wanted = UINT64_MAX)
        if (calendar->minutes[word] & wanted)
            return word * 64 + __builtin_ctzll(calendar->minutes[word] & wanted);
    return -1;
}

/* The set of one month's dates on which the calendar fires. */
static uint64_t dates_in(const Calendar *calendar, int year, int month) {
    if (!(calendar->months >> month & 1))
        return 0;
    int first_weekday = (date_from_civil(year, month, 1) % 7 + 11) % 7; /* day 0 was a Thursday */
    uint64_t first_week = ((calendar->weekdays | calendar->weekdays << 7) >> first_weekday & ALL_WEEKDAYS) << 1;
    uint64_t by_weekday = 0;
    for (int week = 1; week <= 5; week++)
        if (calendar->weeks >> week & 1)
            by_weekday |= first_week << 7 * (week - 1);
    uint64_t dates = calendar->is_either_day ? calendar->dates | by_weekday : calendar->dates & by_weekday;
    return dates & ((UINT64_C(2) << days_in_month(year, month)) - 1);
}

static int64_t next_date(const Calendar *calendar, int64_t from) {
    for (Civil civil = civil_from_date(from); civil.year <= LAST_YEAR; civil.day = 1) {
        uint64_t dates = dates_in(calendar, civil.year, civil.month) & UINT64_MAX << civil.day;
        if (dates)
            return date_from_civil(civil.year, civil.month, __builtin_ctzll(dates));
        civil.year += civil.month == 12;
        civil.month = civil.month % 12 + 1;
    }
    return SCHEDULE_NEVER;
}

int64_t calendar_next(const Calendar *calendar, int64_t from) {
    int64_t minutes = floor_divide(from - 1, MICROS_PER_MINUTE) + 1;
    int64_t today = floor_divide(minutes, MINUTES_PER_DAY);
    int later_today = next_minute(calendar, (int)(minutes - today * MINUTES_PER_DAY));
    int64_t date = next_date(calendar, today + (later_today < 0));
    if (date == SCHEDULE_NEVER)
        return SCHEDULE_NEVER;
    return date * MICROS_PER_DAY + (date == today ? later_today : next_minute(calendar, 0)) * MICROS_PER_MINUTE;
}

static int find_name(Text name, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (names[i] && (text_is_word(name, names[i]) || (name.size == 3 && strncasecmp(name.data, names[i], 3) == 0)))
            return i;
    return -1;
}

int month_from_name(Text name) {
    static const char *const NAMES[] = {NULL,   "january", "february",  "march",   "april",    "may",     "june",
                                        "july", "august",  "september", "october", "november", "december"};
    return find_name(name, NAMES, COUNT_OF(NAMES));
}

int weekday_from_name(Text name) {
    static const char *const NAMES[] = {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
    return find_name(name, NAMES, COUNT_OF(NAMES));
}
