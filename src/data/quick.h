/* The commonest spellings of values, read inline and eight bytes at a time: an optional minus, no leading zero, and few
 * enough digits to be exact. When these decline, value_append_slowly decides. Any thread.
 *
 * Every text given to them must be followed by QUICK_PADDING bytes that may be read. */
#pragma once

#include <endian.h>

#include "data/moment.h"
#include "data/number.h"

#define QUICK_PADDING 16

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t quick_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

/* The high bit of the first byte that is `c` is set, and none before it. */
static inline uint64_t quick_matches(uint64_t word, char c) {
    word ^= EVERY_BYTE((unsigned char)c);
    return (word - EVERY_BYTE(1)) & ~word & EVERY_BYTE(0x80);
}

/* The offset of the first of two characters within 16 bytes, or 16. */
static inline size_t quick_find(const char *bytes, char a, char b) {
    for (size_t offset = 0; offset < 16; offset += 8) {
        uint64_t word = quick_word(bytes + offset), matches = quick_matches(word, a) | quick_matches(word, b);
        if (LIKELY(matches))
            return offset + (size_t)__builtin_ctzll(matches) / 8;
    }
    return 16;
}

/* Appends one to eight digits to *sum, without a branch on how many. */
static inline bool quick_add_digits(const char *digits, size_t count, uint64_t *sum) {
    static const uint32_t SCALES[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word = (quick_word(digits) ^ EVERY_BYTE('0')) << (64 - 8 * count);
    bool are_digits = !((word | (word + EVERY_BYTE(0x76))) & EVERY_BYTE(0x80));
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *sum = *sum * SCALES[count] + (uint32_t)(word * 10000 + (word >> 32));
    return are_digits;
}

static inline bool quick_add_all_digits(const char *digits, size_t count, uint64_t *sum) {
    for (; UNLIKELY(count > 8); digits += 8, count -= 8)
        if (!quick_add_digits(digits, 8, sum))
            return false;
    return count && quick_add_digits(digits, count, sum);
}

static inline ALWAYS_INLINE bool quick_int64(Text text, int64_t *value) {
    bool negative = text.size && text.data[0] == '-';
    Text digits = text_after(text, negative);
    uint64_t sum = 0;
    if (digits.size > 18 || !quick_add_all_digits(digits.data, digits.size, &sum) ||
        (digits.data[0] == '0' && text.size > 1))
        return false;
    *value = negative ? -(int64_t)sum : (int64_t)sum;
    return true;
}

static inline ALWAYS_INLINE bool quick_double(Text text, double *value) {
    bool negative = text.size && text.data[0] == '-';
    text = text_after(text, negative);
    if (text.size > 15)
        return false;
    size_t point = quick_find(text.data, '.', '.'), whole = MIN(point, text.size);
    size_t places = point < text.size ? (text.size - point - 1) % 16 : 0;
    uint64_t sum = 0;
    if (!quick_add_all_digits(text.data, whole, &sum) || (text.data[0] == '0' && whole > 1) ||
        (point < text.size && !quick_add_all_digits(text.data + point + 1, places, &sum)))
        return false;
    /* Both operands are exact, so the one division rounds correctly. */
    double magnitude = (double)(int64_t)sum / POWERS_OF_TEN[places];
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* Turns eight digits, of which '0' has been taken, into four numbers of 16 bits. */
static inline bool quick_pairs(uint64_t digits, uint64_t *pairs) {
    *pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    return !((digits | (digits + EVERY_BYTE(0x76))) & EVERY_BYTE(0x80));
}

/* YYYY-MM-DD */
static inline ALWAYS_INLINE bool quick_date(Text text, int32_t *date) {
    static const uint8_t LONGEST_MONTHS[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (text.size != 10)
        return false;
    uint64_t head = quick_word(text.data) ^ quick_word("0000-00-"), pairs;
    uint64_t tail = (quick_word(text.data + 2) ^ EVERY_BYTE('0')) & UINT64_C(0xFFFF000000000000);
    if ((head & UINT64_C(0xFF0000FF00000000)) ||
        !quick_pairs((uint32_t)head | (head >> 8 & UINT64_C(0xFFFF00000000)) | tail, &pairs))
        return false;
    unsigned year = (uint8_t)pairs * 100U + (uint8_t)(pairs >> 16), month = (uint8_t)(pairs >> 32), day = pairs >> 48;
    if (!year || month - 1 >= 12 || day - 1 >= LONGEST_MONTHS[month - 1] ||
        (UNLIKELY(pairs >> 32 == (29 << 16 | 2)) && days_in_month((int)year, 2) < 29))
        return false;
    *date = date_from_civil((int)year, (int)month, (int)day);
    return true;
}

/* A date, a space or T, and HH:MM:SS with up to six more digits. A TIMESTAMP then has Z, +00 or +00:00. */
bool quick_moment(Text text, Type type, int64_t *time);

/* For INT64, FLOAT64, DATE, DATETIME and TIMESTAMP. *value is as a column holds it. */
static inline ALWAYS_INLINE bool quick_fixed(Type type, Text text, void *value) {
    return type == TYPE_INT64     ? quick_int64(text, value)
           : type == TYPE_FLOAT64 ? quick_double(text, value)
           : type == TYPE_DATE ? quick_date(text, value)
                               : (type == TYPE_TIMESTAMP || type == TYPE_DATETIME) && quick_moment(text, type, value);
}

/* The buffer has room for the text, and QUICK_PADDING. */
static inline ALWAYS_INLINE void quick_copy(char *to, Text text) {
    memcpy(to, text.data, QUICK_PADDING);
    for (size_t at = QUICK_PADDING; at < text.size; at += QUICK_PADDING)
        memcpy(to + at, text.data + at, QUICK_PADDING);
}

/* Appends the value, or nothing. It holds only for fields of which value_rules_are_usual says so. */
static inline ALWAYS_INLINE bool quick_append(Column *column, Type type, Text text) {
    union {
        int64_t integer;
        double real;
        int32_t date;
    } value = {0};
    if (type == TYPE_STRING) {
        quick_copy(buffer_reserve(&column->bytes, text.size + QUICK_PADDING), text);
        column_end_at(column, column->bytes.size += text.size);
    } else if (type == TYPE_BOOL && (text_equals(text, text_of("true")) || text_equals(text, text_of("false")))) {
        column_append_bool(column, text.data[0] == 't');
    } else if (!quick_fixed(type, text, &value)) {
        return false;
    } else if (type == TYPE_DATE) {
        COLUMN_APPEND(column, int32_t, value.date);
    } else if (type == TYPE_FLOAT64) {
        COLUMN_APPEND(column, double, value.real);
    } else {
        COLUMN_APPEND(column, int64_t, value.integer);
    }
    return true;
}
