/* Decodes one object of a typed format into the table's columns. Each thread that calls it reads a part of its own.
 * The functions are decoder.h's. */
#pragma once

#include "format/decode_job.h"
#include "format/typed/typed.h"

typedef struct TypedDecoder TypedDecoder;

/* `layers` names what was peeled off before, for the log. *decoder must be closed even after a failure. */
MUST_CHECK bool typed_decoder_open(const DecodeJob *job, const TypedFormat *format, const TypedInput *input,
                                   const char *layers, TypedDecoder **decoder, Error *error);
MUST_CHECK bool typed_decoder_next(TypedDecoder *decoder, Batch *batch, bool *ended, Error *error);
void typed_decoder_close(TypedDecoder *decoder);
