#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

int text_compare(Text a, Text b) {
    size_t shared = MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool text_is_word(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

bool text_starts_with(Text text, const char *prefix) {
    size_t size = strlen(prefix);
    return text.size >= size && text_equals((Text){text.data, size}, (Text){prefix, size});
}

bool text_ends_with(Text text, const char *suffix) {
    size_t size = strlen(suffix);
    return text.size >= size && text_equals(text_after(text, text.size - size), (Text){suffix, size});
}

char *text_copy(Text text) {
    char *copy = memory_alloc(text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

static bool is_continuation(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

Text text_truncate(Text text, size_t limit) {
    if (text.size <= limit)
        return text;
    for (int steps = 0; steps < 3 && limit > 0 && is_continuation(text.data[limit]); steps++)
        limit--;
    return (Text){text.data, limit};
}

/* The size of the multi-byte character at `p`, or 0. The second byte's range excludes overlong forms, surrogates and
 * what lies past U+10FFFF. */
static size_t multibyte_size(const unsigned char *p, size_t left) {
    unsigned lead = p[0];
    size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || left < size)
        return 0;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (p[1] < low || p[1] > high)
        return 0;
    for (size_t i = 2; i < size; i++)
        if (!is_continuation((char)p[i]))
            return 0;
    return size;
}

#define ASCII_STRIDE 64

static bool is_ascii_stride(const unsigned char *bytes) {
    uint64_t words[ASCII_STRIDE / sizeof(uint64_t)], all = 0;
    memcpy(words, bytes, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        all |= words[i];
    return !(all & 0x8080808080808080);
}

size_t utf8_valid_prefix(Text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    size_t at = 0;
    while (text.size - at >= ASCII_STRIDE && is_ascii_stride(bytes + at))
        at += ASCII_STRIDE;
    while (at < text.size) {
        if (bytes[at] >= 0x80) {
            size_t size = multibyte_size(bytes + at, text.size - at);
            if (!size)
                break;
            at += size;
        } else if (text.size - at >= sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, bytes + at, sizeof word);
            word &= 0x8080808080808080;
            at += word ? (size_t)__builtin_ctzll(word) / 8 : sizeof word;
        } else {
            at++;
        }
    }
    return at;
}

size_t utf8_encode(uint32_t code_point, char *out) {
    static const unsigned char LEADS[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(LEADS[size] | code_point);
    return size;
}

int hex_digit_value(char c) {
    if (is_digit(c))
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static size_t edit_distance(const char *a, const char *b) {
    size_t width = strlen(b);
    size_t *row = NEW_ARRAY(size_t, width + 1);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    size_t distance = row[width];
    free(row);
    return distance;
}

void nearest_consider(Nearest *nearest, const char *candidate) {
    size_t distance = edit_distance(nearest->word, candidate);
    if (strlen(nearest->word) >= 4 && strstr(candidate, nearest->word))
        distance = MIN(distance, 2);
    bool near = distance <= MAX(2, strlen(nearest->word) / 2);
    if (near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

Figure figure_count(uint64_t count) {
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    Figure figure = {0};
    for (int i = 0, out = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            figure.text[out++] = ',';
        figure.text[out++] = digits[i];
    }
    return figure;
}

Figure figure_bytes(uint64_t bytes) {
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.95 && unit + 1 < COUNT_OF(UNITS); unit++)
        amount /= 1000;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit ? 1 : 0, amount, UNITS[unit]);
    return figure;
}
