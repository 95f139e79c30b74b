/* Turns the bytes of one object into batches. Compression, encoding and format are detected unless they are set.
 * Many threads may call decoder_next at once: they read chunks of text, or the parts of other formats, side by side. */
#pragma once

#include "data/batch.h"
#include "format/io/stream.h"
#include "format/options.h"
#include "format/table/observations.h"
#include "format/table/target.h"
#include "format/typed/typed.h"

/* A record that was dropped. Borrowed for the call. */
typedef struct Reject {
    uint64_t line;      /* its first, from 1 */
    int64_t ordinal;    /* its place among the object's records, from 1 */
    const char *column; /* NULL when the fault is the whole record's */
    const char *reason;
    Text raw;
    Text layout; /* as saved_layout.h has it */
} Reject;

/* A value for every row of an object. */
typedef struct Constant {
    const char *name;
    const char *value; /* NULL for null */
} Constant;

typedef struct HiveValues {
    const Constant *items;
    size_t count;
} HiveValues;

/* Everything is borrowed until the decoder closes. */
typedef struct DecodeJob {
    const char *name; /* the object's URI */
    const FormatOptions *options;
    const Target *target;
    Observations *observations;
    uint64_t bad_records_allowed; /* one more fails the object */
    bool (*reject)(void *context, const Reject *reject, Error *error);
    void *context;
    Ranges *ranges; /* the object's bytes once more; NULL where it is better to keep those of the stream */
    HiveValues hive_values;
    ValueStyleList
        known_styles;       /* from an earlier reading of the whole object, for the columns that the target had then */
    bool wants_only_schema; /* a format that has one need give no rows */
    uint64_t size;          /* the object's, which bounds what it may decompress to */
    size_t window_size;     /* 0, unless a test wants the window's edge to fall inside short text */
} DecodeJob;

typedef struct Decoder Decoder;

/* Takes over the source, even when it fails. It may be NULL if the job has `ranges` and format_needs_ranges() says so.
 * ERROR_DATA, here and below, means that the object cannot be loaded. */
MUST_CHECK bool decoder_open(const DecodeJob *job, Stream *source, Decoder **decoder, Error *error);

/* Appends rows to an empty batch whose first columns are the target's, and sets *ended once every row has been given.
 * It may return before the batch is full, even with no rows. */
MUST_CHECK bool decoder_next(Decoder *decoder, Batch *batch, bool *ended, Error *error);

/* Accepts NULL. */
void decoder_close(Decoder *decoder);
