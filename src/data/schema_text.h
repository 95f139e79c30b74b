/* Schemas as text: `name:TYPE,...`, and BigQuery's JSON array of {name, type, mode, fields}. A list of lists,
 * which BigQuery lacks, also has `dimensions`. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "data/schema.h"

typedef enum SchemaDetail {
    SCHEMA_PUBLIC, /* what BigQuery would show */
    SCHEMA_STORED, /* also what dray must remember: each field's origin, styles and spelling in files */
} SchemaDetail;

extern const char *const ORIGIN_NAMES[FIELD_UNTYPED + 1];

/* Reads either form into an empty schema, which the caller frees even after a failure (ERROR_USAGE). */
MUST_CHECK bool schema_parse(const char *text, Schema *schema, Error *error);

/* The same for what was written as SCHEMA_STORED, which may be empty, and may have a user's table's wider decimals. */
MUST_CHECK bool schema_recall(const char *text, Schema *schema, Error *error);

/* A new reference. */
json_t *schema_to_json(const Schema *schema, SchemaDetail detail);

/* The same as compact text, for the caller to free. */
char *schema_to_text(const Schema *schema, SchemaDetail detail);

/* The shorter of the two forms that says it all, for the caller to free. */
char *schema_to_argument(const Schema *schema);
