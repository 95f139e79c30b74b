/* Takes the text of a schedule apart, for both of its grammars. Each `take` skips the blanks before what it takes. */
#pragma once

#include <ctype.h>

#include "base/error.h"
#include "base/text.h"

/* Takes the bytes for which `belongs` holds, which may be none. */
static inline Text take_while(Text *text, bool (*belongs)(char)) {
    *text = text_trim(*text);
    Text taken = {text->data, 0};
    while (taken.size < text->size && belongs(text->data[taken.size]))
        taken.size++;
    *text = text_after(*text, taken.size);
    return taken;
}

static inline bool is_letter(char c) {
    return isalpha((unsigned char)c);
}

static inline bool is_not_blank(char c) {
    return !is_blank(c);
}

static inline Text take_field(Text *text) {
    return take_while(text, is_not_blank);
}

/* More than any part of a schedule may be, and as many hours still fit in a time. */
#define HUGE_NUMBER 1000000000

/* Gives -1 if there is no digit, and never more than HUGE_NUMBER. */
static inline int take_number(Text *text) {
    Text digits = take_while(text, is_digit);
    int64_t number = digits.size ? 0 : -1;
    for (size_t i = 0; i < digits.size; i++)
        number = MIN(number * 10 + (digits.data[i] - '0'), HUGE_NUMBER);
    return (int)number;
}

/* Fails on the first field of `rest`, in whose place `wanted` belongs. */
static inline bool fail_expected(Text rest, const char *wanted, const char *example, Error *error) {
    Text found = text_truncate(take_field(&rest), 64);
    if (found.size)
        error_set(error, ERROR_USAGE, "it needs %s in place of \"%.*s\".", wanted, (int)found.size, found.data);
    else
        error_set(error, ERROR_USAGE, "it ends where it needs %s.", wanted);
    return ADVISE(error, "Write it like \"%s\".", example);
}
