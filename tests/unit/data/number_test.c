#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/quick.h"
#include "values.h"

#define BIG_LIMIT "578960446186580977117854925043439539266.3499233282028201972879200395656481996"

static const ValueRules USUAL = {0};

static void reads_declared_and_inferred_numbers(void **state) {
    (void)state;
    static const struct {
        Type type;
        const char *text, *declared, *inferred;
    } CASES[] = {
        {TYPE_INT64, "9223372036854775807", "9223372036854775807", "9223372036854775807"},
        {TYPE_INT64, "-9223372036854775808", "-9223372036854775808", "-9223372036854775808"},
        {TYPE_INT64, "9223372036854775808", "no", "no"},
        {TYPE_INT64, "-9223372036854775809", "no", "no"},
        {TYPE_INT64, "00417", "417", "no"},
        {TYPE_INT64, "+49", "49", "no"},
        {TYPE_INT64, "1.0", "no", "no"},
        {TYPE_INT64, "1e3", "no", "no"},
        {TYPE_INT64, "1,000", "no", "no"},
        {TYPE_INT64, "-", "no", "no"},
        {TYPE_FLOAT64, "0.30000000000000004", "0.30000000000000004", "0.30000000000000004"},
        {TYPE_FLOAT64, "0.10000000000000001", "0.1 rounded", "no"},
        {TYPE_FLOAT64, "9007199254740993", "9007199254740992 rounded", "no"},
        {TYPE_FLOAT64, "9007199254740994", "9007199254740994", "no"},
        {TYPE_FLOAT64, "5.684341886080802e-14", "5.684341886080802e-14", "5.684341886080802e-14"},
        {TYPE_FLOAT64, "1.7976931348623157e308", "1.7976931348623157e+308", "1.7976931348623157e+308"},
        {TYPE_FLOAT64, "5e-324", "5e-324", "5e-324"},
        {TYPE_FLOAT64, "1e309", "no", "no"},
        {TYPE_FLOAT64, "1e-99999999999999999999", "no", "no"},
        {TYPE_FLOAT64, "-0.0", "-0", "-0"},
        {TYPE_FLOAT64, "5.", "5", "no"},
        {TYPE_FLOAT64, "-inf", "-Infinity", "no"},
        {TYPE_FLOAT64, "NaN", "NaN", "no"},
        {TYPE_FLOAT64, "0x10", "no", "no"},
        {TYPE_FLOAT64, ".", "no", "no"},
        {TYPE_NUMERIC, "-99999999999999999999999999999.999999999", "-99999999999999999999999999999.999999999",
         "-99999999999999999999999999999.999999999"},
        {TYPE_NUMERIC, "1e29", "no", "no"},
        {TYPE_NUMERIC, "0.0000000001", "no", "no"},
        {TYPE_NUMERIC, "1.500000000000e2", "150", "150"},
        {TYPE_NUMERIC, "0e999", "0", "0"},
        {TYPE_BIGNUMERIC, BIG_LIMIT "7", BIG_LIMIT "7", BIG_LIMIT "7"},
        {TYPE_BIGNUMERIC, BIG_LIMIT "8", "no", "no"},
        {TYPE_BIGNUMERIC, "-" BIG_LIMIT "8", "-" BIG_LIMIT "8", "-" BIG_LIMIT "8"},
        {TYPE_BIGNUMERIC, "-012.50e-3", "-0.0125", "no"},
        {TYPE_BIGNUMERIC, "1e-39", "no", "no"},
        {TYPE_BOOL, "TRUE", "true", "true"},
        {TYPE_BOOL, "n", "false", "no"},
        {TYPE_BOOL, "1", "true", "no"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_parsed((Field){.type = CASES[i].type}, &USUAL, CASES[i].text, CASES[i].declared);
        expect_parsed((Field){.type = CASES[i].type, .origin = FIELD_INFERRED}, &USUAL, CASES[i].text,
                      CASES[i].inferred);
    }
}

static void keeps_to_a_fields_limits(void **state) {
    (void)state;
    Field money = {.type = TYPE_NUMERIC, .precision = 5, .scale = 2};
    expect_parsed(money, &USUAL, "-999.990", "-999.99");
    expect_parsed(money, &USUAL, "1000", "no");
    expect_parsed(money, &USUAL, "1.125", "no");
    Field tiny = {.type = TYPE_INT64, .least = -128, .greatest = 127};
    expect_parsed(tiny, &USUAL, "-128", "-128");
    expect_parsed(tiny, &USUAL, "128", "no");
    assert_false(value_rules_are_usual(&USUAL, &tiny));
}

static void never_drops_a_decimal_mark_as_grouping(void **state) {
    (void)state;
    static const struct {
        const char *point, *thousands, *text, *expected;
    } CASES[] = {
        {",", ".", "-1.234.567,89", "-1234567.89"},
        {",", ".", "1.5", "no"},
        {",", ".", "0.125", "no"},
        {",", ".", "1234.567", "no"},
        {",", NULL, "1.234", "no"},
        {",", "\u00A0", "1\u00A0234,5", "1234.5"},
        {NULL, ".", "1234.567", "no"},
        {NULL, ".", "1.234,5", "1234.5"},
        {NULL, ",", "12,34,567.5", "1234567.5"},
        {NULL, ",", "1,23", "no"},
        {NULL, ",", "-0,125", "no"},
        {NULL, ",", "1.234,5", "no"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ValueRules rules = {.decimal_separator = CASES[i].point, .thousands_separator = CASES[i].thousands};
        expect_parsed((Field){.type = TYPE_NUMERIC}, &rules, CASES[i].text, CASES[i].expected);
    }
}

static void quick_and_slow_paths_agree_with_libc(void **state) {
    (void)state;
    size_t quick_count = 0;
    for (int round = 0; round < 200000; round++) {
        char text[24 + QUICK_PADDING] = {0};
        for (size_t i = 0, size = random_below(24); i < size; i++)
            text[i] = random_of(random_below(8) ? "00123456789" : i ? "...e-+ " : "-");
        Number number;
        int64_t quick_integer = 0, integer = 0;
        double quick_real = 0, real = 0, expected = strtod(text, NULL);
        bool round_trips = false, scanned = number_scan(text_of(text), &number);
        bool is_integer = scanned && number_to_int64(&number, &integer);
        bool is_real = scanned && number_to_double(&number, &real, &round_trips);
        if (is_integer)
            assert_int_equal(integer, strtoll(text, NULL, 10));
        if (is_real)
            assert_memory_equal(&real, &expected, sizeof real);
        if (quick_int64(text_of(text), &quick_integer))
            assert_true(is_integer && number.is_plain && quick_integer == integer);
        if (quick_double(text_of(text), &quick_real)) {
            assert_true(round_trips && number.is_plain);
            assert_memory_equal(&quick_real, &expected, sizeof real);
            quick_count++;
        }
    }
    assert_true(quick_count > 10000);
}

/* Of all the spellings of a double, exactly those with the digits that it prints as round-trip. */
static void check_printing(double value) {
    Buffer printed = {0};
    Number shortest, number;
    double_print(value, &printed);
    assert_true(strtod(buffer_string(&printed), NULL) == value);
    assert_true(number_scan(buffer_text(&printed), &shortest));
    double read;
    bool round_trips;
    assert_true(number_to_double(&shortest, &read, &round_trips) && round_trips);
    char longest[40];
    snprintf(longest, sizeof longest, "%.16e", value);
    assert_true(number_scan(text_of(longest), &number) && number_to_double(&number, &read, &round_trips));
    assert_int_equal(round_trips, number.digit_count == shortest.digit_count);
    buffer_free(&printed);
}

static void printed_doubles_read_back(void **state) {
    (void)state;
    for (int exponent = -1074; exponent < 1024; exponent++)
        check_printing(ldexp(1, exponent));
    for (int round = 0; round < 20000; round++) {
        int exponent = round % 4 ? (int)random_below(100) - 90 : (int)random_below(2000) - 1050;
        check_printing(ldexp((double)(random_bits() >> 11), exponent));
    }
}

static void prints_floats_in_their_own_precision(void **state) {
    (void)state;
    Buffer out = {0};
    float_print(0.1F, &out);
    expect_text(&out, "0.1", "0.1F");
    float_print(16777216.0F, &out);
    expect_text(&out, "16777216", "2^24");
}

static void printed_decimals_read_back(void **state) {
    (void)state;
    for (int round = 0; round < 20000; round++) {
        Int128 value = 0;
        for (size_t digits = random_below(39); digits > 0; digits--)
            value = value * 10 + (random_of("000123456789") - '0');
        value = round % 2 ? -value : value;
        int scale = (int)random_below(39);
        Buffer printed = {0};
        Number number;
        decimal_print(value, scale, &printed);
        assert_true(number_scan(buffer_text(&printed), &number) && number.is_plain);
        assert_true(number_fits_decimal(&number, 38, scale) && number_to_decimal(&number, scale) == value);
        buffer_free(&printed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_declared_and_inferred_numbers),
        cmocka_unit_test(keeps_to_a_fields_limits),
        cmocka_unit_test(never_drops_a_decimal_mark_as_grouping),
        cmocka_unit_test(quick_and_slow_paths_agree_with_libc),
        cmocka_unit_test(printed_doubles_read_back),
        cmocka_unit_test(prints_floats_in_their_own_precision),
        cmocka_unit_test(printed_decimals_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
