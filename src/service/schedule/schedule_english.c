/*   every N UNIT [synchronized | from TIME to TIME]
 *   (every | ORDINALS) (day | WEEKDAYS) [of MONTHS] [TIME]
 *   DATES of MONTHS [TIME]
 */
#include "service/schedule/schedule_english.h"

#include "data/moment.h"
#include "service/schedule/schedule_words.h"

#define QUARTER_STARTS (1u << 1 | 1u << 4 | 1u << 7 | 1u << 10)
#define WINDOW_EXAMPLE "every 2 hours from 10:00 to 14:00"

/* What a list may hold. `take` gives an item's number, or -1. */
typedef struct ListKind {
    int (*take)(Text *text);
    int least, most;
    const char *wanted, *example;
} ListKind;

static bool take_keyword(Text *text, const char *keyword) {
    Text rest = *text;
    if (!text_is_word(take_while(&rest, is_letter), keyword))
        return false;
    *text = rest;
    return true;
}

static bool begins_with_digit(Text text) {
    return take_number(&text) >= 0;
}

static int take_ordinal(Text *text) {
    static const char *const WORDS[] = {"first", "second", "third", "fourth", "fifth"};
    static const char *const SUFFIXES[] = {"th", "st", "nd", "rd"};
    for (int i = 0; i < (int)COUNT_OF(WORDS); i++)
        if (take_keyword(text, WORDS[i]))
            return i + 1;
    int number = take_number(text);
    if (number < 0)
        return -1;
    return moment_take_word(text, SUFFIXES[number % 10 <= 3 && number / 10 != 1 ? number % 10 : 0]) ? number : -1;
}

static bool begins_with_ordinal(Text text) {
    return take_ordinal(&text) >= 0;
}

static int take_weekday(Text *text) {
    return weekday_from_name(take_while(text, is_letter));
}

static int take_month(Text *text) {
    return month_from_name(take_while(text, is_letter));
}

static const ListKind ORDINALS = {take_ordinal, 1, 31, "an ordinal from 1st to 31st", "1st,3rd monday of month 15:30"};
static const ListKind DATES = {take_number, 1, 31, "a date from 1 to 31", "1,15 of month 09:00"};
static const ListKind WEEKDAYS = {take_weekday, 0, 6, "a weekday", "every mon,fri 09:00"};
static const ListKind MONTHS = {take_month, 1, 12, "\"month\", \"quarter\" or names of months", "1 of jan,jul 09:00"};
static const ListKind QUARTER_MONTHS = {take_ordinal, 1, 3, "1st, 2nd or 3rd", "1 of 2nd month of quarter 06:00"};

static bool take_list(Text *text, const ListKind *kind, uint32_t *set, Error *error) {
    *set = 0;
    do {
        Text start = *text;
        int number = kind->take(text);
        if (number < kind->least || number > kind->most)
            return fail_expected(start, kind->wanted, kind->example, error);
        *set |= 1u << number;
        *text = text_trim(*text);
    } while (moment_take_char(text, ','));
    return true;
}

static bool take_time(Text *text, const char *example, int *minute_of_day, Error *error) {
    Text start = *text = text_trim(*text);
    int hour, minute;
    if (!moment_take_digits(text, 2, &hour) || !moment_take_char(text, ':') ||
        moment_take_digits(text, 2, &minute) != 2 || hour > 23 || minute > 59 ||
        (text->size && !is_blank(text->data[0])))
        return fail_expected(start, "a time from 00:00 to 23:59", example, error);
    *minute_of_day = hour * 60 + minute;
    return true;
}

static bool take_period(Text *text, int64_t *minutes, Error *error) {
    Text start = *text;
    int64_t count = take_number(text);
    if (count < 1 || count == HUGE_NUMBER || text_starts_with(*text, "."))
        return fail_expected(start, "a whole number from 1 to 999,999,999", "every 90 minutes", error);
    if (take_keyword(text, "hours") || take_keyword(text, "hour"))
        *minutes = count * 60;
    else if (take_keyword(text, "minutes") || take_keyword(text, "minute") || take_keyword(text, "mins") ||
             take_keyword(text, "min"))
        *minutes = count;
    else
        return fail_expected(*text, "hours or minutes", "every 48 hours", error);
    return true;
}

static bool take_window(Text *text, int *first, int *last, Error *error) {
    if (!take_time(text, WINDOW_EXAMPLE, first, error))
        return false;
    if (!take_keyword(text, "to"))
        return fail_expected(*text, "\"to\" and a time", WINDOW_EXAMPLE, error);
    return take_time(text, WINDOW_EXAMPLE, last, error);
}

