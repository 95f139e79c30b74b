/* Rows in COPY's two formats. */
#include <endian.h>

#include "data/column_text.h"
#include "data/number.h"
#include "dest/drivers/postgres/postgres.h"

/* The server counts from 2000-01-01. */
#define EPOCH_DAYS 10957
#define JSONB_VERSION 1
#define NUMERIC_NEGATIVE 0x4000
#define DIGITS_PER_GROUP 4
#define FIXED_ROOM (sizeof(uint32_t) + sizeof(uint64_t))

#define VALUE(CType) (((const CType *)column->values)[row])

static inline void put16(Buffer *out, int64_t value) {
    buffer_append(out, &(uint16_t){htobe16((uint16_t)value)}, sizeof(uint16_t));
}

static inline void put32(Buffer *out, int64_t value) {
    buffer_append(out, &(uint32_t){htobe32((uint32_t)value)}, sizeof(uint32_t));
}

/* With its size before it. It may write beyond its end, up to FIXED_ROOM in all. Returns that end. */
static inline char *write_integer(char *at, uint64_t value, size_t size) {
    memcpy(at, &(uint32_t){htobe32((uint32_t)size)}, sizeof(uint32_t));
    memcpy(at + sizeof(uint32_t), &(uint64_t){htobe64(value << (64 - 8 * size))}, sizeof value);
    return at + sizeof(uint32_t) + size;
}

static char *write_float32(char *at, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return write_integer(at, bits, sizeof bits);
}

/* Groups of four decimal digits, counted from the point. The text has no exponent. */
static void put_numeric(Text text, Buffer *out) {
    bool is_negative = text.data[0] == '-';
    text = text_after(text, is_negative);
    const char *point = memchr(text.data, '.', text.size);
    int64_t whole = point ? point - text.data : (int64_t)text.size,
            fraction = point ? (int64_t)text.size - whole - 1 : 0;
    int64_t whole_groups = (whole + DIGITS_PER_GROUP - 1) / DIGITS_PER_GROUP;
    int64_t groups = whole_groups + (fraction + DIGITS_PER_GROUP - 1) / DIGITS_PER_GROUP;
    put32(out, (4 + groups) * (int64_t)sizeof(uint16_t));
    put16(out, groups);
    put16(out, whole_groups - 1);
    put16(out, is_negative ? NUMERIC_NEGATIVE : 0);
    put16(out, fraction);
    for (int64_t digit = whole - whole_groups * DIGITS_PER_GROUP; groups-- > 0;) {
        int group = 0;
        for (int i = 0; i < DIGITS_PER_GROUP; i++, digit++) {
            size_t at = (size_t)(digit + (digit >= whole));
            group = group * 10 + (digit >= 0 && at < text.size ? text.data[at] - '0' : 0);
        }
        put16(out, group);
    }
}

static void put_printed(const Column *column, size_t row, Buffer *scratch, Buffer *out) {
    buffer_clear(scratch);
    column_print(column, row, scratch);
    if (type_in(column->field->type, TYPES_DECIMAL)) {
        put_numeric(buffer_text(scratch), out);
    } else {
        put32(out, (int64_t)scratch->size + 1);
        buffer_append_char(out, JSONB_VERSION);
        buffer_append_text(out, buffer_text(scratch));
    }
}

/* Returns NULL, and writes nothing, for a value whose size varies. */
static inline char *write_fixed(char *at, const Column *column, size_t row) {
    const Field *field = column->field;
    if (UNLIKELY(!bit_is_set(column->validity, row)))
        return (char *)memset(at, 0xFF, sizeof(uint32_t)) + sizeof(uint32_t);
    switch (field->type) {
    case TYPE_BOOL: return write_integer(at, bit_is_set(column->values, row), 1);
    case TYPE_DATE: return write_integer(at, (uint64_t)(VALUE(int32_t) - EPOCH_DAYS), sizeof(int32_t));
    case TYPE_TIME: return write_integer(at, VALUE(uint64_t), sizeof(int64_t));
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        return write_integer(at, (uint64_t)(VALUE(int64_t) - EPOCH_DAYS * MICROS_PER_DAY), sizeof(int64_t));
    case TYPE_INT64:
        return LIKELY(!field->greatest) ? write_integer(at, VALUE(uint64_t), sizeof(int64_t))
                                        : write_integer(at, VALUE(uint64_t), field->greatest > INT16_MAX ? 4 : 2);
    case TYPE_FLOAT64:
        return field->native.is_float32 ? write_float32(at, (float)VALUE(double))
                                        : write_integer(at, VALUE(uint64_t), sizeof(double));
    default: return NULL;
    }
}

