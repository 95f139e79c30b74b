/* Runtime parameters, wildcards, table names and lookback. Input: lines with a template, a run time, a key and a
 * lookback. */
#include "data/moment.h"
#include "fuzz.h"
#include "load/params/lookback.h"
#include "load/params/table_address.h"
#include "load/params/template.h"
#include "load/params/wildcard.h"
#include "load/plan/selector.h"

/* The rule itself, slowly: reached[i] says whether the pattern so far can stand for i bytes of the key. */
static bool matches_by_definition(const char *pattern, Text key) {
    bool crosses_folders = strchr(pattern, '*') == strrchr(pattern, '*');
    bool *reached = NEW_ARRAY(bool, key.size + 1);
    reached[0] = true;
    for (; *pattern; pattern++) {
        for (size_t i = 1; *pattern == '*' && i <= key.size; i++)
            reached[i] |= reached[i - 1] && (crosses_folders || key.data[i - 1] != '/');
        for (size_t i = key.size + 1; *pattern != '*' && i-- > 0;)
            reached[i] = i > 0 && reached[i - 1] && key.data[i - 1] == *pattern;
    }
    bool matches = reached[key.size];
    free(reached);
    return matches;
}

static void check_expansion(const char *template, int64_t run_time) {
    Buffer text = {0}, earlier = {0};
    Stretch stretch;
    Error error;
    if (!template_expand_stretch(template, run_time, &text, &stretch, &error))
        REQUIRE(error.class == ERROR_USAGE && strchr(template, '{'));
    else if (!strpbrk(template, "{}"))
        REQUIRE(are_same(text_of(template), buffer_text(&text)));
    else if (stretch.unit) {
        REQUIRE(stretch.start <= run_time && run_time - stretch.start < stretch.unit);
        /* Another parameter of it may then lie before the year 1. */
        REQUIRE(!template_expand(template, stretch.start, &earlier, &error) ||
                are_same(buffer_text(&text), buffer_text(&earlier)));
    }
    buffer_free(&text);
    buffer_free(&earlier);
}

static void check_outline(const char *template, int64_t run_time) {
    Buffer text = {0}, outline = {0};
    Error error;
    if (template_outline(template, &outline, &error) && template_expand(template, run_time, &text, &error) &&
        !strpbrk(template, (const char[]){'*', ANY_DIGIT, ANY_WORD, '\0'}))
        REQUIRE(wildcard_matches(buffer_string(&outline), buffer_string(&text)));
    buffer_free(&text);
    buffer_free(&outline);
}

/* What a template gives at any time fits its outline. Where %s may not have ten digits, %S takes its place. */
static void check_outlines(const char *template, int64_t run_time) {
    int64_t seconds = run_time / MICROS_PER_SECOND;
    bool has_ten_digits = !strpbrk(template, "+-") && seconds >= 1000000000 && seconds <= 9999999999;
    char *copy = string_printf("%s", template);
    for (char *at = copy; !has_ten_digits && (at = strstr(at, "%s"));)
        at[1] = 'S';
    check_outline(copy, run_time);
    free(copy);
}

static void check_duration(const char *text) {
    int64_t duration;
    REQUIRE(!duration_parse(text_of(text), &duration) ||
            (duration >= 0 && duration % MICROS_PER_SECOND == 0 && !text[strspn(text, "0123456789dhmsDHMS")]));
}

static void check_table_name(const char *template, int64_t run_time) {
    TableAddress address;
    Error error;
    if (table_address_init(&address, "d", template, run_time, &error)) {
        REQUIRE(is_utf8(text_of(address.name.table)) && !strpbrk(address.name.table, "\"'`\\.$;\n"));
        REQUIRE(!address.names_partition ||
                partition_start(address.partitioning, address.partition_time) == address.partition_time);
    }
    table_address_free(&address);
}

/* A listing asks only for the prefix, so no key outside it may be selected. */
static void check_selector(const Params *params, int64_t run_time, const char *key) {
    Selector selector;
    Selection selection;
    Error error;
    if (selector_init(&selector, params, run_time, &error)) {
        REQUIRE(selector_match(&selector, &(Object){.key = key}, &selection, &error));
        REQUIRE(selection != SELECTED || text_starts_with(text_of(key), selector.prefix));
    }
    selector_free(&selector);
}

static void check_periods(const Params *params, int64_t run_time) {
    Periods periods = {0};
    Error error;
    if (lookback_find_periods(&periods, params, run_time, &error)) {
        REQUIRE(periods.count > 0 && periods.times[periods.count - 1] == run_time);
        for (size_t i = 1; i < periods.count; i++)
            REQUIRE(periods.times[i - 1] < periods.times[i]);
    }
    lookback_free(&periods);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text input = {(const char *)data, size};
    char *template = take_line(&input), *path = string_printf("s3://%s", template);
    int64_t run_time = take_time(&input);
    char *key = take_line(&input), *lookback = take_line(&input);
    const Params params = {.values = {[PARAM_DATA_PATH] = path, [PARAM_LOOKBACK] = *lookback ? lookback : NULL}};
    REQUIRE(strpbrk(template, (const char[]){ANY_DIGIT, ANY_WORD, '\0'}) ||
            wildcard_matches(template, key) == matches_by_definition(template, text_of(key)));
    check_expansion(template, run_time);
    check_outlines(template, run_time);
    check_duration(lookback);
    check_table_name(template, run_time);
    check_selector(&params, run_time, key);
    check_periods(&params, run_time);
    free(template);
    free(path);
    free(key);
    free(lookback);
    return 0;
}
