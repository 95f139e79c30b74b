/* Schemas and rows as BigQuery's clients read them. Any thread. */
#pragma once

#include "api/warehouse.h"

#define ROW_PARAMETERS                                                                                                 \
    BIGQUERY_PAGING " startIndex formatOptions.useInt64Timestamp? formatOptions.timestampOutputFormat"

/* A new array. What `given`, the array that a client sent or NULL, says of a field beyond its type is echoed. */
json_t *bigquery_fields(const Field *fields, size_t count, const json_t *given);

typedef enum TimestampForm { TIMESTAMP_SECONDS, TIMESTAMP_MICROS, TIMESTAMP_ISO } TimestampForm;

/* Appends {"f":[...]}, from values in their text forms. An INT64 column with a value beyond 64 bits becomes BIGNUMERIC.
 * Fails with ERROR_USAGE on a value that its type cannot hold in BigQuery. */
MUST_CHECK bool bigquery_append_row(Schema *columns, const Text *values, TimestampForm form, Buffer *out, Error *error);

/* One page of rows, written straight into the reply. */
typedef struct RowPage {
    Buffer *out;
    Schema *columns;
    TimestampForm form;
    int64_t start, most, count;
} RowPage;

/* Reads what the call asks for, in its query or its body, and opens the reply. */
MUST_CHECK bool page_begin(Call *call, Schema *columns, RowPage *page, Error *error);
bool page_is_full(const RowPage *page);

/* For a RowSink. It passes over rows once the page is full. */
MUST_CHECK Flow page_add(void *page, const Text *values, size_t count, Error *error);

/* Takes an object of the reply's other members, and closes the reply. Returns true. */
bool page_end(const RowPage *page, int64_t total, json_t *rest);
