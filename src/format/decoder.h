/* Turns the bytes of one object into batches. Compression, encoding and format are detected unless they are set.
 * Many threads may call decoder_next at once: they read chunks of text, or the parts of other formats, side by side. */
#pragma once

#include "format/decode_job.h"

typedef struct Decoder Decoder;

/* Takes over the source, even when it fails. It may be NULL if the job has `ranges` and format_needs_ranges() says so.
 * ERROR_DATA, here and below, means that the object cannot be loaded. */
MUST_CHECK bool decoder_open(const DecodeJob *job, Stream *source, Decoder **decoder, Error *error);

/* Appends rows to an empty batch whose first columns are the target's, and sets *ended once every row has been given.
 * It may return before the batch is full, even with no rows. */
MUST_CHECK bool decoder_next(Decoder *decoder, Batch *batch, bool *ended, Error *error);

/* Accepts NULL. */
void decoder_close(Decoder *decoder);
