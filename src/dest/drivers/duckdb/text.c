#include "dest/drivers/duckdb/text.h"

#include "base/memory.h"
#include "data/base64.h"
#include "data/json_text.h"
#include "data/moment.h"
#include "data/number.h"
#include "dest/drivers/duckdb/types.h"

#define VALUE(CType) (((const CType *)view->data)[row])

static duckdb_vector child_of(const DuckVector *view, duckdb_vector vector, size_t index) {
    switch (view->id) {
    case DUCKDB_TYPE_LIST:
    case DUCKDB_TYPE_MAP: return duckdb_list_vector_get_child(vector);
    case DUCKDB_TYPE_ARRAY: return duckdb_array_vector_get_child(vector);
    default: return duckdb_struct_vector_get_child(vector, index);
    }
}

void duck_vector_open(DuckVector *view, duckdb_vector vector) {
    *view = (DuckVector){.type = duckdb_vector_get_column_type(vector), .data = duckdb_vector_get_data(vector)};
    view->validity = duckdb_vector_get_validity(vector);
    view->id = duckdb_get_type_id(view->type);
    view->is_json = view->id == DUCKDB_TYPE_VARCHAR && duck_is_json(view->type);
    if (view->id == DUCKDB_TYPE_STRUCT || view->id == DUCKDB_TYPE_UNION)
        view->child_count = duckdb_struct_type_child_count(view->type);
    else
        view->child_count =
            view->id == DUCKDB_TYPE_LIST || view->id == DUCKDB_TYPE_MAP || view->id == DUCKDB_TYPE_ARRAY;
    view->children = view->child_count ? NEW_ARRAY(DuckVector, view->child_count) : NULL;
    for (size_t i = 0; i < view->child_count; i++)
        duck_vector_open(&view->children[i], child_of(view, vector, i));
}

void duck_vector_close(DuckVector *view) {
    for (size_t i = 0; i < view->child_count; i++)
        duck_vector_close(&view->children[i]);
    free(view->children);
    duckdb_destroy_logical_type(&view->type);
}

bool duck_type_is_number(duckdb_type id) {
    return (id >= DUCKDB_TYPE_TINYINT && id <= DUCKDB_TYPE_DOUBLE) || id == DUCKDB_TYPE_HUGEINT ||
           id == DUCKDB_TYPE_UHUGEINT || id == DUCKDB_TYPE_DECIMAL || id == DUCKDB_TYPE_BIGNUM;
}

static Int128 integer_at(const DuckVector *view, duckdb_type id, size_t row) {
    switch (id) {
    case DUCKDB_TYPE_TINYINT: return VALUE(int8_t);
    case DUCKDB_TYPE_SMALLINT: return VALUE(int16_t);
    case DUCKDB_TYPE_INTEGER: return VALUE(int32_t);
    case DUCKDB_TYPE_BIGINT: return VALUE(int64_t);
    case DUCKDB_TYPE_UTINYINT: return VALUE(uint8_t);
    case DUCKDB_TYPE_USMALLINT: return VALUE(uint16_t);
    case DUCKDB_TYPE_UINTEGER: return VALUE(uint32_t);
    case DUCKDB_TYPE_UBIGINT: return VALUE(uint64_t);
    default: return VALUE(duckdb_hugeint).upper * ((Int128)1 << 64) + VALUE(duckdb_hugeint).lower;
    }
}

static Text bytes_at(const DuckVector *view, size_t row) {
    duckdb_string_t *string = (duckdb_string_t *)&VALUE(duckdb_string_t);
    return (Text){duckdb_string_t_data(string), duckdb_string_t_length(*string)};
}

static void print_owned(char *text, Buffer *out) {
    buffer_append_string(out, text ? text : "");
    duckdb_free(text);
}

/* A BIGNUM is three bytes of header and then the magnitude, all inverted when it is negative. */
static duckdb_value bignum_of(Text stored) {
    duckdb_bignum number = {(uint8_t *)text_copy(text_after(stored, 3)), stored.size - 3, !(stored.data[0] & 0x80)};
    for (size_t i = 0; number.is_negative && i < number.size; i++)
        number.data[i] = (uint8_t)~number.data[i];
    duckdb_value value = duckdb_create_bignum(number);
    free(number.data);
    return value;
}

/* The types that dray has no text form for, and dates beyond its range, are left to DuckDB. */
static duckdb_value value_at(const DuckVector *view, size_t row) {
    switch (view->id) {
    case DUCKDB_TYPE_DATE: return duckdb_create_date(VALUE(duckdb_date));
    case DUCKDB_TYPE_TIMESTAMP: return duckdb_create_timestamp(VALUE(duckdb_timestamp));
    case DUCKDB_TYPE_TIMESTAMP_TZ: return duckdb_create_timestamp_tz(VALUE(duckdb_timestamp));
    case DUCKDB_TYPE_TIMESTAMP_S: return duckdb_create_timestamp_s(VALUE(duckdb_timestamp_s));
    case DUCKDB_TYPE_TIMESTAMP_MS: return duckdb_create_timestamp_ms(VALUE(duckdb_timestamp_ms));
    case DUCKDB_TYPE_TIMESTAMP_NS: return duckdb_create_timestamp_ns(VALUE(duckdb_timestamp_ns));
    case DUCKDB_TYPE_TIME_NS: return duckdb_create_time_ns(VALUE(duckdb_time_ns));
    case DUCKDB_TYPE_TIME_TZ: return duckdb_create_time_tz_value(VALUE(duckdb_time_tz));
    case DUCKDB_TYPE_INTERVAL: return duckdb_create_interval(VALUE(duckdb_interval));
    case DUCKDB_TYPE_HUGEINT: return duckdb_create_hugeint(VALUE(duckdb_hugeint));
    case DUCKDB_TYPE_UHUGEINT: return duckdb_create_uhugeint(VALUE(duckdb_uhugeint));
    case DUCKDB_TYPE_BIGNUM: return bignum_of(bytes_at(view, row));
    case DUCKDB_TYPE_BIT:
        return duckdb_create_bit((duckdb_bit){(uint8_t *)bytes_at(view, row).data, bytes_at(view, row).size});
    case DUCKDB_TYPE_UUID:
        return duckdb_create_uuid(
            (duckdb_uhugeint){VALUE(duckdb_uhugeint).lower, VALUE(duckdb_uhugeint).upper ^ (UINT64_C(1) << 63)});
    default: return duckdb_create_varchar("(cast this type to VARCHAR to see it)");
    }
}

