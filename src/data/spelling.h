/* Numbers, dates and times as people and spreadsheets write them, put into the forms that value.h reads. Any thread. */
#pragma once

#include "data/schema.h"

/* What keeps a spelling from having one reading. */
typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_POINT,   /* 1.234 */
    DOUBT_COMMA,   /* 1,234 */
    DOUBT_LIST,    /* 555 123 456 or 101,102,103, which may be no number */
    DOUBT_ORDER,   /* 01/02/2024 */
    DOUBT_CENTURY, /* 31/01/24 */
    DOUBT_COUNT,
} Doubt;

#define MAX_READING_SIZE 96

/* Without doubt there is one reading. With it, the first is that of a decimal point or of the day first, and the second
 * that of the other style. */
typedef struct Spelling {
    Doubt doubt;
    ValueStyles shows; /* what this value alone proves of its writer or, in DOUBT_LIST, would if it were a number */
    ValueStyles style; /* of a date: which mark it has */
    char readings[2][MAX_READING_SIZE];
} Spelling;

/* Each fails on text that is no such value. `is_declared` admits spellings that only a declared column should take. */
bool spelling_of_number(Text text, bool is_declared, Spelling *spelling);
bool spelling_of_moment(Text text, Spelling *spelling);
