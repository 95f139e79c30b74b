/* Decides what 1.234 and 01/02/2024 mean in one object, from what other values prove of its writer's styles.
 *
 * The values of the same column in the same object count first, and then those of the table's column. What is still
 * open is never guessed. A value may come before its proof, so the first reading of an object can end in a call for a
 * second, which then knows all that the first saw. One thread at a time. */
#pragma once

#include "data/spelling.h"
#include "format/decode_job.h"

typedef enum Sense {
    SENSE_AS_WRITTEN,
    SENSE_RESPELLED, /* it means readings[0] */
    SENSE_SUGGESTED, /* the same, on evidence that the user should hear of */
    SENSE_PENDING,   /* the object will be read again */
    SENSE_OPEN,      /* it may mean either reading */
} Sense;

/* Zeroed but for `job`, it is ready. */
typedef struct ValueStyleReader {
    const DecodeJob *job;
    char delimiter;                      /* NUL outside delimited text, where numbers have one spelling */
    ValueStyles in_object;               /* of all its columns together */
    ValueStyles date_styles;             /* of the dates in doubt */
    ValueStyles used;                    /* by values that needed them */
    ValueStyles (*assumed)[DOUBT_COUNT]; /* for each of the target's columns, how values in each doubt were read */
} ValueStyleReader;

void value_style_init(ValueStyleReader *reader, const DecodeJob *job);
void value_style_free(ValueStyleReader *reader);

/* Makes a new reader, whose observations have no styles yet, know what the lead does. */
void value_style_follow(ValueStyleReader *reader, const ValueStyleReader *lead);

/* Whether the follower has learnt and assumed nothing since. */
bool value_style_are_in_step(const ValueStyleReader *lead, const ValueStyleReader *follower);

/* `field` is NULL for a new column, and `column` NOT_FOUND for a nested field. */
Sense value_style_read(ValueStyleReader *reader, size_t column, const Field *field, Text text, Spelling *spelling);

/* Whether the column's numbers may from now on be read with a decimal point, without asking. */
bool value_style_trust_points(ValueStyleReader *reader, size_t column);

/* At the object's end: calls for a second reading if a value was read in a way that later ones contradict. */
void value_style_finish(ValueStyleReader *reader);

/* Appends what was detected, each part after a comma. */
void value_style_describe(const ValueStyleReader *reader, Buffer *out);
