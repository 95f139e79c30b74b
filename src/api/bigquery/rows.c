#include "api/bigquery/rows.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "data/json_text.h"
#include "data/moment.h"
#include "data/number.h"

#define MAX_PAGE_ROWS 100000
#define MAX_PAGE_BYTES (8 * MIB)

/* BigQuery has no list of lists. */
static Type shown_type(const Field *field) {
    return field->type == TYPE_LIST && field->children->type == TYPE_LIST ? TYPE_JSON : field->type;
}

/* Its replies use the older names. */
static const char *shown_name(Type type) {
    return type == TYPE_INT64     ? "INTEGER"
           : type == TYPE_FLOAT64 ? "FLOAT"
           : type == TYPE_BOOL    ? "BOOLEAN"
                                  : type_name(type);
}

static json_t *find_given(const json_t *given, const char *name) {
    for (size_t i = 0; i < json_array_size(given); i++) {
        const char *other = tree_text(json_array_get(given, i), "name");
        if (other && strcasecmp(other, name) == 0)
            return json_array_get(given, i);
    }
    return NULL;
}

static json_t *describe_field(const Field *field, json_t *given) {
    bool is_list = shown_type(field) == TYPE_LIST;
    const Field *value = is_list ? field->children : field;
    json_t *shown = given ? json_copy(given) : json_object();
    tree_set(shown, "name", json_string(field->name));
    tree_set(shown, "type", json_string(shown_name(shown_type(value))));
    tree_set(shown, "mode", json_string(is_list ? "REPEATED" : field->required ? "REQUIRED" : "NULLABLE"));
    tree_set(shown, "precision", value->precision ? json_sprintf("%d", value->precision) : NULL);
    bool has_scale = value->precision && (value->scale || tree_get(given, "scale"));
    tree_set(shown, "scale", has_scale ? json_sprintf("%d", value->scale) : NULL);
    tree_set(shown, "fields",
             value->type == TYPE_RECORD
                 ? bigquery_fields(value->children, value->child_count, tree_get(given, "fields"))
                 : NULL);
    return shown;
}

json_t *bigquery_fields(const Field *fields, size_t count, const json_t *given) {
    json_t *shown = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(shown, describe_field(&fields[i], find_given(given, fields[i].name)));
    return shown;
}

typedef struct Encoder {
    TimestampForm form;
    Buffer *out;
    Buffer scalar;
} Encoder;

static bool append_time(const Encoder *encoder, Type type, Text text) {
    int64_t time;
    if (!time_parse(text, &time) || !time_is_in_range(time))
        return false;
    Rfc3339 iso = rfc3339(time);
    buffer_append_char(encoder->out, '"');
    if (type == TYPE_DATE)
        buffer_append_text(encoder->out, text);
    else if (type == TYPE_DATETIME || encoder->form == TIMESTAMP_ISO)
        buffer_append(encoder->out, iso.text, strlen(iso.text) - (type == TYPE_DATETIME));
    else
        decimal_print(time, encoder->form == TIMESTAMP_SECONDS ? 6 : 0, encoder->out);
    buffer_append_char(encoder->out, '"');
    return true;
}

/* The text has a NUL after it. */
static bool append_scalar(const Encoder *encoder, Field *field, Text text) {
    if (field->type == TYPE_DATE || field->type == TYPE_DATETIME || field->type == TYPE_TIMESTAMP)
        return append_time(encoder, field->type, text);
    if (field->type == TYPE_FLOAT64 && !is_digit(text.data[text.size - 1]))
        text = text_of(strpbrk(text.data, "aA") ? "NaN" : text.data[0] == '-' ? "-Infinity" : "Infinity");
    errno = 0;
    if (field->type == TYPE_INT64 && strtoll(text.data, NULL, 10) && errno == ERANGE)
        field->type = TYPE_BIGNUMERIC;
    json_quote(text, encoder->out);
    return true;
}

static bool append_nested(Encoder *encoder, Field *field, JsonCursor *cursor);

static bool append_children(Encoder *encoder, Field *field, JsonCursor *cursor) {
    bool is_record = field->type == TYPE_RECORD, ok = json_take(cursor, is_record ? '{' : '[');
    buffer_append_string(encoder->out, is_record ? "{\"f\":[" : "[");
    for (size_t i = 0; ok && !json_take(cursor, is_record ? '}' : ']'); i++) {
        buffer_append_string(encoder->out, i ? ",{\"v\":" : "{\"v\":");
        ok = (!i || json_take(cursor, ',')) &&
             (!is_record || (i < field->child_count && json_take_string(cursor, NULL) && json_take(cursor, ':'))) &&
             append_nested(encoder, &field->children[is_record ? i : 0], cursor);
        buffer_append_char(encoder->out, '}');
    }
    buffer_append_string(encoder->out, is_record ? "]}" : "]");
    return ok;
}