static bool print_time(const DuckVector *view, size_t row, Buffer *out) {
    if (view->id == DUCKDB_TYPE_TIME && VALUE(int64_t) < MICROS_PER_DAY)
        time_of_day_print(VALUE(int64_t), out);
    else if (view->id == DUCKDB_TYPE_TIME)
        buffer_append_string(out, "24:00:00");
    else if (view->id == DUCKDB_TYPE_TIMESTAMP && time_is_in_range(VALUE(int64_t)))
        datetime_print(VALUE(int64_t), out);
    else if (view->id == DUCKDB_TYPE_TIMESTAMP_TZ && time_is_in_range(VALUE(int64_t)))
        timestamp_print(VALUE(int64_t), out);
    else
        return false;
    return true;
}

static void print_scalar(const DuckVector *view, size_t row, Buffer *out) {
    duckdb_type id = view->id;
    if (id == DUCKDB_TYPE_VARCHAR) {
        buffer_append_text(out, bytes_at(view, row));
    } else if (id >= DUCKDB_TYPE_TINYINT && id <= DUCKDB_TYPE_UBIGINT) {
        decimal_print(integer_at(view, id, row), 0, out);
    } else if (id == DUCKDB_TYPE_DOUBLE) {
        double_print(VALUE(double), out);
    } else if (id == DUCKDB_TYPE_FLOAT) {
        float_print(VALUE(float), out);
    } else if (id == DUCKDB_TYPE_BOOLEAN) {
        buffer_append_string(out, VALUE(bool) ? "true" : "false");
    } else if (id == DUCKDB_TYPE_DECIMAL) {
        decimal_print(integer_at(view, duckdb_decimal_internal_type(view->type), row), duckdb_decimal_scale(view->type),
                      out);
    } else if (id == DUCKDB_TYPE_BLOB) {
        base64_encode(bytes_at(view, row), out);
    } else if (id == DUCKDB_TYPE_ENUM) {
        idx_t index = (idx_t)integer_at(view, duckdb_enum_internal_type(view->type), row);
        print_owned(duckdb_enum_dictionary_value(view->type, index), out);
    } else if (!print_time(view, row, out)) {
        duckdb_value value = value_at(view, row);
        print_owned(duckdb_get_varchar(value), out);
        duckdb_destroy_value(&value);
    }
}

static void print_as_json(const DuckVector *view, size_t row, bool as_key, Buffer *out) {
    Buffer text = {0};
    if (view->id == DUCKDB_TYPE_UNION && duckdb_validity_row_is_valid(view->validity, row)) {
        print_as_json(&view->children[1 + ((const uint8_t *)view->children->data)[row]], row, as_key, out);
        return;
    }
    if (!duck_print(view, row, &text))
        buffer_append_string(out, "null");
    else if (!as_key && (view->child_count || view->is_json || view->id == DUCKDB_TYPE_BOOLEAN ||
                         (duck_type_is_number(view->id) && is_digit(text.data[text.size - 1]))))
        buffer_append_text(out, buffer_text(&text));
    else
        json_quote(buffer_text(&text), out);
    buffer_free(&text);
}

static void print_elements(const DuckVector *view, duckdb_list_entry list, Buffer *out) {
    bool is_map = view->id == DUCKDB_TYPE_MAP;
    buffer_append_char(out, is_map ? '{' : '[');
    for (size_t i = list.offset; i < list.offset + list.length; i++) {
        if (i > list.offset)
            buffer_append_char(out, ',');
        if (is_map) {
            print_as_json(&view->children->children[0], i, true, out);
            buffer_append_char(out, ':');
        }
        print_as_json(is_map ? &view->children->children[1] : view->children, i, false, out);
    }
    buffer_append_char(out, is_map ? '}' : ']');
}

static void print_members(const DuckVector *view, size_t row, Buffer *out) {
    for (size_t i = 0; i < view->child_count; i++) {
        char *name = duckdb_struct_type_child_name(view->type, i);
        buffer_append_char(out, i ? ',' : '{');
        json_quote(text_of(name), out);
        buffer_append_char(out, ':');
        print_as_json(&view->children[i], row, false, out);
        duckdb_free(name);
    }
    buffer_append_char(out, '}');
}

bool duck_print(const DuckVector *view, size_t row, Buffer *out) {
    if (!duckdb_validity_row_is_valid(view->validity, row))
        return false;
    if (!view->child_count) {
        print_scalar(view, row, out);
    } else if (view->id == DUCKDB_TYPE_UNION) {
        return duck_print(&view->children[1 + ((const uint8_t *)view->children->data)[row]], row, out);
    } else if (view->id == DUCKDB_TYPE_STRUCT) {
        print_members(view, row, out);
    } else if (view->id == DUCKDB_TYPE_ARRAY) {
        idx_t size = duckdb_array_type_array_size(view->type);
        print_elements(view, (duckdb_list_entry){row * size, size}, out);
    } else {
        print_elements(view, VALUE(duckdb_list_entry), out);
    }
    return true;
}
