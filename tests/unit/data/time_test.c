#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "data/quick.h"
#include "values.h"

static void reads_the_usual_spellings(void **state) {
    (void)state;
    static const struct {
        Type type;
        const char *text, *declared, *inferred; /* NULL where it is as declared */
    } CASES[] = {
        {TYPE_DATE, "0001-01-01", "0001-01-01", NULL},
        {TYPE_DATE, "2024/02/29", "2024-02-29", NULL},
        {TYPE_DATE, "2024-1-5", "2024-01-05", "no"},
        {TYPE_DATE, "1969-12-31 00:00:00", "1969-12-31", "no"},
        {TYPE_DATE, "2024-01-31 00:00:00.0000001", "no", NULL},
        {TYPE_DATE, "2024-01-31 10:00", "no", NULL},
        {TYPE_DATE, "1900-02-29", "no", NULL},
        {TYPE_DATE, "0000-01-01", "no", NULL},
        {TYPE_DATE, "01/02/2024", "no", NULL},
        {TYPE_TIME, "23:59:59.9999999", "23:59:59.999999 cut", NULL},
        {TYPE_TIME, "16:10", "16:10:00", "no"},
        {TYPE_TIME, "24:00:00", "no", NULL},
        {TYPE_TIME, "10:00:00Z", "no", NULL},
        {TYPE_DATETIME, "1969-12-31T23:59:59.500000000", "1969-12-31 23:59:59.500000", NULL},
        {TYPE_DATETIME, "2024-01-31 10:00:00Z", "no", NULL},
        {TYPE_DATETIME, "2024-01-31 10:00:00.", "no", NULL},
        {TYPE_TIMESTAMP, "2024-01-31T10:00:00+05:30", "2024-01-31 04:30:00+00", NULL},
        {TYPE_TIMESTAMP, "2024-01-31 23:00 -0130", "2024-02-01 00:30:00+00", NULL},
        {TYPE_TIMESTAMP, "2024-01-31 10:00:00 UTC", "2024-01-31 10:00:00+00", NULL},
        {TYPE_TIMESTAMP, "2024-01-31 10:00:00", "2024-01-31 10:00:00+00", "no"},
        {TYPE_TIMESTAMP, "2024-01-31 10:00:00 EST", "no", NULL},
        {TYPE_TIMESTAMP, "2024-01-31 10:00:00+530", "no", NULL},
        {TYPE_TIMESTAMP, "9999-12-31 23:00:00-01", "no", NULL},
        {TYPE_TIMESTAMP, "1534680695.25", "2018-08-19 12:11:35.250000+00", "no"},
        {TYPE_TIMESTAMP, "-0.0000005", "1969-12-31 23:59:59.999999+00 cut", "no"},
        {TYPE_TIMESTAMP, "1534680695000", "no", NULL},
        {TYPE_TIMESTAMP, "20240131", "no", NULL},
        {TYPE_TIMESTAMP, "202401311000", "no", NULL},
    };
    const ValueRules rules = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_parsed((Field){.type = CASES[i].type}, &rules, CASES[i].text, CASES[i].declared);
        expect_parsed((Field){.type = CASES[i].type, .origin = FIELD_INFERRED}, &rules, CASES[i].text,
                      CASES[i].inferred ? CASES[i].inferred : CASES[i].declared);
    }
}

static void quick_and_slow_dates_agree_with_libc(void **state) {
    (void)state;
    for (int round = 0; round < 50000; round++) {
        int year = (int)random_below(10000), month = (int)random_below(14), day = (int)random_below(33);
        char text[40];
        snprintf(text, sizeof text, "%04d-%02d-%02d", year, month, day);
        struct tm parts = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
        int64_t expected = timegm(&parts) * MICROS_PER_SECOND, time = 0;
        bool exists = year > 0 && parts.tm_mon == month - 1 && parts.tm_mday == day;
        int32_t date = 0;
        assert_int_equal(quick_date(text_of(text), &date), exists);
        assert_int_equal(time_parse(text_of(text), &time), exists);
        assert_true(!exists || (time == expected && date * MICROS_PER_DAY == expected));
    }
}

