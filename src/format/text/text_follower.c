#include "format/text/text_follower.h"

#include "base/memory.h"

#define CHUNK_SIZE MIB

static bool calls_for_change(const Observations *observations) {
    return observations->needs_other_schema || observations->new_columns.count;
}

bool follower_may_follow(const TextDecoder *lead) {
    return lead->input.rows.records > 0 && !calls_for_change(lead->input.job->observations);
}

Follower *follower_new(const TextDecoder *lead, bool is_behind_others) {
    Follower *self = NEW(Follower);
    TextInput *input = &self->decoder.input;
    const Rows *rows = &lead->input.rows;
    self->job = *lead->input.job;
    self->job.observations = &self->observations;
    self->job.bad_records_allowed = 0;
    input->job = &self->job;
    window_init(&input->window, NULL, lead->input.window.encoding, self->job.name, self->job.window_size);
    window_set_needles(&input->window, lead->input.window.needles);
    input->window.line = lead->input.window.line + is_behind_others;
    column_match_init(&input->matcher, self->job.target, &self->observations);
    rows_init(&input->rows, &self->job, &rows->rules, rows->unit);
    input->rows.is_verbatim = rows->is_verbatim;
    memcpy(input->rows.quick_types, rows->quick_types, rows->column_count);
    value_style_follow(&input->rows.styles, &rows->styles);
    self->decoder.format = lead->format;
    self->decoder.state = lead->format->follow(lead->state, input);
    return self;
}

void follower_free(Follower *follower) {
    text_decoder_clear(&follower->decoder);
    observations_free(&follower->observations);
    free(follower);
}

static bool has_odd_count(const char *start, const char *end, char quote) {
    bool is_odd = false;
    for (; (start = memchr(start, quote, (size_t)(end - start))); start++)
        is_odd = !is_odd;
    return is_odd;
}

/* Guesses that a record ends at each line feed after an even number of quotes. Counts *wanted down. */
static Text guess_records(Text text, char quote, size_t *wanted) {
    const char *end = text.data + text.size, *guessed = text.data;
    bool is_quoted = false;
    for (const char *line = text.data, *feed; *wanted && (feed = memchr(line, '\n', (size_t)(end - line)));) {
        is_quoted ^= quote && has_odd_count(line, feed, quote);
        line = feed + 1;
        guessed = is_quoted ? guessed : line;
        *wanted -= !is_quoted;
    }
    return text_between(text.data, guessed);
}

bool follower_take_chunk(Follower *follower, TextDecoder *lead, size_t row_limit, Error *error) {
    Window *from = &lead->input.window, *to = &follower->decoder.input.window;
    size_t wanted = row_limit - 1; /* so that there is room to look for one more */
    window_empty(to);
    for (bool has_filled = false;; has_filled = true) {
        Text valid = {from->data + from->at, MAX(from->valid_size, from->at) - from->at};
        Text records = guess_records(valid, lead->input.quote, &wanted);
        window_append(to, records);
        from->at += records.size;
        bool is_stuck = (has_filled && !records.size) || from->size - from->at > from->usual_capacity;
        if (!wanted || to->size >= CHUNK_SIZE || from->ended || is_stuck)
            return true;
        if (!window_fill(from, error))
            return false;
    }
}

bool follower_read(Follower *follower, Batch *batch) {
    TextInput *input = &follower->decoder.input;
    Window *window = &input->window;
    uint64_t first_line = window->line;
    window_mark(window);
    input->rows.batch = batch;
    input->batch_weight = 0;
    Error error;
    bool ok = true, ended = false;
    while (ok && window->at < window->size && batch->rows < batch->row_limit && input->batch_weight < BATCH_WEIGHT)
        ok = follower->decoder.format->step(follower->decoder.state, &ended, &error);
    follower->lines = window->line - first_line;
    return window->at == window->size && (ok || error.class == ERROR_CANCELLED);
}

static bool is_in_step(const Follower *follower, const TextDecoder *lead) {
    for (CaveatKind kind = 0; kind < CAVEAT_COUNT; kind++)
        if (follower->observations.caveats[kind].count && !lead->input.job->observations->caveats[kind].count)
            return false;
    const Rows *ours = &lead->input.rows, *theirs = &follower->decoder.input.rows;
    return !calls_for_change(&follower->observations) && value_style_are_in_step(&ours->styles, &theirs->styles) &&
           memcmp(ours->quick_types, theirs->quick_types, ours->column_count) == 0 &&
           lead->format->is_in_step(lead->state, follower->decoder.state);
}

bool follower_hand_in(Follower *follower, TextDecoder *lead, Batch *batch) {
    if (!is_in_step(follower, lead))
        return false;
    Observations *observations = lead->input.job->observations;
    for (CaveatKind kind = 0; kind < CAVEAT_COUNT; kind++) {
        observations->caveats[kind].count += follower->observations.caveats[kind].count;
        follower->observations.caveats[kind].count = 0;
    }
    observations->leans_on_table |= follower->observations.leans_on_table;
    observations->shares_columns |= follower->observations.shares_columns;
    observations->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++)
        batch->ordinals[row] = ++lead->input.rows.records;
    lead->input.window.line += follower->lines;
    return true;
}
