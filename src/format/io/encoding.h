/* Character encodings, and a stream that turns any of them into UTF-8. */
#pragma once

#include "format/io/stream.h"

typedef enum Encoding {
    ENCODING_UNSET,
    ENCODING_UTF8,
    ENCODING_LATIN1,
    ENCODING_WINDOWS_1252,
    ENCODING_UTF16, /* in the byte order that the bytes show */
    ENCODING_UTF16LE,
    ENCODING_UTF16BE,
    ENCODING_UTF32,
    ENCODING_UTF32LE,
    ENCODING_UTF32BE,
    ENCODING_GUESSED, /* Windows-1252, since the text is not UTF-8 */
} Encoding;

const char *encoding_name(Encoding encoding);

/* Ignores case and punctuation, and takes the usual aliases. */
bool encoding_from_name(const char *name, Encoding *encoding);

/* Settles *encoding from the first bytes, if they show it, drops a byte order mark, and stacks on *stream what it
 * takes to give UTF-8. What has no meaning in the encoding comes out as a byte that UTF-8 forbids, so that the record
 * which holds it is the one to fail. `name` is the object's, for errors. */
MUST_CHECK bool encoding_open(Stream **stream, Encoding *encoding, const char *name, Error *error);

/* Judges text of an unset encoding from its first byte outside ASCII on. Unless `is_whole`, more text follows, and the
 * answer may be ENCODING_UNSET. What is not ENCODING_GUESSED is left to fail as UTF-8. */
Encoding encoding_guess(Text text, bool is_whole);

/* Stacks on *stream a stream that turns the encoding into UTF-8. */
void encoding_transcode(Stream **stream, Encoding encoding);
