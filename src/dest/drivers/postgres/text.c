#include "dest/drivers/postgres/text.h"

#include <stdlib.h>

#include "data/base64.h"
#include "data/json_text.h"
#include "data/number.h"

#define FRACTION_DIGITS 6

/* PostgreSQL has no types of these numbers. */
#define REDSHIFT_SUPER 4000
#define REDSHIFT_VARBYTE 6551

/* The numbers of the built-in types, and of their arrays, never change. */
static const struct {
    Oid oid, array_oid;
    Type type;
} TYPES[] = {
    {16, 1000, TYPE_BOOL},     {17, 1001, TYPE_BYTES},    {20, 1016, TYPE_INT64},      {21, 1005, TYPE_INT64},
    {23, 1007, TYPE_INT64},    {700, 1021, TYPE_FLOAT64}, {701, 1022, TYPE_FLOAT64},   {1700, 1231, TYPE_BIGNUMERIC},
    {1082, 1182, TYPE_DATE},   {1083, 1183, TYPE_TIME},   {1114, 1115, TYPE_DATETIME}, {1184, 1185, TYPE_TIMESTAMP},
    {114, 199, TYPE_JSON},     {3802, 3807, TYPE_JSON},   {25, 1009, TYPE_STRING},     {1043, 1015, TYPE_STRING},
    {2950, 2951, TYPE_STRING},
};

Type pg_type_of(Oid oid) {
    if (oid == REDSHIFT_SUPER || oid == REDSHIFT_VARBYTE)
        return oid == REDSHIFT_SUPER ? TYPE_JSON : TYPE_BYTES;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (oid == TYPES[i].oid || oid == TYPES[i].array_oid)
            return oid == TYPES[i].oid ? TYPES[i].type : TYPE_LIST;
    return TYPE_STRING;
}

Type pg_element_type_of(Oid oid) {
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (oid == TYPES[i].array_oid)
            return TYPES[i].type;
    return TYPE_STRING;
}

static void print_bytes(Text value, Buffer *out) {
    Buffer bytes = {0};
    for (size_t i = text_starts_with(value, "\\x") ? 2 : 0; i + 1 < value.size; i += 2)
        buffer_append_char(&bytes, (char)(hex_digit_value(value.data[i]) * 16 + hex_digit_value(value.data[i + 1])));
    base64_encode(buffer_text(&bytes), out);
    buffer_free(&bytes);
}

/* The server leaves out a fraction's last zeros. */
static void print_time(Text value, Buffer *out) {
    const char *point = memchr(value.data, '.', value.size);
    size_t digits = point ? strspn(point + 1, "0123456789") : 0;
    size_t end = point ? (size_t)(point - value.data) + 1 + digits : value.size;
    buffer_append(out, value.data, end);
    buffer_append(out, "000000", point && digits < FRACTION_DIGITS ? FRACTION_DIGITS - digits : 0);
    buffer_append_text(out, text_after(value, end));
}

/* The value has a NUL after it. */
static void print_scalar(Type type, Text value, Buffer *out) {
    Number number;
    if (type == TYPE_BOOL)
        buffer_append_string(out, value.data[0] == 't' ? "true" : "false");
    else if (type == TYPE_BYTES)
        print_bytes(value, out);
    else if (type == TYPE_FLOAT64)
        double_print(strtod(value.data, NULL), out);
    else if (type == TYPE_BIGNUMERIC && number_scan(value, &number))
        number_print(&number, out);
    else if (type_in(type, TYPES_TEMPORAL))
        print_time(value, out);
    else if (type != TYPE_JSON || !json_compact(value, out))
        buffer_append_text(out, value);
}

/* Takes one element of an array's literal, and appends it as JSON. */
static const char *print_element(Type type, const char *at, Buffer *out) {
    Buffer element = {0}, text = {0};
    bool is_quoted = *at == '"';
    for (at += is_quoted; *at && (is_quoted ? *at != '"' : *at != ',' && *at != '}'); at++)
        buffer_append_char(&element, *(at += *at == '\\' && at[1]));
    if (!is_quoted && strcmp(buffer_string(&element), "NULL") == 0) {
        buffer_append_string(out, "null");
    } else {
        print_scalar(type, text_of(buffer_string(&element)), &text);
        Number number;
        bool is_bare = type == TYPE_BOOL || type == TYPE_JSON ||
                       (type_in(type, TYPES_NUMBER) && number_scan(buffer_text(&text), &number));
        (is_bare ? buffer_append_text(out, buffer_text(&text)) : json_quote(buffer_text(&text), out));
    }
    buffer_free(&element);
    buffer_free(&text);
    return at + (is_quoted && *at);
}

/* Bounds, as in [0:1]={1,2}, are dropped. */
static void print_array(Type type, const char *at, Buffer *out) {
    for (at = strchrnul(at, '{'); *at;) {
        if (strchr("{},", *at))
            buffer_append_char(out, (char)(*at == '{' ? '[' : *at == '}' ? ']' : ',')), at++;
        else
            at = print_element(type, at, out);
    }
}

void pg_print(Oid oid, Text value, Buffer *out) {
    if (pg_type_of(oid) == TYPE_LIST)
        print_array(pg_element_type_of(oid), value.data, out);
    else
        print_scalar(pg_type_of(oid), value, out);
}
