/* Follows a plan over a block's bytes, straight into columns. One thread at a time uses a decoder. */
#pragma once

#include "format/avro/cursor.h"
#include "format/avro/plan.h"
#include "format/typed/typed.h"

typedef struct AvroDecoder {
    AvroCursor cursor;
    TypedPart *part; /* told of times that are cut */
    Batch *batch;
} AvroDecoder;

/* Appends a row to the batch, or leaves a fault in the cursor. Sets the cursor's row_weight. */
MUST_CHECK bool avro_decode_row(AvroDecoder *decoder, const AvroStep *row);