/* Clients take a REPEATED field for a list without looking, so a null one is empty, as in BigQuery. */
static bool append_null(const Encoder *encoder, const Field *field) {
    buffer_append_string(encoder->out, shown_type(field) == TYPE_LIST ? "[]" : "null");
    return true;
}

static bool has_children(const Field *field) {
    return field->type == TYPE_RECORD || shown_type(field) == TYPE_LIST;
}

/* The text form of a nested value is JSON, which is read as text so that numbers keep their digits. */
static bool append_nested(Encoder *encoder, Field *field, JsonCursor *cursor) {
    if (json_peek(cursor) == 'n')
        return json_take_word(cursor, "null") && append_null(encoder, field);
    if (has_children(field))
        return append_children(encoder, field, cursor);
    Buffer *scalar = &encoder->scalar;
    buffer_clear(scalar);
    bool is_quoted = json_peek(cursor) == '"' && field->type != TYPE_JSON;
    return (is_quoted ? json_take_string(cursor, scalar) : json_take_value(cursor, 0, scalar)) &&
           append_scalar(encoder, field, (Text){buffer_string(scalar), scalar->size});
}

static bool append_value(Encoder *encoder, Field *field, Text text) {
    if (!text.data)
        return append_null(encoder, field);
    return has_children(field)
               ? append_children(encoder, field, &(JsonCursor){text.data, text.data + text.size, JSON_FINE})
               : append_scalar(encoder, field, text);
}

bool bigquery_append_row(Schema *columns, const Text *values, TimestampForm form, Buffer *out, Error *error) {
    Encoder encoder = {.form = form, .out = out};
    bool ok = true;
    for (size_t i = 0; ok && i < columns->count; i++) {
        buffer_append_string(out, i ? "},{\"v\":" : "{\"f\":[{\"v\":");
        ok = append_value(&encoder, &columns->fields[i], values[i]) ||
             FAIL(error, ERROR_USAGE, "Column %s holds %.100s, which BigQuery's type cannot. Select it as text.",
                  columns->fields[i].name, values[i].data);
    }
    buffer_append_string(out, "}]}");
    buffer_free(&encoder.scalar);
    return ok;
}

static bool read_form(const Call *call, TimestampForm *form, Error *error) {
    static const char *const NAMES[] = {
        [TIMESTAMP_SECONDS] = "FLOAT64", [TIMESTAMP_MICROS] = "INT64", [TIMESTAMP_ISO] = "ISO8601_STRING"};
    static const char NAMED[] = "formatOptions.timestampOutputFormat", AS_INTEGER[] = "formatOptions.useInt64Timestamp";
    const char *name = call_parameter(call, NAMED) ? call_parameter(call, NAMED) : tree_text(call->body, NAMED);
    *form =
        call_switch(call, AS_INTEGER) || tree_is_true(call->body, AS_INTEGER) ? TIMESTAMP_MICROS : TIMESTAMP_SECONDS;
    if (!name || strcmp(name, "TIMESTAMP_OUTPUT_FORMAT_UNSPECIFIED") == 0)
        return true;
    for (*form = 0; *form < COUNT_OF(NAMES); ++*form)
        if (strcmp(name, NAMES[*form]) == 0)
            return true;
    return FAIL(error, ERROR_USAGE, "%s is FLOAT64, INT64 or ISO8601_STRING, not \"%s\".", NAMED, name);
}

/* A page's token is the index of its first row. */
bool page_begin(Call *call, Schema *columns, RowPage *page, Error *error) {
    *page = (RowPage){.out = call_begin_list(call, "rows"), .columns = columns, .most = MAX_PAGE_ROWS};
    bool ok = call_count(call, "startIndex", &page->start, error) &&
              call_count(call, "pageToken", &page->start, error) &&
              call_count(call, "maxResults", &page->most, error) &&
              call_body_count(call, "maxResults", &page->most, error) && read_form(call, &page->form, error);
    page->most = MIN(page->most, MAX_PAGE_ROWS);
    return ok;
}

bool page_is_full(const RowPage *page) {
    return page->count == page->most || page->out->size >= MAX_PAGE_BYTES;
}

Flow page_add(void *context, const Text *values, size_t count, Error *error) {
    (void)count;
    RowPage *page = context;
    if (page_is_full(page))
        return FLOW_CONTINUE;
    buffer_append_string(page->out, page->count++ ? "," : "");
    return flow_if(bigquery_append_row(page->columns, values, page->form, page->out, error));
}

bool page_end(const RowPage *page, int64_t total, json_t *rest) {
    tree_set(rest, "totalRows", json_sprintf("%jd", (intmax_t)total));
    if (page->start + page->count < total)
        tree_set(rest, "pageToken", json_sprintf("%jd", (intmax_t)(page->start + page->count)));
    if (page->count)
        buffer_append_char(page->out, ']');
    else
        buffer_clear(page->out);
    size_t brace = page->out->size;
    tree_append(rest, page->out);
    page->out->data[brace] = page->count ? ',' : '{';
    json_decref(rest);
    return true;
}
