/* The first rows of delimited text as one dialect splits them, and what they suggest. */
#pragma once

#include "format/csv/csv_split.h"
#include "format/text/text_format.h"

#define SAMPLE_ROWS 24

typedef struct SampleRow {
    Record record;
    bool follows_blank;
} SampleRow;

/* A zeroed Sample is ready. It borrows from the window. */
typedef struct Sample {
    TextInput *input;
    Dialect dialect;
    SampleRow rows[SAMPLE_ROWS]; /* those that are not blank */
    size_t count;
} Sample;

/* What a row seems to be, from the most certain header down. */
typedef enum RowKind {
    ROW_NAMES_COLUMNS,   /* its cells are the names of the target's columns */
    ROW_TEXT_OVER_TYPED, /* it has words above numbers, dates or booleans */
    ROW_ALL_TEXT,        /* it has only words, as have the rows below */
    ROW_DATA,
} RowKind;

/* Splits the rows that the window holds, from its `at`. */
void sample_take(Sample *sample, TextInput *input, const Dialect *dialect);
void sample_free(Sample *sample);

RowKind sample_classify_row(const Sample *sample, size_t row);

/* Whether it has a word above numbers, dates or booleans, whatever the target's columns are. */
bool sample_row_differs(const Sample *sample, size_t row);

/* How many rows at the top are titles above a header. */
size_t sample_count_titles(const Sample *sample);
