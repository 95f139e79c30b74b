/* One text as a value of every type, as a column's name and as a schema. Input: parameters, which bring in time
 * patterns, zones and separators, then the text. */
#include "data/column_text.h"
#include "data/name.h"
#include "data/quick.h"
#include "data/schema_text.h"
#include "data/spelling.h"
#include "fuzz.h"

static const ValueRules DEFAULT_RULES;

/* Replaces `printed` with the value's text form. */
static Parsed parse(const Field *field, Text text, const ValueRules *rules, Buffer *printed) {
    Column column;
    column_init(&column, field);
    Parsed parsed = value_append_slowly(&column, text, rules);
    REQUIRE(column.length == (parsed != PARSED_NOT));
    buffer_clear(printed);
    if (column.length) {
        REQUIRE(column_is_in_range(&column, 0));
        column_print(&column, 0, printed);
    }
    column_free(&column);
    return parsed;
}

static void check_quick_way(const Field *field, Text text, Parsed parsed, Text printed) {
    Buffer padded = {0}, quick = {0};
    buffer_append_text(&padded, text);
    memset(buffer_reserve(&padded, QUICK_PADDING), text.size % 2 ? '7' : '.', QUICK_PADDING);
    Column column;
    column_init(&column, field);
    if (quick_append(&column, field->type, buffer_text(&padded))) {
        column_print(&column, 0, &quick);
        REQUIRE(parsed == PARSED_EXACT && are_same(printed, buffer_text(&quick)));
    }
    column_free(&column);
    buffer_free(&padded);
    buffer_free(&quick);
}

/* A value prints and reads back the same, and what a guessed type takes, a declared one takes alike. */
static void check_type(Type type, Text text, const ValueRules *rules) {
    const Field declared = {.type = type}, inferred = {.type = type, .origin = FIELD_INFERRED};
    Buffer printed = {0}, again = {0};
    Parsed parsed = parse(&declared, text, rules, &printed);
    if (parsed != PARSED_NOT) {
        REQUIRE(parse(&declared, buffer_text(&printed), &DEFAULT_RULES, &again) == PARSED_EXACT);
        REQUIRE(are_same(buffer_text(&printed), buffer_text(&again)));
    }
    Parsed guessed = parse(&inferred, text, rules, &again);
    REQUIRE(guessed == PARSED_NOT || (guessed == parsed && are_same(buffer_text(&printed), buffer_text(&again))));
    REQUIRE(type > TYPE_BIGNUMERIC || (guessed != PARSED_NOT) == (value_types(text, rules, TYPE_BIT(type)) != 0));
    if (value_rules_are_usual(rules, &inferred))
        check_quick_way(&inferred, text, guessed, buffer_text(&again));
    buffer_free(&printed);
    buffer_free(&again);
}

static void check_against_strtod(const char *text) {
    Number number;
    double value;
    bool round_trips;
    if (number_scan(text_of(text), &number) && number_to_double(&number, &value, &round_trips))
        REQUIRE(value == strtod(text, NULL));
}

static size_t count_digits(Text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += is_digit(text.data[i]) && text.data[i] != '0';
    return count;
}

/* A number's reading loses no digit, and a date is in doubt only if it exists both ways. */
static void check_spellings(Text text) {
    Spelling spelling;
    Moment moment;
    for (int is_declared = 0; is_declared < 2; is_declared++)
        if (spelling_of_number(text, is_declared, &spelling))
            REQUIRE(count_digits(text_of(spelling.readings[0])) == count_digits(text));
    if (spelling_of_moment(text, &spelling) && spelling.doubt == DOUBT_ORDER)
        REQUIRE(moment_scan(text_of(spelling.readings[0]), &moment) ==
                moment_scan(text_of(spelling.readings[1]), &moment));
}

/* A file that spells a column as dray named it must find that column. */
static void check_name(Text spelling) {
    Buffer names[2] = {0}, keys[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        name_clean(i ? buffer_text(&names[0]) : spelling, &names[i]);
        name_key(buffer_text(&names[i]), &keys[i]);
    }
    REQUIRE(is_utf8(buffer_text(&names[0])) && !strpbrk(buffer_string(&names[0]), "\"'`\\ \n"));
    REQUIRE(are_same(buffer_text(&keys[0]), buffer_text(&keys[1])));
    for (size_t i = 0; i < 2; i++) {
        buffer_free(&names[i]);
        buffer_free(&keys[i]);
    }
}

static void check_written_schema(const Schema *schema, char *written, bool (*read)(const char *, Schema *, Error *)) {
    Schema again = {0};
    Error error;
    REQUIRE(read(written, &again, &error) && again.count == schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *before = &schema->fields[i], *after = &again.fields[i];
        REQUIRE(are_same(text_of(before->name), text_of(after->name)));
        REQUIRE(field_same_type(before, after) && before->required == after->required);
    }
    schema_free(&again);
    free(written);
}

static void check_schema(const char *text) {
    Schema schema = {0};
    Error error;
    if (schema_parse(text, &schema, &error)) {
        check_written_schema(&schema, schema_to_text(&schema, SCHEMA_STORED), schema_recall);
        check_written_schema(&schema, schema_to_argument(&schema), schema_parse);
    }
    schema_free(&schema);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text input = {(const char *)data, size};
    Params params = {0};
    Settings settings;
    if (take_settings(&input, &params, &settings)) {
        Text text = text_trim(input);
        for (Type type = TYPE_BOOL; type <= TYPE_BYTES; type++)
            check_type(type, text, &settings.format.values);
        check_spellings(text);
        check_name(input);
        char *string = text_copy(text);
        check_against_strtod(string);
        check_schema(string);
        free(string);
    }
    settings_free(&settings);
    params_free(&params);
    return 0;
}