/* The window opens every day, so one that crosses midnight is still a set of minutes of the day. */
static void fill_window(Calendar *calendar, int first, int last, int64_t period) {
    int length = (last - first + MINUTES_PER_DAY) % MINUTES_PER_DAY;
    for (int64_t elapsed = 0; elapsed <= length; elapsed += period)
        calendar_add_minute(calendar, (int)((first + elapsed) % MINUTES_PER_DAY));
    calendar->is_hourly = period <= MIN(60, length);
}

static bool take_interval(Text *text, Calendar *calendar, int64_t *interval, Error *error) {
    int64_t period = 0;
    int first = 0, last = MINUTES_PER_DAY - 1;
    if (!take_period(text, &period, error))
        return false;
    if (take_keyword(text, "synchronized")) {
        if (MINUTES_PER_DAY % period) {
            error_set(error, ERROR_USAGE, "a synchronized interval must divide 24 hours.");
            return ADVISE(error,
                          "Write it like \"every 6 hours synchronized\" or \"every 7 hours from 00:00 to 23:59\".");
        }
    } else if (!take_keyword(text, "from")) {
        *interval = period * MICROS_PER_MINUTE;
        return true;
    } else if (!take_window(text, &first, &last, error)) {
        return false;
    }
    fill_window(calendar, first, last, period);
    return true;
}

/* Takes what follows "of". */
static bool take_months(Text *text, uint32_t *months, Error *error) {
    if (take_keyword(text, "month"))
        return true;
    *months = QUARTER_STARTS;
    if (take_keyword(text, "quarter"))
        return true;
    if (!begins_with_ordinal(*text))
        return take_list(text, &MONTHS, months, error);
    uint32_t within;
    if (!take_list(text, &QUARTER_MONTHS, &within, error))
        return false;
    *months *= within >> 1; /* a copy of the three bits for each quarter */
    return (take_keyword(text, "month") && take_keyword(text, "of") && take_keyword(text, "quarter")) ||
           fail_expected(*text, "\"month of quarter\"", QUARTER_MONTHS.example, error);
}

/* Takes the days that follow "every", for which `ordinals` is empty, or a list of ordinals. */
static bool take_days(Text *text, uint32_t ordinals, Calendar *calendar, Error *error) {
    if (take_keyword(text, "day")) {
        calendar->dates = ordinals ? ordinals : ALL_DATES;
        return true;
    }
    Text ahead = *text;
    if (take_weekday(&ahead) < 0)
        return ordinals ? fail_expected(*text, "\"day\" or a weekday", "1st day of month 00:00", error)
                        : fail_expected(*text, "a number, \"day\" or a weekday", "every 1 hours", error);
    if (ordinals & ~ALL_WEEKS) {
        error_set(error, ERROR_USAGE, "a month has at most five of each weekday.");
        return ADVISE(error, "Write it like \"%s\".", ORDINALS.example);
    }
    calendar->weeks = ordinals ? ordinals : ALL_WEEKS;
    return take_list(text, &WEEKDAYS, &calendar->weekdays, error);
}

static bool take_dates(Text *text, Calendar *calendar, Error *error) {
    if (!begins_with_digit(*text))
        return fail_expected(*text, "\"every\", an ordinal such as 1st, or a date", "every day 03:00", error);
    if (!take_list(text, &DATES, &calendar->dates, error))
        return false;
    Text ahead = *text;
    return take_keyword(&ahead, "of") || fail_expected(*text, "\"of\" and months", DATES.example, error);
}

static bool take_months_and_time(Text *text, Calendar *calendar, Error *error) {
    int minute = 0;
    if ((take_keyword(text, "of") && !take_months(text, &calendar->months, error)) ||
        (begins_with_digit(*text) && !take_time(text, "every day 03:00", &minute, error)))
        return false;
    calendar_add_minute(calendar, minute);
    return true;
}

bool english_take(Text *text, Calendar *calendar, int64_t *interval, Error *error) {
    bool is_every = take_keyword(text, "every"), ok;
    uint32_t ordinals;
    if (is_every && begins_with_digit(*text))
        return take_interval(text, calendar, interval, error);
    if (is_every)
        ok = take_days(text, 0, calendar, error);
    else if (begins_with_ordinal(*text))
        ok = take_list(text, &ORDINALS, &ordinals, error) && take_days(text, ordinals, calendar, error);
    else
        ok = take_dates(text, calendar, error);
    return ok && take_months_and_time(text, calendar, error);
}
