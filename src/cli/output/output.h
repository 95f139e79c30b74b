/* Prints results to stdout: as a table, as a JSON array of objects whose values are text or null, or as CSV. The main
 * thread. */
#pragma once

#include <jansson.h>

#include "cli/arguments/command.h"
#include "dest/destination.h"

typedef struct Output Output;

Output *output_new(OutputFormat format, int64_t max_rows);

/* Borrowed until output_end. Once it has max_rows, it stops its source. */
const RowSink *output_sink(const Output *output);

/* For rows that are not a query's. A NULL value is a null. */
void output_begin(Output *output, const ResultColumn *columns, size_t count);
MUST_CHECK bool output_row(Output *output, const char *const *values, Error *error);

/* Prints the rest, frees the output, and returns whether all went well. `ok` is what the source returned. */
MUST_CHECK bool output_end(Output *output, bool ok, Error *error);

/* A column of objects: its heading, and the path of its value in each. Lists of them end with a NULL heading. */
typedef struct ObjectColumn {
    const char *heading, *path;
} ObjectColumn;

/* Prints an array of objects: in JSON as they are, and otherwise those columns of them. */
MUST_CHECK bool output_objects(OutputFormat format, const json_t *objects, const ObjectColumn *columns, Error *error);

/* The same for objects as they come. The caller fills in the first three. At `most`, adding stops its source;
 * ending takes what the source returned. */
typedef struct ObjectPrinter {
    OutputFormat format;
    const ObjectColumn *columns;
    size_t most, count;
    Output *output;
} ObjectPrinter;

void object_printer_begin(ObjectPrinter *printer);
MUST_CHECK Flow object_printer_add(void *context, const json_t *object, Error *error);
MUST_CHECK bool object_printer_end(ObjectPrinter *printer, bool ok, Error *error);

/* Prints one object: in JSON as it is, and otherwise a row for each value in it. */
MUST_CHECK bool output_object(OutputFormat format, const json_t *object, Error *error);

/* Prints one line of JSON, and releases it. */
void output_json(json_t *json);

/* Fails if anything could not be written, but quietly when the reader has gone away. */
MUST_CHECK bool output_flush(Error *error);
