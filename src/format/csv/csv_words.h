/* Words that tell what a cell of delimited text is for. Case and punctuation do not count. Any thread. */
#pragma once

#include "base/text.h"

/* NA, null, \N and the like. */
bool word_is_missing_value(Text text);

/* Whether it holds a word that is common in the names of columns. */
bool word_is_column_name(Text text);

/* Whether it is such a word, like "manager", that is as common in their cells. */
bool word_is_often_a_value(Text text);

/* A unit of measure, the name of a type, anything in brackets, or a rule of dashes. */
bool word_is_unit(Text text);

typedef enum TotalLabel {
    LABEL_NONE,
    LABEL_PARTIAL, /* "Total sales", but also "Total Recall" */
    LABEL_TOTAL,
    LABEL_END, /* of a trailer record, such as TRL, or of another summary than a sum */
} TotalLabel;

TotalLabel word_total_label(Text text);

/* "(3 rows)", with which database shells end. */
bool word_counts_rows(Text text);

/* Whether it begins as footnotes do: "Source:", an asterisk, a copyright sign. */
bool word_begins_note(Text text);
