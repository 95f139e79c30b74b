/* The state of reading JSON records, for the careful way and the quick one. */
#pragma once

#include "data/json_text.h"
#include "format/json/json_keys.h"

typedef struct JsonRecordReader {
    TextInput *input;
    JsonCursor cursor;
    JsonKeys keys;
    JsonKey **record_keys; /* those of the record in hand */
    size_t record_key_count, record_key_capacity;
    size_t record_weight; /* the memory that the elements of its lists take */
    bool may_span_lines;  /* false when the record in hand is known to hold no line break */
    Buffer scratch;
} JsonRecordReader;