static inline void put_varying(const Column *column, size_t row, Buffer *scratch, Buffer *out) {
    if (column->field->type != TYPE_STRING && column->field->type != TYPE_BYTES) {
        put_printed(column, row, scratch, out);
        return;
    }
    Text text = column_text(column, row);
    put32(out, (int64_t)text.size);
    buffer_append_text(out, text);
}

/* There is always room for the row's fixed values, so most go in without a look at the buffer. */
void copy_append_binary(const Batch *batch, size_t row, const bool *skipped, Buffer *out) {
    const size_t width = batch->column_count;
    const Column *columns = batch->columns;
    size_t count = width;
    for (size_t i = 0; skipped && i < width; i++)
        count -= skipped[i];
    put16(out, (int64_t)count);
    Buffer scratch = {0};
    char *at = buffer_reserve(out, width * FIXED_ROOM);
    for (size_t i = 0; i < width; i++) {
        char *end = UNLIKELY(skipped && skipped[i]) ? at : write_fixed(at, &columns[i], row);
        if (!end) {
            out->size = (size_t)(at - out->data);
            put_varying(&columns[i], row, &scratch, out);
            end = buffer_reserve(out, width * FIXED_ROOM);
        }
        at = end;
    }
    out->size = (size_t)(at - out->data);
    if (scratch.data)
        buffer_free(&scratch);
}

static void append_escaped(Text text, const char *special, const char *letters, Buffer *out) {
    for (size_t i = 0; i < text.size; i++) {
        const char *found = text.data[i] ? strchr(special, text.data[i]) : NULL;
        if (found)
            buffer_append_char(out, '\\');
        buffer_append_char(out, *(found ? &letters[found - special] : &text.data[i]));
    }
}

static void print_value(const Column *column, size_t row, Buffer *out);

static void print_array(const Column *column, size_t row, Buffer *out) {
    Buffer element = {0};
    buffer_append_char(out, '{');
    for (size_t i = column_offsets(column)[row]; i < column_offsets(column)[row + 1]; i++) {
        bool has_value = bit_is_set(column->children->validity, i);
        buffer_printf(out, "%s%s", i > column_offsets(column)[row] ? "," : "", has_value ? "\"" : "NULL");
        buffer_clear(&element);
        if (has_value)
            print_value(column->children, i, &element);
        append_escaped(buffer_text(&element), "\"\\", "\"\\", out);
        buffer_append_string(out, has_value ? "\"" : "");
    }
    buffer_append_char(out, '}');
    buffer_free(&element);
}

static void print_value(const Column *column, size_t row, Buffer *out) {
    if (column->field->type == TYPE_BYTES) {
        buffer_append_string(out, "\\x");
        buffer_append_hex(out, column_text(column, row).data, column_text(column, row).size);
    } else if (column->field->type == TYPE_LIST && column->field->native.is_foreign) {
        print_array(column, row, out);
    } else {
        column_print(column, row, out);
    }
}

void copy_append_text(const Batch *batch, size_t row, const bool *skipped, Buffer *out) {
    Buffer value = {0};
    const char *separator = "";
    for (size_t i = 0; i < batch->column_count; i++) {
        if (skipped && skipped[i])
            continue;
        bool has_value = bit_is_set(batch->columns[i].validity, row);
        buffer_printf(out, "%s%s", separator, has_value ? "" : "\\N");
        separator = "\t";
        buffer_clear(&value);
        if (has_value)
            print_value(&batch->columns[i], row, &value);
        append_escaped(buffer_text(&value), "\\\t\n\r", "\\tnr", out);
    }
    buffer_append_char(out, '\n');
    buffer_free(&value);
}
