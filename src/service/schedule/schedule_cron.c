#include "service/schedule/schedule_cron.h"

#include "data/moment.h"
#include "service/schedule/schedule_words.h"

#define EXAMPLE "*/15 8-18 * * mon-fri"
#define LATE_SUNDAY 7

typedef enum CronField { MINUTE, HOUR, DATE, MONTH, WEEKDAY, FIELD_COUNT } CronField;

static const struct {
    int least, most;
    int (*from_name)(Text name);
    const char *wanted;
} FIELDS[] = {
    [MINUTE] = {0, 59, NULL, "minutes from 0 to 59"},
    [HOUR] = {0, 23, NULL, "hours from 0 to 23"},
    [DATE] = {1, 31, NULL, "dates from 1 to 31"},
    [MONTH] = {1, 12, month_from_name, "months from 1 to 12 or jan to dec"},
    [WEEKDAY] = {0, LATE_SUNDAY, weekday_from_name, "weekdays from 0 to 7 or sun to sat"},
};

static const char *const NAMED[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

/* Of DTS's forms only a list of dates, as in "1, 15 of month", has two fields that begin with digits. */
bool cron_is_meant(Text text) {
    Text first = take_field(&text), second = take_field(&text);
    if (text_starts_with(first, "@") || text_starts_with(first, "*") || text_starts_with(second, "*"))
        return true;
    return first.size && is_digit(first.data[0]) && !text_ends_with(first, ",") && second.size &&
           is_digit(second.data[0]);
}

static bool take_value(Text *text, CronField field, int *value) {
    *value = take_number(text);
    if (*value < 0 && FIELDS[field].from_name)
        *value = FIELDS[field].from_name(take_while(text, is_letter));
    return *value >= FIELDS[field].least && *value <= FIELDS[field].most;
}

/* A single value before a step stands for the range from it to the end. */
static bool take_range(Text *text, CronField field, int *first, int *last) {
    *first = FIELDS[field].least;
    *last = FIELDS[field].most;
    if (moment_take_char(text, '*'))
        return true;
    if (!take_value(text, field, first))
        return false;
    if (!moment_take_char(text, '-')) {
        *last = text_starts_with(*text, "/") ? *last : *first;
        return true;
    }
    if (!take_value(text, field, last))
        return false;
    if (field == WEEKDAY && *last == 0 && *first > 0)
        *last = LATE_SUNDAY;
    return true;
}

static bool read_field(Text text, CronField field, uint64_t *set, Error *error) {
    Text rest = text;
    do {
        int first, last;
        if (!take_range(&rest, field, &first, &last))
            return fail_expected(text, FIELDS[field].wanted, EXAMPLE, error);
        if (first > last)
            return fail_expected(text, "a range that ascends", "0 22-23,0-4 * * *", error);
        /* A longer step would not mean what it seems to, since each hour or day starts the count anew. */
        int step = moment_take_char(&rest, '/') ? take_number(&rest) : 1;
        if (step < 1 || step > FIELDS[field].most + 1)
            return fail_expected(text, "a step from 1 to the length of its field", EXAMPLE "\" or \"every 90 minutes",
                                 error);
        for (unsigned value = (unsigned)first; value <= (unsigned)last; value += (unsigned)step)
            *set |= UINT64_C(1) << value;
    } while (moment_take_char(&rest, ','));
    return !rest.size || fail_expected(text, FIELDS[field].wanted, EXAMPLE, error);
}

static void fill_calendar(Calendar *calendar, const uint64_t *sets) {
    for (int minute = 0; minute < MINUTES_PER_DAY; minute++)
        if (sets[HOUR] >> minute / 60 & sets[MINUTE] >> minute % 60 & 1)
            calendar_add_minute(calendar, minute);
    calendar->is_hourly = sets[HOUR] & sets[HOUR] >> 1;
    calendar->dates = (uint32_t)sets[DATE];
    calendar->months = (uint32_t)sets[MONTH];
    calendar->weekdays = (sets[WEEKDAY] | sets[WEEKDAY] >> LATE_SUNDAY) & ALL_WEEKDAYS;
}

static bool take_fields(Text *text, Calendar *calendar, Error *error) {
    Text fields[FIELD_COUNT];
    uint64_t sets[FIELD_COUNT] = {0};
    for (CronField field = 0; field < FIELD_COUNT; field++)
        if (!read_field(fields[field] = take_field(text), field, &sets[field], error))
            return false;
    Text sixth = text_trim(*text);
    if (sixth.size && (is_digit(sixth.data[0]) || sixth.data[0] == '*')) {
        error_set(error, ERROR_USAGE, "cron has five fields: minute, hour, date, month and weekday.");
        return ADVISE(error, "Leave out seconds and years, as in \"" EXAMPLE "\".");
    }
    fill_calendar(calendar, sets);
    /* As in Vixie's cron, a field that begins with a star counts as unrestricted, even with a step. */
    calendar->is_either_day = !text_starts_with(fields[DATE], "*") && !text_starts_with(fields[WEEKDAY], "*");
    return true;
}

bool cron_take(Text *text, Calendar *calendar, Error *error) {
    if (!text_starts_with(text_trim(*text), "@"))
        return take_fields(text, calendar, error);
    Text name = take_field(text);
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        Text fields = text_of(NAMED[i][1]);
        if (text_is_word(name, NAMED[i][0]))
            return take_fields(&fields, calendar, error);
    }
    return fail_expected(name, "@hourly, @daily, @weekly, @monthly or @yearly", "@daily", error);
}
