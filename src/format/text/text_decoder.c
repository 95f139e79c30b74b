#include "format/text/text_decoder.h"

#include "base/memory.h"
#include "format/formats.h"
#include "format/text/markup.h"

/* Bounds a batch's memory, and the time between looks at whether the run was cancelled. */
#define BATCH_INPUT_SIZE (4 * MIB)

bool fail_too_many_columns(const TextInput *input, Error *error) {
    error_set(error, ERROR_DATA, "%s line %ju: there are more than 10,000 columns.", input->job->name,
              (uintmax_t)input->window.line);
    return ADVISE(error, "Name the columns that you need with --schema, and give --ignore_unknown_values.");
}

bool text_decoder_open(const DecodeJob *job, Stream **stream, const char *layers, TextDecoder **decoder, Error *error) {
    TextDecoder *self = *decoder = NEW(TextDecoder);
    TextInput *input = &self->input;
    self->layers = layers;
    input->job = job;
    const char *encoding = job->options->encoding;
    if (!encoding_open(stream, &encoding, job->name, error))
        return false;
    window_init(&input->window, stream, encoding, job->name, job->window_size);
    if (!window_fill(&input->window, error))
        return false;
    if (job->options->format != FORMAT_TXT && markup_is_document(window_rest(&input->window), input->window.ended)) {
        error_set(error, ERROR_DATA, "%s is an HTML or XML page, and not data that dray reads.", job->name);
        return ADVISE(error, "A download may have failed: export it again, or leave it out with --file_regex. To load "
                             "its lines as text, give --file_format=TXT --record_pattern='(?<line>.*)'.");
    }
    self->format = job->options->record_pattern && !job->options->is_sheet
                       ? &PATTERN_FORMAT
                       : format_detect_text(job->name, job->options->format, window_rest(&input->window));
    ValueRules rules = job->options->values;
    if (self->format != &CSV_FORMAT)
        rules.decimal_separator = rules.thousands_separator = NULL;
    column_match_init(&input->matcher, job->target, job->observations);
    rows_init(&input->rows, job, &rules, job->options->is_sheet ? "row" : "line");
    return self->format->open(input, &self->state, error);
}

static void describe(TextDecoder *self) {
    TextInput *input = &self->input;
    const Window *window = &input->window;
    if (!input->detected.size)
        return;
    Buffer text = {0};
    buffer_printf(&text, "%s%s, %s", self->layers, input->job->options->is_sheet ? "" : window->encoding,
                  buffer_string(&input->detected));
    value_style_describe(&input->rows.styles, &text);
    observations_set_detected(input->job->observations, buffer_string(&text));
    buffer_free(&text);
}

bool text_decoder_next(TextDecoder *decoder, Batch *batch, bool *ended, Error *error) {
    TextInput *input = &decoder->input;
    const Window *window = &input->window;
    uint64_t stop = window->passed + window->at + BATCH_INPUT_SIZE;
    bool is_first = !input->rows.batch;
    input->rows.batch = batch;
    input->batch_weight = 0;
    *ended = false;
    while (!*ended && batch->rows < batch->row_limit && window->passed + window->at < stop &&
           input->batch_weight < BATCH_WEIGHT)
        if (!decoder->format->step(decoder->state, ended, error))
            return false;
    if (is_first || *ended)
        describe(decoder);
    if (*ended)
        value_style_finish(&input->rows.styles);
    if (!is_first || window->passed + window->size == 0)
        return true;
    return column_match_check_belongs(&input->matcher, input->job->name, error) &&
           hive_add_columns(input->job, &input->matcher, error);
}

void text_decoder_clear(TextDecoder *decoder) {
    if (decoder->state)
        decoder->format->close(decoder->state);
    rows_free(&decoder->input.rows);
    column_match_free(&decoder->input.matcher);
    window_free(&decoder->input.window);
    buffer_free(&decoder->input.detected);
}

void text_decoder_close(TextDecoder *decoder) {
    if (decoder)
        text_decoder_clear(decoder);
    free(decoder);
}
