/* Both grammars of schedules, and what zones do to them. Expected times are in UTC. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "data/moment.h"
#include "service/schedule/schedule.h"

#define START "2024-01-31 10:17:30"

typedef const char *const Case[2];

static int64_t at(const char *text) {
    int64_t time = 0;
    assert_true(time_parse(text_of(text), &time));
    return time;
}

static Schedule *parse(const char *text) {
    Schedule *schedule = NULL;
    Error error;
    if (!schedule_parse(text, &schedule, &error))
        fail_msg("%s", error.message);
    return schedule;
}

/* `expected` lists the next times, each as YYYY-MM-DD HH:MM. */
static void expect(const char *text, const char *start, const char *expected) {
    Schedule *schedule = parse(text);
    int64_t time = at(start), anchor = time - time % MICROS_PER_MINUTE;
    Buffer found = {0};
    while (found.size < strlen(expected)) {
        time = schedule_next(schedule, anchor, time);
        assert_int_equal(time % MICROS_PER_MINUTE, 0);
        buffer_append_string(&found, found.size ? ", " : "");
        datetime_print(time, &found);
        found.size -= strlen(":00");
    }
    if (strcmp(buffer_string(&found), expected) != 0)
        fail_msg("%s gives %s, not %s", text, buffer_string(&found), expected);
    buffer_free(&found);
    schedule_free(schedule);
}

static void expect_all(const Case *cases, size_t count, const char *start) {
    for (size_t i = 0; i < count; i++)
        expect(cases[i][0], start, cases[i][1]);
}

static void dts_forms_fire_when_googles_do(void **state) {
    (void)state;
    static Case CASES[] = {
        {"every 24 hours", "2024-02-01 10:17, 2024-02-02 10:17, 2024-02-03 10:17"},
        {"every 90 minutes", "2024-01-31 11:47, 2024-01-31 13:17, 2024-01-31 14:47"},
        {"every 120 mins", "2024-01-31 12:17, 2024-01-31 14:17, 2024-01-31 16:17"},
        {"every 168 hours", "2024-02-07 10:17, 2024-02-14 10:17, 2024-02-21 10:17"},
        {"every 1440 minutes", "2024-02-01 10:17, 2024-02-02 10:17, 2024-02-03 10:17"},
        {"every 6 hours synchronized", "2024-01-31 12:00, 2024-01-31 18:00, 2024-02-01 00:00"},
        {"every 90 mins synchronized", "2024-01-31 10:30, 2024-01-31 12:00, 2024-01-31 13:30"},
        {"every 5 hours from 00:00 to 23:59", "2024-01-31 15:00, 2024-01-31 20:00, 2024-02-01 00:00"},
        {"every 2 hours from 10:00 to 14:00", "2024-01-31 12:00, 2024-01-31 14:00, 2024-02-01 10:00"},
        {"every 3 hours from 22:00 to 04:00", "2024-01-31 22:00, 2024-02-01 01:00, 2024-02-01 04:00"},
        {"every day 03:00", "2024-02-01 03:00, 2024-02-02 03:00, 2024-02-03 03:00"},
        {"every day 9:05", "2024-02-01 09:05, 2024-02-02 09:05, 2024-02-03 09:05"},
        {"every day 10:17", "2024-02-01 10:17, 2024-02-02 10:17, 2024-02-03 10:17"},
        {"every mon,fri 09:00", "2024-02-02 09:00, 2024-02-05 09:00, 2024-02-09 09:00"},
        {"every monday, friday 09:00", "2024-02-02 09:00, 2024-02-05 09:00, 2024-02-09 09:00"},
        {"1st,3rd monday of month 15:30", "2024-02-05 15:30, 2024-02-19 15:30, 2024-03-04 15:30"},
        {"second tue 08:00", "2024-02-13 08:00, 2024-03-12 08:00, 2024-04-09 08:00"},
        {"5th thu of month 00:00", "2024-02-29 00:00, 2024-05-30 00:00, 2024-08-29 00:00"},
        {"every wed,fri of jan,jun 13:15", "2024-01-31 13:15, 2024-06-05 13:15, 2024-06-07 13:15"},
        {"first sunday of quarter 00:00", "2024-04-07 00:00, 2024-07-07 00:00, 2024-10-06 00:00"},
        {"1 of 2nd,3rd month of quarter 06:00", "2024-02-01 06:00, 2024-03-01 06:00, 2024-05-01 06:00"},
        {"1,15 of month 09:00", "2024-02-01 09:00, 2024-02-15 09:00, 2024-03-01 09:00"},
        {"31 of month 00:00", "2024-03-31 00:00, 2024-05-31 00:00, 2024-07-31 00:00"},
        {"29 of feb 00:00", "2024-02-29 00:00, 2028-02-29 00:00, 2032-02-29 00:00"},
        {"every day of mar 01:00", "2024-03-01 01:00, 2024-03-02 01:00, 2024-03-03 01:00"},
        {"every 24hours", "2024-02-01 10:17, 2024-02-02 10:17, 2024-02-03 10:17"},
    };
    expect_all(CASES, COUNT_OF(CASES), START);
}

