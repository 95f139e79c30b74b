/* Borrowed runs of bytes, which need not end in NUL, and what can be asked of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct Text {
    const char *data;
    size_t size;
} Text;

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline Text text_between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}

static inline Text text_after(Text text, size_t skipped) {
    return (Text){text.data + skipped, text.size - skipped};
}

static inline bool text_equals(Text a, Text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Without the spaces and tabs at either end. */
static inline Text text_trim(Text text) {
    while (text.size && is_blank(text.data[0]))
        text = text_after(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline size_t text_count(Text text, char c) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == c;
    return count;
}

/* Byte order, a prefix first. */
int text_compare(Text a, Text b);

/* Ignores the case of ASCII letters. */
bool text_is_word(Text text, const char *word);

bool text_starts_with(Text text, const char *prefix);
bool text_ends_with(Text text, const char *suffix);

/* A NUL-terminated copy, for the caller to free. */
char *text_copy(Text text);

/* At most `limit` bytes, never ending inside a UTF-8 character. */
Text text_truncate(Text text, size_t limit);

/* The size of the longest prefix that is well-formed UTF-8. */
size_t utf8_valid_prefix(Text text);

/* Writes one to four bytes and returns how many. */
size_t utf8_encode(uint32_t code_point, char *out);

/* The value of a hexadecimal digit, or -1. */
int hex_digit_value(char c);

/* Finds the candidate that a mistyped word most likely meant. Start from {.word = ...}. */
typedef struct Nearest {
    const char *word;
    const char *best; /* NULL while nothing is near enough */
    size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *candidate);

/* "s" unless the count is one. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* Numbers as people read them. The results are values: use `.text` within the same expression. */
typedef struct Figure {
    char text[32];
} Figure;

Figure figure_count(uint64_t count); /* 1,234,567 */
Figure figure_bytes(uint64_t bytes); /* 1.2 MB */
