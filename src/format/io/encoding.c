#include "format/io/encoding.h"

#include <ctype.h>

#include "base/memory.h"

#define MEANINGLESS UINT32_MAX

static const struct {
    const char *name;
    const char *alias;
    Text mark;
    size_t unit_size;
    bool big_endian;
} ENCODINGS[] = {
    [ENCODING_UTF8] = {"UTF-8", "ASCII", {"\xEF\xBB\xBF", 3}, 1, false},
    [ENCODING_LATIN1] = {"ISO-8859-1", "Latin-1", {0}, 1, false},
    [ENCODING_WINDOWS_1252] = {"Windows-1252", "CP1252", {0}, 1, false},
    [ENCODING_UTF16] = {"UTF-16", NULL, {0}, 2, false},
    [ENCODING_UTF16LE] = {"UTF-16LE", NULL, {"\xFF\xFE", 2}, 2, false},
    [ENCODING_UTF16BE] = {"UTF-16BE", NULL, {"\xFE\xFF", 2}, 2, true},
    [ENCODING_UTF32] = {"UTF-32", NULL, {0}, 4, false},
    [ENCODING_UTF32LE] = {"UTF-32LE", NULL, {"\xFF\xFE\0\0", 4}, 4, false},
    [ENCODING_UTF32BE] = {"UTF-32BE", NULL, {"\0\0\xFE\xFF", 4}, 4, true},
    [ENCODING_GUESSED] = {"Windows-1252", NULL, {0}, 1, false},
};

/* Bytes 0x80 to 0x9F. The five that it leaves unassigned stay control characters, as in browsers. */
static const uint16_t WINDOWS_1252[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
};

typedef struct Transcoder {
    Stream stream;
    Encoding encoding;
    Intake intake;
} Transcoder;

const char *encoding_name(Encoding encoding) {
    return ENCODINGS[MAX(encoding, ENCODING_UTF8)].name;
}

static bool same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "-_ ");
        b += strspn(b, "-_ ");
        if (!*a || tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return !*a && !*b;
    }
}

bool encoding_from_name(const char *name, Encoding *encoding) {
    for (Encoding each = ENCODING_UTF8; each <= ENCODING_UTF32BE; each++) {
        if (same_name(name, ENCODINGS[each].name) ||
            (ENCODINGS[each].alias && same_name(name, ENCODINGS[each].alias))) {
            *encoding = each;
            return true;
        }
    }
    return false;
}

static uint32_t unit_at(Encoding encoding, const char *bytes) {
    size_t size = ENCODINGS[encoding].unit_size;
    uint32_t unit = 0;
    for (size_t i = 0; i < size; i++)
        unit = unit << 8 | (unsigned char)bytes[ENCODINGS[encoding].big_endian ? i : size - 1 - i];
    return unit;
}

static bool begins_with_utf8(Text text) {
    return (unsigned char)text.data[0] >= 0x80 && utf8_valid_prefix((Text){text.data, MIN(text.size, 4)}) > 0;
}