static void laxer_spellings_are_read(void **state) {
    (void)state;
    static Case CASES[] = {
        {" Every  DAY\t03:00 ", "2024-02-01 03:00"},
        {"every 1 hour", "2024-01-31 11:17"},
        {"every 1 minute", "2024-01-31 10:18, 2024-01-31 10:19"},
        {"every 15 min", "2024-01-31 10:32"},
        {"every day", "2024-02-01 00:00"},
        {"every monday", "2024-02-05 00:00"},
        {"1, 15 of month", "2024-02-01 00:00, 2024-02-15 00:00"},
        {"11th,22nd,31st day of month 06:00", "2024-02-11 06:00, 2024-02-22 06:00, 2024-03-11 06:00"},
    };
    expect_all(CASES, COUNT_OF(CASES), START);
}

static void cron_fields_select_their_times(void **state) {
    (void)state;
    static Case CASES[] = {
        {"* * * * *", "2024-01-31 10:18, 2024-01-31 10:19"},
        {"0 3 * * *", "2024-02-01 03:00, 2024-02-02 03:00"},
        {"*/25 * * * *", "2024-01-31 10:25, 2024-01-31 10:50, 2024-01-31 11:00"},
        {"5/30 10 * * *", "2024-01-31 10:35, 2024-02-01 10:05"},
        {"59 1,9-17/4,23 * * *", "2024-01-31 13:59, 2024-01-31 17:59, 2024-01-31 23:59, 2024-02-01 01:59"},
        {"0 0 1 MAR-apr,December *", "2024-03-01 00:00, 2024-04-01 00:00, 2024-12-01 00:00"},
        {"0 0 * * 0", "2024-02-04 00:00, 2024-02-11 00:00"},
        {"0 0 * * 7", "2024-02-04 00:00, 2024-02-11 00:00"},
        {"0 0 * * sat-sun", "2024-02-03 00:00, 2024-02-04 00:00, 2024-02-10 00:00"},
        {"0 0 13 * fri", "2024-02-02 00:00, 2024-02-09 00:00, 2024-02-13 00:00"},
        {"0 0 */2 * fri", "2024-02-09 00:00, 2024-02-23 00:00, 2024-03-01 00:00"},
        {"0 0 30 feb mon", "2024-02-05 00:00"},
        {"@hourly", "2024-01-31 11:00, 2024-01-31 12:00"},
        {"@daily", "2024-02-01 00:00, 2024-02-02 00:00"},
        {"@midnight", "2024-02-01 00:00, 2024-02-02 00:00"},
        {"@weekly", "2024-02-04 00:00, 2024-02-11 00:00"},
        {"@Monthly", "2024-02-01 00:00, 2024-03-01 00:00"},
        {"@yearly", "2025-01-01 00:00, 2026-01-01 00:00"},
        {"@annually", "2025-01-01 00:00, 2026-01-01 00:00"},
    };
    expect_all(CASES, COUNT_OF(CASES), START);
}

