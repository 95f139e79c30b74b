#include "data/spread.h"

#include <math.h>

#define MIN_VALUES 500

static Text value_bytes(const Column *column, size_t index) {
    size_t width = column_value_width(column->field->type);
    return width ? (Text){(const char *)column->values + index * width, width} : column_text(column, index);
}

static bool is_short_decimal(double value) {
    return fabs(value) < 1e9 && rint(value * 1e6) / 1e6 == value;
}

Spread column_spread(const Column *column) {
    Type type = column->field->type;
    if (type == TYPE_BOOL || column->children)
        return SPREAD_UNKNOWN;
    TextMap distinct = {0};
    size_t values = 0, runs = 0, long_fractions = 0;
    for (size_t i = 0; i < column->length; i++) {
        if (!bit_is_set(column->validity, i))
            continue;
        values++;
        runs += i == 0 || !text_equals(value_bytes(column, i), value_bytes(column, i - 1));
        long_fractions += type == TYPE_FLOAT64 && !is_short_decimal(((const double *)column->values)[i]);
        text_map_put(&distinct, value_bytes(column, i), 0);
    }
    size_t distinct_count = distinct.count;
    text_map_free(&distinct);
    if (values < MIN_VALUES || values < column->length / 2 || runs < values / 8 || long_fractions)
        return SPREAD_UNKNOWN;
    if (!type_is_stored_as_bytes(type))
        return SPREAD_VARIED;
    return distinct_count < values / 4             ? SPREAD_FEW
           : distinct_count > values - values / 50 ? SPREAD_VARIED
                                                   : SPREAD_UNKNOWN;
}