static void quick_moments_agree_with_slow_ones(void **state) {
    (void)state;
    static const char *const ENDINGS[] = {"", "Z", ".5Z", ".123456+00", ".1234567Z", ".25", "+00:00", "-00:30", ".Z"};
    size_t taken = 0;
    for (int round = 0; round < 50000; round++) {
        char text[64] = "";
        int size = snprintf(text, sizeof text, "2024-02-%02d%c%02d:%02d:%02d%s", (int)random_below(31), random_of("T "),
                            (int)random_below(25), (int)random_below(61), (int)random_below(61),
                            ENDINGS[random_below(COUNT_OF(ENDINGS))]);
        if (!random_below(4))
            text[random_below((size_t)size)] = random_of("0:-. /Z");
        Field field = {.type = random_below(2) ? TYPE_TIMESTAMP : TYPE_DATETIME, .origin = FIELD_INFERRED};
        int64_t time;
        if (!quick_moment(text_of(text), field.type, &time))
            continue;
        Column column;
        column_init(&column, &field);
        assert_int_equal(value_append_slowly(&column, text_of(text), &(ValueRules){0}), PARSED_EXACT);
        assert_int_equal(*(int64_t *)column.values, time);
        column_free(&column);
        taken++;
    }
    assert_true(taken > 10000);
}

static void reads_by_a_pattern(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"DD/MM/YYYY", "1/02/2024", "2024-02-01 00:00:00+00"},
        {"DD/MM/YYYY", "2024-02-01", "no"},
        {"DD/MM/YYYY", "30/02/2024", "no"},
        {"DD/MM/YYYY", "01/02/24", "no"},
        {"DD/MM/YY", "01/02/2024", "no"},
        {"dd-mon-yy", "05-MAR-69", "1969-03-05 00:00:00+00"},
        {"YYYYMMDD", "20241101", "2024-11-01 00:00:00+00"},
        {"YYYYMMDD", "2024111", "no"},
        {"MM/DD/YYYY HH:MI AM", "01/02/2024 12:05 am", "2024-01-02 00:05:00+00"},
        {"MM/DD/YYYY HH:MI AM", "01/02/2024 12:05 PM", "2024-01-02 12:05:00+00"},
        {"MM/DD/YYYY HH:MI AM", "01/02/2024 13:05 PM", "no"},
        {"YYYY-MM-DD\"T\"HH24:MI:SS.FF3TZH:TZM", "2024-01-02T03:04:05.6-01:00", "2024-01-02 04:04:05.600000+00"},
        {"%d/%b/%Y:%H:%M:%S %z", "10/Oct/2000:13:55:36 -0700", "2000-10-10 20:55:36+00"},
        {"%a %b %e %T %Y", "Fri Jan  5 10:00:00 2024", "2024-01-05 10:00:00+00"},
        {"%F %R", "2024-01-05 10:30", "2024-01-05 10:30:00+00"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        TimePattern *pattern = NULL;
        Error error;
        assert_true(time_pattern_compile(CASES[i][0], &pattern, &error));
        expect_parsed((Field){.type = TYPE_TIMESTAMP}, &(ValueRules){.timestamp_pattern = pattern}, CASES[i][1],
                      CASES[i][2]);
        free(pattern);
    }
}

static void refuses_patterns_that_would_misread(void **state) {
    (void)state;
    static const char *const PATTERNS[] = {
        "",         "MM/YYYY",       "YYYY-MM-DD HH:MI", "YYYY-MM-DD HH24:MM", "YYYY-MM-DD MI:SS", "YYYY-MM-DD HH24:SS",
        "%Y-%m-%q", "YYYY-MM-DD \"", "YYYY-MM-DD MON",   "%Y-%m-%d %H %I %p",
    };
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        TimePattern *pattern;
        Error error;
        if (time_pattern_compile(PATTERNS[i], &pattern, &error))
            fail_msg("%s was accepted", PATTERNS[i]);
        assert_int_equal(error.class, ERROR_USAGE);
    }
}

