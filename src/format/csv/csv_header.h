/* Weighs whether a row of a sample is a header, by how each of its cells compares with the column below it. */
#pragma once

#include "format/csv/csv_sample.h"

typedef enum RowVerdict {
    ROW_DATA,
    ROW_DISPUTED,  /* there is evidence both ways */
    ROW_ALIKE,     /* there is none, and it looks just like many rows below it */
    ROW_ALL_WORDS, /* there is none, and it has only words, as most headers do */
    ROW_HEADER,
} RowVerdict;

typedef struct RowVotes {
    size_t header, data;
    size_t contrasts; /* the words that stand above values of another shape */
    size_t faint;     /* of the votes for a header, those that a row of data may get by chance */
    size_t periods;   /* years and months above other values */
    size_t names;     /* the cells that name one of the target's columns */
    RowVerdict verdict;
} RowVotes;

RowVotes header_votes(const Sample *sample, size_t row);

/* Whether the row names the target's columns so plainly that nothing else need be weighed. */
bool header_names_target(const Sample *sample, size_t row);

/* Whether one of its cells is among the options' `named_columns`. */
bool header_is_mentioned(const Sample *sample, size_t row);

/* Whether it has a word above values of another shape. */
bool header_has_contrast(const Sample *sample, size_t row);
