#include "data/quick.h"

#define DATE_SIZE (sizeof "2024-01-31" - 1)
#define SECONDS_END (sizeof "2024-01-31 10:00:00" - 1)
#define MICRO_DIGITS 6

static bool drop_utc(Text *text) {
    size_t size = text_ends_with(*text, "Z")        ? strlen("Z")
                  : text_ends_with(*text, "+00")    ? strlen("+00")
                  : text_ends_with(*text, "+00:00") ? strlen("+00:00")
                                                    : 0;
    text->size -= size;
    return size > 0;
}

static bool read_clock(const char *text, int64_t *seconds) {
    uint64_t word = quick_word(text) ^ quick_word("00:00:00"), pairs;
    uint64_t digits = (uint16_t)word | (word >> 8 & UINT64_C(0xFFFF0000)) | (word >> 16 & UINT64_C(0xFFFF00000000));
    if ((word & UINT64_C(0x0000FF0000FF0000)) || !quick_pairs(digits, &pairs))
        return false;
    int64_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 16), second = (uint8_t)(pairs >> 32);
    *seconds = (hour * 60 + minute) * 60 + second;
    return hour < 24 && minute < 60 && second < 60;
}

static bool read_fraction(Text text, uint64_t *micros) {
    static const uint32_t SCALES[MICRO_DIGITS] = {100000, 10000, 1000, 100, 10, 1};
    if (text.size < 2 || text.size > 1 + MICRO_DIGITS || text.data[0] != '.' ||
        !quick_add_digits(text.data + 1, text.size - 1, micros))
        return false;
    *micros *= SCALES[text.size - 2];
    return true;
}

bool quick_moment(Text text, Type type, int64_t *time) {
    int32_t date;
    int64_t seconds;
    uint64_t micros = 0;
    if ((type == TYPE_TIMESTAMP && !drop_utc(&text)) || text.size < SECONDS_END ||
        (text.data[DATE_SIZE] != ' ' && text.data[DATE_SIZE] != 'T') ||
        !quick_date((Text){text.data, DATE_SIZE}, &date) || !read_clock(text.data + DATE_SIZE + 1, &seconds) ||
        (text.size > SECONDS_END && !read_fraction(text_after(text, SECONDS_END), &micros)))
        return false;
    *time = date * MICROS_PER_DAY + seconds * MICROS_PER_SECOND + (int64_t)micros;
    return true;
}
