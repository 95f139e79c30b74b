/* DuckDB's own casts change values without a word (a large BIGINT to DOUBLE, 1.5e-12 to DECIMAL, 7 to "7.0"), so a
 * conversion goes through the value's text, and is tried before it is made. */
#include "dest/drivers/duckdb/convert.h"

#include "dest/drivers/duckdb/duck.h"
#include "dest/drivers/duckdb/types.h"
#include "dest/sql/sql.h"

/* The most digits of a DECIMAL that DuckDB keeps in 64 bits. It parses a longer one thirty times as slowly. */
#define SHORT_PRECISION 18

/* An expression for the text of a value, without needless zeros. */
static void append_as_text(const Field *field, const char *value, Buffer *sql) {
    if (field->type == TYPE_FLOAT64)
        sql_append(sql, "regexp_replace(CAST(%S AS VARCHAR), '\\.0$', '')", value);
    else if (field->type == TYPE_NUMERIC && field_scale(field) > 0)
        sql_append(sql, "rtrim(rtrim(CAST(%S AS VARCHAR), '0'), '.')", value);
    else if (field->type == TYPE_BYTES)
        sql_append(sql, "to_base64(%S)", value);
    else
        sql_append(sql, field->child_count ? "CAST(to_json(%S) AS VARCHAR)" : "CAST(%S AS VARCHAR)", value);
}

static void append_cast(const char *value, const Field *to, Buffer *sql) {
    sql_append(sql, "TRY_CAST(%S AS ", value);
    duck_append_type(to, sql);
    buffer_append_char(sql, ')');
}

static void append_by_text(const Field *from, const Field *to, const char *value, Buffer *sql) {
    Buffer text = {0};
    append_as_text(from, value, &text);
    append_cast(buffer_string(&text), to, sql);
    buffer_free(&text);
}

/* A double has at most 17 digits, so they fit a short DECIMAL whose scale suits its size. */
static void append_double_as_decimal(const Field *from, const Field *to, const char *value, Buffer *sql) {
    Buffer short_decimal = {0};
    buffer_append_string(sql, "CASE");
    for (int64_t scale = NUMERIC_SCALE; scale > 0; scale -= 2) {
        buffer_clear(&short_decimal);
        sql_append(&short_decimal, "TRY_CAST(CAST(%S AS VARCHAR) AS DECIMAL(%I, %I))", value, (int64_t)SHORT_PRECISION,
                   scale);
        sql_append(sql, " WHEN abs(%S) < 1e%I THEN ", value, SHORT_PRECISION - scale);
        append_cast(buffer_string(&short_decimal), to, sql);
    }
    buffer_append_string(sql, " ELSE ");
    append_by_text(from, to, value, sql);
    buffer_append_string(sql, " END");
    buffer_free(&short_decimal);
}

/* A short text without an exponent fits a short DECIMAL in the same way. */
static void append_text_as_decimal(const Field *to, const char *value, Buffer *sql) {
    Buffer short_decimal = {0};
    buffer_append_string(sql, "CASE");
    for (int64_t scale = NUMERIC_SCALE; scale >= 0; scale -= 3) {
        buffer_clear(&short_decimal);
        sql_append(&short_decimal, "TRY_CAST(%S AS DECIMAL(%I, %I))", value, (int64_t)SHORT_PRECISION, scale);
        sql_append(sql, " WHEN regexp_full_match(%S, '-?[0-9]{1,%I}(\\.[0-9]{0,%I})?') THEN ", value,
                   SHORT_PRECISION - scale, scale);
        append_cast(buffer_string(&short_decimal), to, sql);
    }
    buffer_append_string(sql, " ELSE ");
    append_cast(value, to, sql);
    buffer_append_string(sql, " END");
    buffer_free(&short_decimal);
}

/* Between integers and decimals a cast can only round, which the way back shows. */
static bool needs_no_text(const Field *from, const Field *to) {
    TypeSet exact = TYPE_BIT(TYPE_INT64) | TYPE_BIT(TYPE_NUMERIC);
    return field_only_grows(from, to) || (type_in(from->type, exact) && type_in(to->type, exact));
}

static void append_converted(const Field *from, const Field *to, const char *value, Buffer *sql) {
    bool is_to_decimal = to->type == TYPE_NUMERIC && field_scale(to) <= NUMERIC_SCALE;
    if (needs_no_text(from, to))
        append_cast(value, to, sql);
    else if (is_to_decimal && from->type == TYPE_FLOAT64)
        append_double_as_decimal(from, to, value, sql);
    else if (is_to_decimal && (from->type == TYPE_STRING || from->type == TYPE_BIGNUMERIC))
        append_text_as_decimal(to, value, sql);
    else
        append_by_text(from, to, value, sql);
}

void duck_append_conversion(const Field *from, const Field *to, Buffer *sql) {
    Buffer column = {0};
    sql_append(&column, "%N", from->name);
    if (from->origin == FIELD_UNTYPED)
        buffer_append_string(sql, "NULL");
    else
        append_converted(from, to, buffer_string(&column), sql);
    buffer_free(&column);
}

/* A condition that holds for a value that the conversion would change. */
static void append_would_change(const Field *from, const Field *to, const char *column, Buffer *sql) {
    Buffer converted = {0};
    append_converted(from, to, column, &converted);
    if (to->type == TYPE_BIGNUMERIC)
        sql_append(sql,
                   "NOT regexp_full_match(%S, '0|-?(0\\.[0-9]{0,%I}[1-9]|[1-9][0-9]{0,%I}(\\.[0-9]{0,%I}[1-9])?)') OR ",
                   buffer_string(&converted), (int64_t)(to->precision ? MAX(to->scale, 1) : 38) - 1,
                   (int64_t)(to->precision ? MAX(to->precision - to->scale, 1) : 38) - 1,
                   (int64_t)(to->precision ? MAX(to->scale, 1) : 38) - 1);
    if (from->type == TYPE_INT64 && to->type == TYPE_FLOAT64)
        sql_append(sql, "%S NOT BETWEEN -9007199254740992 AND 9007199254740992 OR ", column);
    append_converted(to, from, buffer_string(&converted), sql);
    sql_append(sql, " IS DISTINCT FROM %S", column);
    buffer_free(&converted);
}

bool duck_can_convert(Destination *destination, const TableState *state, const Field *from, const Field *to,
                      bool *survives, Error *error) {
    Buffer column = {0}, changes = {0};
    sql_append(&column, "%N", from->name);
    if (to->type == TYPE_STRING || field_only_grows(from, to))
        buffer_append_string(&changes, "FALSE");
    else if (from->child_count || to->child_count || from->type == TYPE_BYTES || to->type == TYPE_BYTES)
        buffer_append_string(&changes, "TRUE");
    else
        append_would_change(from, to, buffer_string(&column), &changes);
    int64_t found;
    bool ok = sql_read_integers(destination, &found, 1, error, "SELECT 1 FROM %T WHERE %N IS NOT NULL AND (%S) LIMIT 1",
                                state->name, from->name, buffer_string(&changes));
    *survives = !found;
    buffer_free(&column);
    buffer_free(&changes);
    return ok;
}