static void a_zone_moves_times_and_days(void **state) {
    (void)state;
    static Case CASES[] = {
        {"every day 03:00 Europe/Berlin", "2024-02-01 02:00"},
        {"1 of jul Europe/Berlin", "2024-06-30 22:00"},
        {"every monday +05:30", "2024-02-04 18:30"},
        {"every 6 hours synchronized -01:00", "2024-01-31 13:00"},
        {"every 24 hours Asia/Tokyo", "2024-02-01 10:17"},
        {"0 3 * * * America/New_York", "2024-02-01 08:00"},
        {"CRON_TZ=Asia/Tokyo 0 3 * * *", "2024-01-31 18:00"},
        {"TZ=Asia/Tokyo every day 03:00", "2024-01-31 18:00"},
        {"@daily UTC", "2024-02-01 00:00"},
    };
    expect_all(CASES, COUNT_OF(CASES), START);
}

/* Berlin's clocks went from 02:00 to 03:00 at 01:00 UTC. */
static void a_skipped_time_fires_at_the_jump(void **state) {
    (void)state;
    static Case CASES[] = {
        {"every day 02:30 Europe/Berlin", "2024-03-31 01:00, 2024-04-01 00:30"},
        {"0,20,40 2 * * * Europe/Berlin", "2024-03-31 01:00, 2024-04-01 00:00"},
        {"*/30 * * * * Europe/Berlin", "2024-03-31 00:30, 2024-03-31 01:00, 2024-03-31 01:30"},
        {"every day 03:30 Europe/Berlin", "2024-03-31 01:30, 2024-04-01 01:30"},
    };
    expect_all(CASES, COUNT_OF(CASES), "2024-03-31 00:00");
    expect("every day 12:00 Pacific/Apia", "2011-12-29 00:00", "2011-12-29 22:00, 2011-12-30 10:00, 2011-12-30 22:00");
}

/* And from 03:00 back to 02:00, at 01:00 UTC. */
static void a_repeated_time_fires_once_unless_hourly(void **state) {
    (void)state;
    static Case CASES[] = {
        {"every day 02:30 Europe/Berlin", "2024-10-27 00:30, 2024-10-28 01:30"},
        {"0,30 2 * * * Europe/Berlin", "2024-10-27 00:00, 2024-10-27 00:30, 2024-10-28 01:00"},
        {"every 2 hours synchronized Europe/Berlin", "2024-10-27 00:00, 2024-10-27 03:00"},
        {"@hourly Europe/Berlin", "2024-10-27 00:00, 2024-10-27 01:00, 2024-10-27 02:00"},
        {"15 2-6 * * * Europe/Berlin", "2024-10-27 00:15, 2024-10-27 01:15, 2024-10-27 02:15"},
        {"every 30 mins from 02:00 to 03:00 Europe/Berlin",
         "2024-10-27 00:00, 2024-10-27 00:30, 2024-10-27 01:00, 2024-10-27 01:30, 2024-10-27 02:00"},
    };
    expect_all(CASES, COUNT_OF(CASES), "2024-10-26 23:59");
    expect("every day 02:30 Europe/Berlin", "2024-10-27 01:10", "2024-10-28 01:30");
}

static void every_minute_of_a_year_fires_once(void **state) {
    (void)state;
    Schedule *schedule = parse("* * * * * Australia/Lord_Howe");
    for (int64_t time = at("2024-01-01"), end = at("2025-01-01"); time < end; time += MICROS_PER_MINUTE)
        assert_int_equal(schedule_next(schedule, 0, time), time + MICROS_PER_MINUTE);
    schedule_free(schedule);
}

static void an_interval_counts_both_ways_from_its_anchor(void **state) {
    (void)state;
    Schedule *plain = parse("every 90 minutes"), *synchronized = parse("every 90 minutes synchronized");
    int64_t anchor = at(START);
    assert_true(schedule_is_interval(plain));
    assert_false(schedule_is_interval(synchronized));
    assert_int_equal(schedule_next(plain, anchor, anchor - 1), anchor);
    assert_int_equal(schedule_next(plain, anchor, anchor), at("2024-01-31 11:47:30"));
    assert_int_equal(schedule_next(plain, anchor, at("1960-01-01")), at("1960-01-01 01:17:30"));
    schedule_free(plain);
    schedule_free(synchronized);
}

