/* Results, whose values all come as text, in dray's text forms. One partition is in memory at a time. */
#include "base/memory.h"
#include "data/base64.h"
#include "data/json_text.h"
#include "data/moment.h"
#include "data/number.h"
#include "dest/drivers/snowflake/snowflake.h"

#define NANOSECOND_DIGITS 9
#define SECOND_DIGITS 12

/* Seconds since 1970 or midnight. The offset that may follow them does not move the instant. */
static bool print_time(Type type, Text text, Buffer *out) {
    Number seconds;
    if (!number_scan((Text){text.data, strcspn(text.data, " ")}, &seconds) ||
        !number_fits_decimal(&seconds, SECOND_DIGITS + NANOSECOND_DIGITS, NANOSECOND_DIGITS))
        return false;
    Int128 nanos = number_to_decimal(&seconds, NANOSECOND_DIGITS);
    int64_t micros = (int64_t)(nanos / 1000 - (nanos % 1000 < 0));
    if (!time_is_in_range(micros))
        return false;
    (type == TYPE_TIME ? time_of_day_print : type == TYPE_DATETIME ? datetime_print : timestamp_print)(micros, out);
    return true;
}

static void print_bytes(Text hex, Buffer *out) {
    Buffer bytes = {0};
    for (size_t i = 0; i + 1 < hex.size; i += 2)
        buffer_append_char(&bytes, (char)(hex_digit_value(hex.data[i]) * 16 + hex_digit_value(hex.data[i + 1])));
    base64_encode(buffer_text(&bytes), out);
    buffer_free(&bytes);
}

/* Returns false for what is shown as it came. */
static bool print_value(Type type, Text text, Buffer *out) {
    Number number;
    switch (type) {
    case TYPE_BOOL: buffer_append_string(out, strchr("tT1", text.data[0]) ? "true" : "false"); return true;
    case TYPE_FLOAT64: double_print(strtod(text.data, NULL), out); return true;
    case TYPE_DATE: date_print(strtol(text.data, NULL, 10), out); return true;
    case TYPE_BYTES: print_bytes(text, out); return true;
    case TYPE_JSON: return json_compact(text, out);
    case TYPE_NUMERIC: return number_scan(text, &number) && (number_print(&number, out), true);
    default: return type_in(type, TYPES_TEMPORAL) && print_time(type, text, out);
    }
}

typedef struct Delivery {
    const RowSink *sink;
    size_t count;
    Type *types;
    Buffer *texts;
    Text *values;
    json_int_t rows;
} Delivery;

static bool fail_incomplete(Error *error) {
    error_set(error, ERROR_NETWORK, "Snowflake's result is not complete.");
    error->retry = true;
    return false;
}

static Flow send_row(Delivery *delivery, const json_t *row, Error *error) {
    if (json_array_size(row) != delivery->count)
        return flow_if(fail_incomplete(error));
    for (size_t i = 0; i < delivery->count; i++) {
        const json_t *cell = json_array_get(row, i);
        Text value = {json_string_value(cell), json_string_length(cell)};
        Buffer *text = &delivery->texts[i];
        buffer_clear(text);
        delivery->values[i] = value.data && print_value(delivery->types[i], value, text)
                                  ? (Text){buffer_string(text), text->size}
                                  : value;
    }
    delivery->rows++;
    return delivery->sink->row(delivery->sink->context, delivery->values, delivery->count, error);
}

static Flow send_page(Delivery *delivery, const json_t *page, Error *error) {
    const json_t *rows = tree_get(page, "data");
    Flow flow = FLOW_CONTINUE;
    for (size_t i = 0; flow == FLOW_CONTINUE && i < json_array_size(rows); i++)
        flow = send_row(delivery, json_array_get(rows, i), error);
    return flow;
}

static bool send_pages(Snowflake *snowflake, const Request *request, Delivery *delivery, Error *error) {
    const json_t *about = tree_get(request->reply, "resultSetMetaData");
    Flow flow = send_page(delivery, request->reply, error);
    for (size_t i = 1; flow == FLOW_CONTINUE && i < json_array_size(tree_get(about, "partitionInfo")); i++) {
        json_t *page;
        flow =
            request_read_partition(snowflake, request, i, &page, error) ? send_page(delivery, page, error) : FLOW_FAIL;
        json_decref(page);
    }
    if (flow != FLOW_CONTINUE)
        return flow == FLOW_STOP;
    return delivery->rows == json_integer_value(tree_get(about, "numRows")) || fail_incomplete(error);
}

/* An INT64 may be wider than its name says. */
static Field describe_column(const json_t *description) {
    const char *name = tree_text(description, "name");
    Field field = {.name = name ? name : "", .type = snowflake_type_of(description)};
    json_int_t scale = json_integer_value(tree_get(description, "scale")),
               whole = json_integer_value(tree_get(description, "precision")) - scale;
    if (field.type == TYPE_COUNT)
        field.type = TYPE_STRING;
    else if (field.type == TYPE_NUMERIC && !scale)
        field.type = TYPE_INT64;
    else if (field.type == TYPE_NUMERIC && (scale > NUMERIC_SCALE || whole > NUMERIC_PRECISION - NUMERIC_SCALE))
        field.type = TYPE_BIGNUMERIC;
    return field;
}

static void begin(Delivery *delivery, const json_t *descriptions, Schema *schema) {
    ResultColumn *columns = NEW_ARRAY(ResultColumn, delivery->count);
    for (size_t i = 0; i < delivery->count; i++) {
        Field field = describe_column(json_array_get(descriptions, i));
        delivery->types[i] = snowflake_type_of(json_array_get(descriptions, i));
        columns[i] = (ResultColumn){field.name, type_in(field.type, TYPES_NUMBER)};
        if (schema)
            schema_add(schema, &field);
    }
    if (delivery->sink && delivery->sink->begin)
        delivery->sink->begin(delivery->sink->context, columns, delivery->count);
    free(columns);
}

static bool deliver(Snowflake *snowflake, const Request *request, Schema *columns, const RowSink *sink, Error *error) {
    const json_t *descriptions = tree_get(request->reply, "resultSetMetaData.rowType");
    size_t count = json_array_size(descriptions);
    if (!count)
        return fail_incomplete(error);
    Delivery delivery = {sink, count, NEW_ARRAY(Type, count), NEW_ARRAY(Buffer, count), NEW_ARRAY(Text, count), 0};
    begin(&delivery, descriptions, columns);
    bool ok = !sink || !sink->row || send_pages(snowflake, request, &delivery, error);
    for (size_t i = 0; i < count; i++)
        buffer_free(&delivery.texts[i]);
    free(delivery.types);
    free(delivery.texts);
    free(delivery.values);
    return ok;
}

bool snowflake_run(Snowflake *snowflake, Request *request, Schema *columns, const RowSink *sink, Error *error) {
    bool ok = request_run(snowflake, request, error) &&
              (!(columns || sink) || deliver(snowflake, request, columns, sink, error));
    request_free(request);
    return ok;
}