/* UTF-8 further on means that the guess was wrong, or that the text is a mixture. */
static uint32_t take_character(Encoding encoding, Text *input) {
    if (encoding == ENCODING_GUESSED && begins_with_utf8(*input)) {
        *input = text_after(*input, 1);
        return MEANINGLESS;
    }
    size_t size = ENCODINGS[encoding].unit_size;
    uint32_t unit = input->size >= size ? unit_at(encoding, input->data) : MEANINGLESS;
    *input = text_after(*input, MIN(size, input->size));
    if ((encoding == ENCODING_WINDOWS_1252 || encoding == ENCODING_GUESSED) && unit >= 0x80 && unit < 0xA0)
        return WINDOWS_1252[unit - 0x80];
    if (unit < 0xD800 || unit > 0xDFFF)
        return unit <= 0x10FFFF ? unit : MEANINGLESS;
    uint32_t low = size == 2 && input->size >= size ? unit_at(encoding, input->data) : 0;
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return MEANINGLESS;
    *input = text_after(*input, size);
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

static bool transcode_read(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    Transcoder *self = (Transcoder *)stream;
    const size_t longest = 4;
    if (!intake_want(&self->intake, longest, error))
        return false;
    Text input = self->intake.unused;
    size_t written = 0, least = self->intake.ended ? 1 : longest;
    while (input.size >= least && capacity - written >= longest) {
        uint32_t character = take_character(self->encoding, &input);
        if (character < 0x80 || character == MEANINGLESS)
            bytes[written++] = (char)character;
        else
            written += utf8_encode(character, bytes + written);
    }
    self->intake.unused = input;
    *size = written;
    return true;
}

static void transcode_close(Stream *stream) {
    Transcoder *self = (Transcoder *)stream;
    self->intake.source->close(self->intake.source);
    free(self);
}

/* Goes backwards, since the mark of UTF-32LE begins with that of UTF-16LE. */
static Encoding marked_encoding(Text head) {
    for (Encoding each = ENCODING_UTF32BE; each >= ENCODING_UTF8; each--) {
        Text mark = ENCODINGS[each].mark;
        if (mark.size && text_equals((Text){head.data, MIN(head.size, mark.size)}, mark))
            return each;
    }
    return ENCODING_UNSET;
}

/* Text without a mark shows a wide encoding by beginning with two characters whose high bytes are zero. */
static Encoding apparent_encoding(Text head) {
    static const Encoding WIDE[] = {ENCODING_UTF32LE, ENCODING_UTF32BE, ENCODING_UTF16LE, ENCODING_UTF16BE};
    for (size_t i = 0; i < COUNT_OF(WIDE); i++) {
        size_t size = ENCODINGS[WIDE[i]].unit_size;
        if (head.size >= 2 * size && unit_at(WIDE[i], head.data) - 1 < 0xFF &&
            unit_at(WIDE[i], head.data + size) - 1 < 0xFF)
            return WIDE[i];
    }
    return ENCODING_UNSET;
}

static Encoding settle(Encoding setting, Encoding shown) {
    if (setting == ENCODING_UTF16)
        return shown == ENCODING_UTF16BE ? shown : ENCODING_UTF16LE;
    if (setting == ENCODING_UTF32)
        return shown == ENCODING_UTF32BE ? shown : ENCODING_UTF32LE;
    return setting == ENCODING_UNSET ? shown : setting;
}

bool encoding_open(Stream **stream, Encoding *encoding, const char *name, Error *error) {
    Text head;
    if (!stream_peek(stream, &head, error))
        return false;
    Encoding marked = marked_encoding(head);
    *encoding = settle(*encoding, marked ? marked : apparent_encoding(head));
    if (marked && marked != *encoding) {
        error_set(error, ERROR_DATA, "%s begins with the byte order mark of %s, and the encoding is set to %s.", name,
                  encoding_name(marked), encoding_name(*encoding));
        return ADVISE(error, "Leave --encoding out, or load this object on its own.");
    }
    stream_skip_peeked(*stream, ENCODINGS[marked].mark.size);
    if (*encoding > ENCODING_UTF8)
        encoding_transcode(stream, *encoding);
    return true;
}

void encoding_transcode(Stream **stream, Encoding encoding) {
    Transcoder *self = memory_alloc(sizeof *self);
    self->stream = (Stream){transcode_read, transcode_close};
    self->encoding = encoding;
    intake_init(&self->intake, *stream);
    *stream = &self->stream;
}

/* Western text has its accents one or two at a time among plain letters. Cyrillic, Greek and East Asian encodings give
 * long runs, or bytes that Windows-1252 leaves unassigned. */
Encoding encoding_guess(Text text, bool is_whole) {
    const size_t longest_character = 4, longest_run = 3;
    if (text.size < longest_character && !is_whole)
        return ENCODING_UNSET;
    size_t run = 0;
    for (; text.size; text = text_after(text, 1)) {
        unsigned char byte = (unsigned char)text.data[0];
        run = byte >= 0x80 ? run + 1 : 0;
        bool is_unassigned = byte >= 0x80 && byte < 0xA0 && WINDOWS_1252[byte - 0x80] == byte;
        if (begins_with_utf8(text) || run > longest_run || is_unassigned || byte == '\0' || byte == 0xFF)
            return ENCODING_UTF8;
    }
    return ENCODING_GUESSED;
}