static TimeZone *load_zone(const char *name) {
    TimeZone *zone = NULL;
    Error error;
    assert_true(time_zone_load(name, &zone, &error));
    return zone;
}

static void places_local_times_in_their_zone(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"Europe/Berlin", "2024-03-31 01:59:59.5", "2024-03-31 00:59:59.500000+00"},
        {"Europe/Berlin", "2024-03-31 02:00:00", "no"},
        {"Europe/Berlin", "2024-03-31 03:00:00", "2024-03-31 01:00:00+00"},
        {"Europe/Berlin", "2024-10-27 02:00:00", "2024-10-27 00:00:00+00 twice"},
        {"Europe/Berlin", "2024-10-27 03:00:00", "2024-10-27 02:00:00+00"},
        {"Europe/Berlin", "2024-07-01 12:00:00Z", "2024-07-01 12:00:00+00"},
        {"Europe/Berlin", "2100-03-28 02:30:00", "no"},
        {"Europe/Berlin", "9999-07-01 12:00:00", "9999-07-01 10:00:00+00"},
        {"Europe/Berlin", "0001-01-01 00:00:00", "no"},
        {"Australia/Sydney", "2100-01-01 11:00:00", "2100-01-01 00:00:00+00"},
        {"Pacific/Apia", "2011-12-30 12:00:00", "no"},
        {"+05:30", "2024-01-01 05:30:00", "2024-01-01 00:00:00+00"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        TimeZone *zone = load_zone(CASES[i][0]);
        expect_parsed((Field){.type = TYPE_TIMESTAMP}, &(ValueRules){.zone = zone}, CASES[i][1], CASES[i][2]);
        time_zone_free(zone);
    }
}

static void zones_agree_with_libc(void **state) {
    (void)state;
    static const char *const NAMES[] = {"America/New_York",  "America/Nuuk",        "America/Santiago", "Europe/Dublin",
                                        "Africa/Casablanca", "Australia/Lord_Howe", "Asia/Jerusalem",   "Asia/Kolkata"};
    setenv("TZDIR", DRAY_PREFIX "/share/zoneinfo", 1);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        TimeZone *zone = load_zone(NAMES[i]);
        setenv("TZ", NAMES[i], 1);
        tzset();
        for (int round = 0; round < 20000; round++) {
            time_t utc = (time_t)random_below(12000000000) - 3000000000;
            struct tm local;
            localtime_r(&utc, &local);
            int64_t time = 0;
            int occasions = time_zone_to_utc(zone, (utc + local.tm_gmtoff) * MICROS_PER_SECOND, &time);
            assert_true(time == utc * MICROS_PER_SECOND || (occasions == 2 && time < utc * MICROS_PER_SECOND));
        }
        time_zone_free(zone);
    }
}

static void refuses_what_is_no_zone(void **state) {
    (void)state;
    static const char *const NAMES[] = {"", "Europe", "Europe/Nowhere", "../zoneinfo/UTC", "+25:00", "leapseconds"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        TimeZone *zone;
        Error error;
        assert_false(time_zone_load(NAMES[i], &zone, &error));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_usual_spellings),
        cmocka_unit_test(quick_and_slow_dates_agree_with_libc),
        cmocka_unit_test(quick_moments_agree_with_slow_ones),
        cmocka_unit_test(reads_by_a_pattern),
        cmocka_unit_test(refuses_patterns_that_would_misread),
        cmocka_unit_test(places_local_times_in_their_zone),
        cmocka_unit_test(zones_agree_with_libc),
        cmocka_unit_test(refuses_what_is_no_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
