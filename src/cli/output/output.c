#include "cli/output/output.h"

#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/output/grid.h"
#include "data/json_text.h"
#include "dest/result_csv.h"

struct Output {
    RowSink sink;
    OutputFormat format;
    bool is_terminal;
    int64_t rows, max_rows;
    ResultColumn *columns;
    size_t column_count;
    Grid *grid;
    Buffer line;
    Arena arena;
};

static void write_line(Output *output) {
    fwrite(buffer_string(&output->line), 1, output->line.size, stdout);
    buffer_clear(&output->line);
}

static void begin(void *context, const ResultColumn *columns, size_t count) {
    Output *output = context;
    output->column_count = count;
    output->columns = arena_alloc(&output->arena, count * sizeof *columns);
    for (size_t i = 0; i < count; i++)
        output->columns[i] = (ResultColumn){arena_string(&output->arena, columns[i].name), columns[i].is_number};
    if (output->format == OUTPUT_PRETTY)
        output->grid = grid_new(output->columns, count);
    if (output->format == OUTPUT_CSV)
        csv_append_header(columns, count, output->is_terminal, &output->line);
    write_line(output);
}

static void append_json_row(Output *output, const Text *values) {
    Buffer *line = &output->line;
    buffer_append_string(line, output->rows ? ",\n " : "[");
    for (size_t i = 0; i < output->column_count; i++) {
        buffer_append_char(line, i ? ',' : '{');
        json_quote(text_of(output->columns[i].name), line);
        buffer_append_char(line, ':');
        if (values[i].data)
            json_quote(values[i], line);
        else
            buffer_append_string(line, "null");
    }
    buffer_append_char(line, '}');
}

static Flow add_row(void *context, const Text *values, size_t count, Error *error) {
    Output *output = context;
    if (output->rows == output->max_rows)
        return FLOW_STOP;
    if (output->format == OUTPUT_PRETTY)
        grid_add(output->grid, values);
    if (output->format == OUTPUT_JSON)
        append_json_row(output, values);
    if (output->format == OUTPUT_CSV)
        csv_append_row(output->columns, values, count, output->is_terminal, &output->line);
    write_line(output);
    output->rows++;
    return flow_if(!ferror(stdout) || output_flush(error));
}

Output *output_new(OutputFormat format, int64_t max_rows) {
    Output *output = NEW(Output);
    *output = (Output){{begin, add_row, output}, format, isatty(STDOUT_FILENO), .max_rows = max_rows};
    return output;
}

const RowSink *output_sink(const Output *output) {
    return &output->sink;
}

void output_begin(Output *output, const ResultColumn *columns, size_t count) {
    begin(output, columns, count);
}

bool output_row(Output *output, const char *const *values, Error *error) {
    Text *texts = NEW_ARRAY(Text, output->column_count);
    for (size_t i = 0; i < output->column_count; i++)
        texts[i] = values[i] ? text_of(values[i]) : (Text){0};
    bool ok = add_row(output, texts, output->column_count, error) != FLOW_FAIL;
    free(texts);
    return ok;
}

/* After a failure JSON is left open, so that no program takes a part for the whole. */
bool output_end(Output *output, bool ok, Error *error) {
    if (output->grid)
        grid_end(output->grid, ok || output->rows);
    if (ok && output->format == OUTPUT_JSON)
        fputs(output->rows ? "]\n" : "[]\n", stdout);
    buffer_free(&output->line);
    arena_free(&output->arena);
    free(output);
    return ok && output_flush(error);
}

void output_json(json_t *json) {
    json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(json);
}

bool output_flush(Error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return errno == EPIPE ? FAIL(error, ERROR_REPORTED, "The reader has gone.")
                          : FAIL_ERRNO(error, "Cannot write the result");
}
