/* Decodes one stream of text, in whichever encoding and format. One thread at a time. The functions are decoder.h's. */
#pragma once

#include "format/text/text_format.h"

typedef struct TextDecoder {
    const char *layers;
    const TextFormat *format;
    void *state;
    TextInput input;
} TextDecoder;

/* Stacks streams on *stream, which stays the caller's. `layers` names what was peeled off before, for the log.
 * *decoder must be closed even after a failure. */
MUST_CHECK bool text_decoder_open(const DecodeJob *job, Stream **stream, const char *layers, TextDecoder **decoder,
                                  Error *error);
MUST_CHECK bool text_decoder_next(TextDecoder *decoder, Batch *batch, bool *ended, Error *error);
void text_decoder_close(TextDecoder *decoder);

/* Frees what one holds that lies within another struct. */
void text_decoder_clear(TextDecoder *decoder);
