/* schedule_english.c and schedule_cron.c read a text into a calendar; this file puts the calendar in its zone. */
#include "service/schedule/schedule.h"

#include "base/memory.h"
#include "data/moment.h"
#include "data/time_zone.h"
#include "service/schedule/schedule_cron.h"
#include "service/schedule/schedule_english.h"
#include "service/schedule/schedule_words.h"

#define LONGEST_QUOTE 200
#define ZONE_EXAMPLE "every day 03:00 Europe/Berlin"

/* A day into the year 1, so that no zone reads it as the year before. */
#define EARLIEST (date_from_civil(1, 1, 2) * MICROS_PER_DAY)

struct Schedule {
    int64_t interval; /* 0 unless it is a plain one, which has no use for the rest */
    Calendar calendar;
    TimeZone *zone;
};

static bool load_zone(Schedule *schedule, Text name, Error *error) {
    char *copy = text_copy(name);
    bool ok = time_zone_load(copy, &schedule->zone, error);
    free(copy);
    return ok || fail_expected(name, "a time zone such as Europe/Berlin or +05:30", ZONE_EXAMPLE, error);
}

static bool take_leading_zone(Schedule *schedule, Text *text, Error *error) {
    if (!moment_take_word(text, "CRON_TZ=") && !moment_take_word(text, "TZ="))
        return true;
    return load_zone(schedule, take_field(text), error);
}

static bool read_trailing_zone(Schedule *schedule, Text rest, Error *error) {
    Text name = take_field(&rest);
    if (!name.size)
        return schedule->zone || load_zone(schedule, text_of("UTC"), error);
    if (schedule->zone)
        return fail_expected(name, "to end, having named its time zone,", "CRON_TZ=Europe/Berlin 0 3 * * *", error);
    if (rest.size)
        return fail_expected(name, "to end, or one word for a time zone,", ZONE_EXAMPLE, error);
    return load_zone(schedule, name, error);
}

static bool check_fires(const Schedule *schedule, Error *error) {
    if (schedule->interval || calendar_next(&schedule->calendar, 0) != SCHEDULE_NEVER)
        return true;
    error_set(error, ERROR_USAGE, "it would never fire, since none of its months has such a date.");
    return ADVISE(error, "Write it like \"28 of feb 00:00\".");
}

static bool read_schedule(Schedule *schedule, Text text, Error *error) {
    return take_leading_zone(schedule, &text, error) &&
           (cron_is_meant(text) ? cron_take(&text, &schedule->calendar, error)
                                : english_take(&text, &schedule->calendar, &schedule->interval, error)) &&
           read_trailing_zone(schedule, text, error) && check_fires(schedule, error);
}

bool schedule_parse(const char *text, Schedule **schedule, Error *error) {
    Schedule *parsed = NEW(Schedule);
    parsed->calendar = DAILY_CALENDAR;
    if (!read_schedule(parsed, text_trim(text_of(text)), error)) {
        schedule_free(parsed);
        Text quote = text_truncate(text_of(text), LONGEST_QUOTE);
        return LOCATE(error, "\"%.*s\" is not a schedule: ", (int)quote.size, quote.data);
    }
    *schedule = parsed;
    return true;
}

void schedule_free(Schedule *schedule) {
    if (schedule)
        time_zone_free(schedule->zone);
    free(schedule);
}

bool schedule_is_interval(const Schedule *schedule) {
    return schedule->interval > 0;
}

/* Remainders are taken first, since the anchor may be any number. */
static int64_t next_of_interval(int64_t interval, int64_t anchor, int64_t from) {
    int64_t wait = (anchor % interval - from % interval) % interval;
    return from + (wait < 0 ? wait + interval : wait);
}

/* The first reading of the clocks that may still fire, at a time within the span. */
static int64_t first_reading(const Calendar *calendar, const ZoneSpan *span, int64_t time) {
    int64_t reading = time + span->offset;
    if (span->offset > span->offset_before && time == span->start)
        return time + span->offset_before; /* what the clocks skip is due at the jump */
    if (span->offset < span->offset_before && !calendar->is_hourly)
        return MAX(reading, span->start + span->offset_before); /* what they repeat has fired already */
    return reading;
}

static int64_t next_of_calendar(const Schedule *schedule, int64_t from) {
    for (;;) {
        ZoneSpan span = time_zone_span(schedule->zone, from);
        int64_t reading = calendar_next(&schedule->calendar, first_reading(&schedule->calendar, &span, from));
        if (reading == SCHEDULE_NEVER)
            return SCHEDULE_NEVER;
        if (reading - span.offset < span.end)
            return MAX(reading - span.offset, from);
        from = span.end;
    }
}

int64_t schedule_next(const Schedule *schedule, int64_t anchor, int64_t after) {
    after = MAX(after, EARLIEST);
    if (!time_is_in_range(after))
        return SCHEDULE_NEVER;
    int64_t next = schedule->interval ? next_of_interval(schedule->interval, anchor, after + 1)
                                      : next_of_calendar(schedule, after + 1);
    return time_is_in_range(next) ? next : SCHEDULE_NEVER;
}