static void time_ends_with_the_year_9999(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"every 1 mins", "every 999999999 hours", "@yearly America/Adak",
                                        "* * * * * Pacific/Kiritimati"};
    const int64_t last = at("9999-12-31 23:59:59.999999"), extremes[] = {INT64_MIN, -1, 0, last, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        Schedule *schedule = parse(TEXTS[i]);
        for (size_t j = 0; j < COUNT_OF(extremes) * COUNT_OF(extremes); j++) {
            int64_t after = extremes[j % COUNT_OF(extremes)];
            int64_t next = schedule_next(schedule, extremes[j / COUNT_OF(extremes)], after);
            assert_true(next == SCHEDULE_NEVER || (next > after && time_is_in_range(next)));
        }
        schedule_free(schedule);
    }
    expect("@yearly +02:00", "9999-06-01", "9999-12-31 22:00");
}

static void a_refusal_names_the_fault_and_gives_an_example(void **state) {
    (void)state;
    static Case CASES[] = {
        {"", "it ends where it needs \"every\""},
        {"every 7 hours synchronized", "must divide 24 hours"},
        {"every 0 hours", "a whole number from 1"},
        {"every 1.5 hours", "a whole number from 1"},
        {"every 99999999999999999999999 hours", "a whole number from 1"},
        {"every hour", "a number, \"day\" or a weekday in place of \"hour\""},
        {"every 2 days", "hours or minutes in place of \"days\""},
        {"every day 24:00", "a time from 00:00 to 23:59"},
        {"every day 03:00:00", "a time from 00:00 to 23:59"},
        {"every mon, 09:00", "a weekday"},
        {"30 of feb 00:00", "never fire"},
        {"31st day of apr,jun", "never fire"},
        {"32 of month 00:00", "a date from 1 to 31"},
        {"32nd day of month", "an ordinal from 1st to 31st"},
        {"6th monday of month 00:00", "at most five"},
        {"last friday of month 18:00", "in place of \"last\""},
        {"1st of month 00:00", "\"day\" or a weekday"},
        {"15 09:00", "hours from 0 to 23"},
        {"15", "\"of\" and months"},
        {"1 of smarch", "names of months"},
        {"1 of 4th month of quarter", "1st, 2nd or 3rd"},
        {"1 of 2nd month", "month of quarter"},
        {"every 1 hours on mon", "in place of \"on\""},
        {"every 2 hours from 10:00", "\"to\" and a time"},
        {"0 3 * *", "it ends where it needs weekdays"},
        {"0 0 3 * * *", "five fields"},
        {"60 * * * *", "minutes from 0 to 59"},
        {"0 0 0 * *", "dates from 1 to 31"},
        {"0 0 * * 8", "weekdays from 0 to 7"},
        {"0 0 * * 1#2", "weekdays from 0 to 7"},
        {"0 5-3 * * *", "a range that ascends"},
        {"*/0 * * * *", "a step"},
        {"*/90 * * * *", "a step"},
        {"0 0 31 2,4 *", "never fire"},
        {"@reboot", "@hourly"},
        {"@daily Mars/Olympus", "a time zone"},
        {"@daily Europe", "a time zone"},
        {"@daily Europe/../UTC", "a time zone"},
        {"@daily /UTC", "a time zone"},
        {"@daily localtime", "a time zone"},
        {"TZ=UTC @daily UTC", "having named its time zone"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Schedule *schedule;
        Error error = {0};
        if (schedule_parse(CASES[i][0], &schedule, &error) || !strstr(error.message, CASES[i][1]))
            fail_msg("%s: %s", CASES[i][0], error.message);
        assert_int_equal(error.class, ERROR_USAGE);
        char *example = strchr(error.remedy, '"');
        assert_non_null(example++);
        schedule_free(parse(strsep(&example, "\"")));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dts_forms_fire_when_googles_do),
        cmocka_unit_test(laxer_spellings_are_read),
        cmocka_unit_test(cron_fields_select_their_times),
        cmocka_unit_test(a_zone_moves_times_and_days),
        cmocka_unit_test(a_skipped_time_fires_at_the_jump),
        cmocka_unit_test(a_repeated_time_fires_once_unless_hourly),
        cmocka_unit_test(every_minute_of_a_year_fires_once),
        cmocka_unit_test(an_interval_counts_both_ways_from_its_anchor),
        cmocka_unit_test(time_ends_with_the_year_9999),
        cmocka_unit_test(a_refusal_names_the_fault_and_gives_an_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
