/* dray's types as Redshift's, and the values that those cannot hold. */
#include <float.h>
#include <math.h>

#include "data/number.h"
#include "dest/drivers/redshift/redshift.h"

#define GREATEST_SCALE 37
#define NARROW_PRECISION 19 /* a DECIMAL of up to so many digits is a 64-bit integer */

bool redshift_is_decimal(const Field *field) {
    return (field->type == TYPE_NUMERIC || (field->type == TYPE_BIGNUMERIC && field->precision)) &&
           field_precision(field) <= NUMERIC_PRECISION && field_scale(field) <= GREATEST_SCALE;
}

void redshift_append_type(const Field *field, Buffer *sql) {
    static const char *const NAMES[TYPE_COUNT] = {
        [TYPE_BOOL] = "BOOLEAN",       [TYPE_DATE] = "DATE",
        [TYPE_TIME] = "TIME",          [TYPE_DATETIME] = "TIMESTAMP",
        [TYPE_INT64] = "BIGINT",       [TYPE_TIMESTAMP] = "TIMESTAMPTZ",
        [TYPE_NUMERIC] = TEXT_TYPE,    [TYPE_FLOAT64] = "DOUBLE PRECISION",
        [TYPE_BIGNUMERIC] = TEXT_TYPE, [TYPE_STRING] = TEXT_TYPE,
        [TYPE_JSON] = "SUPER",         [TYPE_BYTES] = BYTES_TYPE,
        [TYPE_RECORD] = "SUPER",       [TYPE_LIST] = "SUPER",
    };
    if (redshift_is_decimal(field))
        buffer_printf(sql, "DECIMAL(%d, %d)", field_precision(field), field_scale(field));
    else
        buffer_append_string(sql, NAMES[field->type]);
}

static const char *fault_of_text(Text text) {
    return text.size > MAX_TEXT_BYTES                ? "the text has more than the 65,535 bytes that Redshift holds."
           : memchr(text.data, '\0', text.size)      ? "the text has a NUL character, at which Redshift would cut it."
           : text_equals(text, text_of(NULL_MARKER)) ? "the text is what dray sends to Redshift for a null."
                                                     : NULL;
}

/* A number in a SUPER is a decimal of 38 digits, or else a double. */
static const char *fault_of_json(JsonFacts facts) {
    bool are_decimals = (int64_t)facts.most_digits + facts.greatest_magnitude <= NUMERIC_PRECISION;
    bool are_doubles = facts.most_digits <= DBL_DIG && facts.greatest_magnitude <= -DBL_MIN_10_EXP;
    return facts.size > MAX_VALUE_BYTES            ? "the value has more than the 1 MB that Redshift loads as SUPER."
           : facts.longest_string > MAX_TEXT_BYTES ? "a string has more than the 65,535 bytes that Redshift holds."
           : facts.has_nul                         ? "a string has a NUL character, at which Redshift would cut it."
           : facts.has_repeated_key                ? "an object has a key twice, and Redshift would drop one value."
           : !are_decimals && !are_doubles         ? "a number has more digits than Redshift's SUPER is sure to keep."
                                                   : NULL;
}

static const char *fault_of_decimal(const Column *column, size_t row) {
    const Field *field = column->field;
    Number number;
    if (field->precision != NARROW_PRECISION)
        return NULL;
    Int128 value = field->type == TYPE_NUMERIC                      ? ((const Int128 *)column->values)[row]
                   : number_scan(column_text(column, row), &number) ? number_to_decimal(&number, field->scale)
                                                                    : 0;
    return value > INT64_MAX || value < -INT64_MAX ? "in Redshift a decimal of 19 digits ends at 9223372036854775807."
                                                   : NULL;
}

static const char *fault_of(const Column *column, size_t row) {
    switch (column->field->type) {
    case TYPE_STRING: return fault_of_text(column_text(column, row));
    case TYPE_NUMERIC:
    case TYPE_BIGNUMERIC: return fault_of_decimal(column, row);
    case TYPE_FLOAT64:
        return fpclassify(((const double *)column->values)[row]) == FP_SUBNORMAL
                   ? "the number is nearer to zero than Redshift loads."
                   : NULL;
    case TYPE_BYTES:
        return column_text(column, row).size > MAX_VALUE_BYTES ? "the value has more than the 1 MB that Redshift holds."
                                                               : NULL;
    default: return fault_of_json(json_facts_of(column, row));
    }
}

bool redshift_holds(const Column *column, size_t row, Buffer *why) {
    const char *fault = fault_of(column, row);
    if (fault)
        buffer_append_string(why, fault);
    return !fault;
}
