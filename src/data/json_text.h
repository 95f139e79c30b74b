/* JSON at the level of its text: checking, compacting, escaping. Numbers keep their digits. Any thread. */
#pragma once

#include "base/buffer.h"

typedef enum JsonFault {
    JSON_FINE,
    JSON_UNFINISHED, /* the text ends too early: more of it may repair that */
    JSON_SYNTAX,
    JSON_BAD_ESCAPE,
    JSON_CONTROL_CHARACTER,
    JSON_TOO_DEEP,
} JsonFault;

/* A place in JSON text. The functions that take one advance it, and on failure leave it at the fault. */
typedef struct JsonCursor {
    const char *at;
    const char *end;
    JsonFault fault;
} JsonCursor;

/* Records a fault, which at the end of the text is always JSON_UNFINISHED. Returns false. */
static inline bool json_fail(JsonCursor *cursor, JsonFault fault) {
    cursor->fault = cursor->at >= cursor->end ? JSON_UNFINISHED : fault;
    return false;
}

static inline bool json_is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* Passes white space, and returns the next byte without taking it, or NUL at the end. */
static inline char json_peek(JsonCursor *cursor) {
    for (; LIKELY(cursor->at < cursor->end); cursor->at++)
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not see that an empty text ends at once */
        if (LIKELY(*cursor->at > ' ') || !json_is_space(*cursor->at))
            return *cursor->at;
    return '\0';
}

/* Passes white space, and takes the next byte if it is `c`. */
static inline bool json_take(JsonCursor *cursor, char c) {
    bool found = json_peek(cursor) == c;
    cursor->at += found;
    return found;
}

static inline bool json_expect(JsonCursor *cursor, char c) {
    return json_take(cursor, c) || json_fail(cursor, JSON_SYNTAX);
}

/* Each of these starts at the first byte of what it takes. */
MUST_CHECK bool json_take_word(JsonCursor *cursor, const char *word);
MUST_CHECK bool json_take_number(JsonCursor *cursor);

/* Appends the unescaped string to `out`, unless that is NULL. */
MUST_CHECK bool json_take_string(JsonCursor *cursor, Buffer *out);

/* Takes any value that lies inside `depth` others, and appends it without white space to `out`, unless that is NULL. */
MUST_CHECK bool json_take_value(JsonCursor *cursor, int depth, Buffer *out);

/* Appends the compact form of a text that is exactly one value. Appends nothing when it is not. */
bool json_compact(Text text, Buffer *out);

/* Appends UTF-8 text as a JSON string. */
void json_quote(Text text, Buffer *out);

/* Jansson makes up to 250 bytes of each value, so text from outside is counted before it becomes a tree. */
#define MAX_JSON_VALUES 250000

/* The text need not be valid. An empty array or object counts twice. */
bool json_has_too_many_values(Text text);
