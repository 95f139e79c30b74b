#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "data/moment.h"
#include "data/spelling.h"

#define MAX_TIME_SIZE 48

/* As written: `first` and `second` are day and month, unless the order is open. */
typedef struct Date {
    int year, first, second;
    bool is_order_open, has_short_year, is_dotted;
} Date;

static void skip(Text *text, const char *characters) {
    while (text->size && text->data[0] && strchr(characters, text->data[0]))
        *text = text_after(*text, 1);
}

/* Takes an English name, or three or more of its first letters. Returns its number from 1, or 0. */
static int take_name(Text *text, const char *const *names, size_t count) {
    size_t size = 0;
    while (size < text->size && isalpha((unsigned char)text->data[size]))
        size++;
    for (size_t i = 0; size >= 3 && i < count; i++) {
        if (size <= strlen(names[i]) && strncasecmp(text->data, names[i], size) == 0) {
            *text = text_after(*text, size);
            return (int)i + 1;
        }
    }
    return 0;
}

static int take_month_name(Text *text) {
    static const char *const MONTHS[] = {"January", "February", "March",     "April",   "May",      "June",
                                         "July",    "August",   "September", "October", "November", "December"};
    return take_name(text, MONTHS, COUNT_OF(MONTHS));
}

static void skip_weekday(Text *text) {
    static const char *const DAYS[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
    if (take_name(text, DAYS, COUNT_OF(DAYS)))
        skip(text, "., ");
}

static void skip_ordinal_ending(Text *text) {
    static const char *const ENDINGS[] = {"st", "nd", "rd", "th"};
    for (size_t i = 0; i < COUNT_OF(ENDINGS) && !moment_take_word(text, ENDINGS[i]); i++)
        continue;
}

static bool take_year(Text *text, Date *date) {
    size_t digits = moment_take_digits(text, 4, &date->year);
    date->has_short_year = digits == 2;
    date->year += date->has_short_year ? 2000 : 0;
    return digits == 4 || digits == 2;
}

/* January 31st, 2024 */
static bool take_after_month(Text *text, Date *date) {
    skip(text, ".-/ ");
    if (!moment_take_digits(text, 2, &date->first) || (text->size && is_digit(text->data[0])))
        return false;
    skip_ordinal_ending(text);
    skip(text, ",-/ ");
    return take_year(text, date);
}

/* 2024/1/31, 2024.01.31, 2024-Jan-31 and 2024年1月31日. But 2024.1.5 is a version. */
static bool take_after_year(Text *text, Date *date) {
    if (moment_take_word(text, "年"))
        return moment_take_digits(text, 2, &date->second) && moment_take_word(text, "月") &&
               moment_take_digits(text, 2, &date->first) && moment_take_word(text, "日");
    char mark = text->data[0];
    size_t least = mark == '.' ? 2 : 1;
    *text = text_after(*text, 1);
    return (mark == '-' || mark == '/' || mark == '.') &&
           ((date->second = take_month_name(text)) || moment_take_digits(text, 2, &date->second) >= least) &&
           moment_take_char(text, mark) && moment_take_digits(text, 2, &date->first) >= least;
}

/* 31 Jan 2024 and 31-Jan-2024; or 31/01/2024, 31.1.2024 and 01-31-2024. But 1.2.10 is a version. */
static bool take_after_number(Text *text, size_t first_digits, Date *date) {
    Text named = *text;
    skip_ordinal_ending(&named);
    skip(&named, ".-/ ");
    if ((date->second = take_month_name(&named))) {
        skip(&named, ".,-/ ");
        *text = named;
        return take_year(text, date);
    }
    char mark = text->data[0];
    *text = text_after(*text, 1);
    size_t digits = first_digits + moment_take_digits(text, 2, &date->second);
    date->is_order_open = true;
    date->is_dotted = mark == '.';
    return (mark == '-' || mark == '/' || mark == '.') && moment_take_char(text, mark) && take_year(text, date) &&
           (!date->has_short_year || mark == '/' || digits == 4);
}

static bool take_date(Text *text, Date *date) {
    *date = (Date){0};
    skip_weekday(text);
    if ((date->second = take_month_name(text)))
        return take_after_month(text, date);
    size_t digits = moment_take_digits(text, 4, &date->first);
    date->year = date->first;
    if (!text->size || digits == 0 || digits == 3)
        return false;
    return digits == 4 ? take_after_year(text, date) : take_after_number(text, digits, date);
}

/* 9:05[:00[.5]] [PM], and then a zone, which is left for the parser to judge. Alone, 9:05 may be a score or a ratio. */
static bool respell_time(Text text, bool is_alone, char *out) {
    int hour, minute, second = 0;
    if (!moment_take_digits(&text, 2, &hour) || !moment_take_char(&text, ':') ||
        moment_take_digits(&text, 2, &minute) != 2)
        return false;
    bool has_seconds = moment_take_char(&text, ':');
    if (has_seconds && moment_take_digits(&text, 2, &second) != 2)
        return false;
    const char *start = text.data;
    skip(&text, has_seconds ? ".,0123456789" : "");
    Text fraction = text_between(start, text.data);
    if (!moment_take_word(&text, "\xE2\x80\xAF"))
        skip(&text, " ");
    bool is_am = moment_take_word(&text, "am") || moment_take_word(&text, "a.m.");
    bool is_pm = !is_am && (moment_take_word(&text, "pm") || moment_take_word(&text, "p.m."));
    if (is_am || is_pm ? hour < 1 || hour > 12 : is_alone && !has_seconds)
        return false;
    hour = is_am || is_pm ? hour % 12 + is_pm * 12 : hour;
    return snprintf(out, MAX_TIME_SIZE, "%s%02d:%02d:%02d%.*s%.*s", is_alone ? "" : " ", hour, minute, second,
                    (int)fraction.size, fraction.data, (int)text.size, text.data) < MAX_TIME_SIZE;
}

static bool spell(const Date *date, int month, int day, const char *time, char *out) {
    snprintf(out, MAX_READING_SIZE, "%04d-%02d-%02d%s", date->year, month, day, time);
    return civil_is_valid(&(Civil){.year = date->year, .month = month, .day = day});
}

bool spelling_of_moment(Text text, Spelling *spelling) {
    char time[MAX_TIME_SIZE] = "";
    spelling->doubt = DOUBT_NONE;
    spelling->shows = spelling->style = 0;
    Date date;
    Text rest = text;
    if (text.size >= MAX_READING_SIZE || memchr(text.data, '\0', text.size))
        return false;
    if (!take_date(&rest, &date))
        return respell_time(text, true, spelling->readings[0]);
    const char *date_end = rest.data;
    skip(&rest, "T:, ");
    if (date_end < text.data + text.size && (rest.data == date_end || !respell_time(rest, false, time)))
        return false;
    bool by_day = spell(&date, date.second, date.first, time, spelling->readings[0]);
    bool by_month = date.is_order_open && spell(&date, date.first, date.second, time, spelling->readings[by_day]);
    spelling->style = date.is_dotted ? STYLE_DOTTED_DATES : STYLE_OTHER_DATES;
    if (date.has_short_year) {
        spelling->doubt = DOUBT_CENTURY;
        memcpy(spelling->readings[1], spelling->readings[0], MAX_READING_SIZE);
    } else if (by_day && by_month) {
        spelling->doubt = date.first == date.second ? DOUBT_NONE : DOUBT_ORDER;
    } else if (date.is_order_open) {
        spelling->shows = spelling->style | (by_day ? STYLE_DAY_FIRST : STYLE_MONTH_FIRST);
    }
    return by_day || by_month;
}
