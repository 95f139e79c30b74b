/* Reads one JSON object straight into the columns of a row. One thread at a time. */
#pragma once

#include "format/json/json_reader.h"

typedef enum RecordOutcome {
    RECORD_READ,     /* the cursor is after it; it may be rejected */
    RECORD_BROKEN,   /* the cursor has the fault */
    RECORD_AGAIN,    /* it must be discarded and read again */
    RECORD_TOO_WIDE, /* too many columns, or keys */
} RecordOutcome;

void json_record_reader_init(JsonRecordReader *reader, TextInput *input);
void json_record_reader_free(JsonRecordReader *reader);

/* Reads the object at the cursor, which points into the window, into input->rows. The caller ends or discards the row.
 */
RecordOutcome json_read_record(JsonRecordReader *reader);
