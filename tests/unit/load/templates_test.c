/* Wildcards and runtime parameters. */
#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "data/moment.h"
#include "load/params/template.h"
#include "load/params/wildcard.h"

/* The digits of `number` in a base, as characters of the alphabet; no two numbers spell the same. */
static void spell(unsigned number, const char *alphabet, char *out) {
    for (unsigned base = (unsigned)strlen(alphabet); number; number = (number - 1) / base)
        *out++ = alphabet[(number - 1) % base];
    *out = '\0';
}

static void every_short_pattern_matches_as_fnmatch_does(void **state) {
    (void)state;
    char pattern[16], key[16];
    for (unsigned p = 0; p < 5461; p++) {
        spell(p, "ab/*", pattern);
        int flags = strchr(pattern, '*') == strrchr(pattern, '*') ? 0 : FNM_PATHNAME;
        for (unsigned k = 0; k < 364; k++) {
            spell(k, "ab/", key);
            if (wildcard_matches(pattern, key) != (fnmatch(pattern, key, flags) == 0))
                fail_msg("%s against %s", pattern, key);
        }
    }
}

static bool is_pruned(const char *pattern, const char *key) {
    char folder[16];
    for (const char *slash = key; (slash = strchr(slash, '/')); slash++) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash + 1 - key), key);
        const char *rest = wildcard_enter(pattern, folder);
        if (!rest || strncmp(slash + 1, rest, wildcard_lead(rest).size) != 0)
            return true;
    }
    return false;
}

static void no_key_that_matches_is_pruned(void **state) {
    (void)state;
    char pattern[16], key[16];
    for (unsigned p = 0; p < 5461; p++) {
        spell(p, "ab/*", pattern);
        for (unsigned k = 0; k < 364 && wildcard_count(pattern) > 1; k++) {
            spell(k, "ab/", key);
            if (wildcard_matches(pattern, key) && is_pruned(pattern, key))
                fail_msg("%s against %s", pattern, key);
        }
    }
    assert_true(is_pruned("a*/*", "b/a") && is_pruned("*/*", "a/a/a") && is_pruned("*/a*", "a/b"));
}

static void an_outline_fits_a_word_that_runs_into_letters(void **state) {
    (void)state;
    Buffer outline = {0};
    Error error;
    assert_true(template_outline("{run_time|\"%b\"}x{run_time|\"%a\"}.csv", &outline, &error));
    assert_true(wildcard_matches(buffer_string(&outline), "MarxFri.csv"));
    buffer_free(&outline);
}

static void early_years_keep_their_width(void **state) {
    (void)state;
    Buffer text = {0};
    Error error;
    assert_true(template_expand("{run_time|\"%Y %G %C %F\"}", -710000 * MICROS_PER_DAY, &text, &error));
    assert_string_equal(buffer_string(&text), "0026 0026 00 0026-02-01");
    buffer_free(&text);
}

static void runtime_parameters_expand_in_utc(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"t_{run_date}", "t_20240301"},
        {"{run_time-1h|\"%Y%m%d\"}", "20240229"},
        {"{run_time+2.5h|\"%H%M\"}", "0240"},
        {"{run_time-1h10m30s|\"%F %T\"}/{run_time|\"q%Q %j %%\"}", "2024-02-29 22:59:30/q1 061 %"},
        {"\\{a\\}\\b{run_time|\"\\\"\\|\"}", "{a}\\b\"|"},
        {"{run_time}", NULL},
        {"{run_time-1d|\"%Y\"}", NULL},
        {"{run_time-1m1h|\"%Y\"}", NULL},
        {"{run_time+|\"%Y\"}", NULL},
        {"{run_time-99999999999h|\"%Y\"}", NULL},
        {"{run_time|\"%Y}", NULL},
        {"{run_time|\"%", NULL},
        {"{run_time|\"%n\"}", NULL},
        {"{", NULL},
    };
    int64_t run_time;
    assert_true(time_parse(text_of("2024-03-01T00:10:00Z"), &run_time));
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer out = {0};
        Error error;
        bool ok = template_expand(CASES[i][0], run_time, &out, &error);
        assert_string_equal(ok ? buffer_string(&out) : "refused", CASES[i][1] ? CASES[i][1] : "refused");
        buffer_free(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_pattern_matches_as_fnmatch_does),
        cmocka_unit_test(no_key_that_matches_is_pruned),
        cmocka_unit_test(an_outline_fits_a_word_that_runs_into_letters),
        cmocka_unit_test(runtime_parameters_expand_in_utc),
        cmocka_unit_test(early_years_keep_their_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
