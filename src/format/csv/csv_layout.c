#include "format/csv/csv_layout.h"

#include "format/csv/csv_directive.h"
#include "format/csv/csv_header.h"
#include "format/csv/csv_operation.h"
#include "format/csv/csv_sniff.h"
#include "format/csv/csv_subheader.h"
#include "format/csv/csv_words.h"
#include "format/table/value_errors.h"

static Dialect dialect_from_options(const FormatOptions *options) {
    Dialect dialect = {.quote = options->quote ? (unsigned char)options->quote : NO_CHARACTER, .escape = NO_CHARACTER};
    dialect.quoted_newlines = options->allow_quoted_newlines;
    if (options->escape && options->escape != options->quote)
        dialect.escape = (unsigned char)options->escape;
    if (options->delimiter || options->format == FORMAT_TSV)
        dialect_set_delimiter(&dialect, text_of(options->delimiter ? options->delimiter : "\t"));
    return dialect;
}

/* Excel's first line, sep=; with or without quotes. */
static bool names_separator(Text line, Text *separator) {
    if (line.size == 7 && text_starts_with(line, "\"") && text_ends_with(line, "\""))
        line = (Text){line.data + 1, 5};
    if (line.size != 5 || !text_is_word((Text){line.data, 4}, "sep="))
        return false;
    *separator = text_after(line, 4);
    return true;
}

/* Passes the lines above row N of skip_leading_rows, which may be anything. *at_header is left false when row N is
 * blank or Excel's line: it names nothing, and the row after it may well be data. */
static bool pass_leading_lines(Window *window, int64_t skip, Dialect *dialect, bool *at_header, Error *error) {
    *at_header = false;
    for (int64_t number = 1; number <= MAX(skip, 1); number++) {
        Text line, separator;
        size_t next;
        if (!window_peek_line(window, &line, &next, error))
            return false;
        if (number == 1 && names_separator(line, &separator)) {
            if (!dialect->delimiter_size)
                dialect_set_delimiter(dialect, separator);
        } else if (number >= skip || next == window->at) {
            *at_header = number == skip && text_trim(line).size > 0;
            break;
        }
        window_advance(window, next);
    }
    return true;
}

static bool fail_header_in_doubt(const TextInput *input, const char *reason, Error *error) {
    uintmax_t line = input->window.line;
    error_set(error, ERROR_DATA, "%s %s %ju: %s", input->job->name, input->rows.unit, line, reason);
    return ADVISE(error, "%s --skip_leading_rows=%ju for a header, or --skip_leading_rows=0 for data.",
                  input->job->target->schema->count ? "If the object belongs in this table, give" : "Give", line);
}

/* A word that a column of another type refuses makes the row a bad record, which says enough. */
static bool would_load_as_data(const Sample *sample, size_t row) {
    const Target *target = sample->input->job->target;
    for (size_t i = 0; i < MIN(sample_width(sample, row), target->position_count); i++) {
        const Field *field = &target->schema->fields[i];
        if (field->origin == FIELD_DECLARED && !type_in(field->type, TYPES_TEXT) &&
            shape_is_text(sample_shape(sample, row, i).kind))
            return false;
    }
    return true;
}

/* For a table whose columns did not come from headers, so that the row is data unless something speaks against it. */
static bool check_data_row(const Sample *sample, size_t row, const RowVotes *votes, Error *error) {
    const TextInput *input = sample->input;
    if (votes->verdict != ROW_HEADER || votes->header < 2 || !would_load_as_data(sample, row))
        return true;
    error_set(error, ERROR_DATA, "%s line %ju: this row looks like a header, and names none of the table's columns.",
              input->job->name, (uintmax_t)input->window.line);
    return ADVISE(error,
                  "To fill the columns in order, give --skip_leading_rows=%ju --source_column_match=POSITION. If the "
                  "row is data, give --skip_leading_rows=0.",
                  (uintmax_t)input->window.line);
}

/* As a header, such a row fails its object with the real cause. */
static bool is_unreadable(const Record *record) {
    return record->count > MAX_COLUMNS || utf8_valid_prefix(record->raw) != record->raw.size;
}

static bool detect_header_of_new_table(const Sample *sample, size_t row, RowVerdict verdict, bool *has_header,
                                       Error *error) {
    const DecodeJob *job = sample->input->job;
    bool is_open = verdict != ROW_HEADER && verdict != ROW_DATA;
    if (is_open && job->header_hint != HINT_NONE)
        verdict = job->header_hint == HINT_HEADER ? ROW_HEADER
                  : job->header_hint == HINT_DATA ? ROW_DATA
                                                  : ROW_DISPUTED;
    bool is_alone = row + 1 == sample->count && sample->input->window.ended;
    *has_header = verdict == ROW_HEADER && !(is_alone && job->options->needs_sure_header);
    *has_header |= verdict != ROW_DATA && is_unreadable(&sample->rows[row].record);
    return *has_header || verdict == ROW_DATA ||
           fail_header_in_doubt(sample->input, "this row may be a header or data.", error);
}

static void note_first_row(const Sample *sample, size_t row, RowVerdict verdict) {
    FirstRow *first = &sample->input->job->observations->first_row;
    Text raw = sample->rows[row].record.raw;
    if (first->width)
        return;
    first->text = arena_text(&sample->input->job->observations->arena, raw);
    if (row + 1 < sample->count)
        first->next = arena_text(&sample->input->job->observations->arena, sample->rows[row + 1].record.raw);
    else
        first->next = "";
    first->width = sample_width(sample, row);
    first->seems = verdict == ROW_HEADER ? HINT_HEADER : verdict == ROW_DATA ? HINT_DATA : HINT_NONE;
}

/* For a new table, whose columns cannot confirm a header. Faint signs count only if most cells have one. */
static RowVerdict judge_first_header(const Sample *sample, size_t row, const RowVotes *votes) {
    bool is_faint = votes->header == votes->faint && votes->faint * 2 <= sample->rows[row].filled;
    RowVerdict verdict = votes->verdict == ROW_HEADER && is_faint ? ROW_ALL_WORDS : votes->verdict;
    return verdict != ROW_DATA && header_is_mentioned(sample, row) ? ROW_HEADER : verdict;
}

static bool detect_header(const Sample *sample, size_t row, bool *has_header, Error *error) {
    const DecodeJob *job = sample->input->job;
    const Target *target = job->target;
    if (job->options->column_match == MATCH_NAME || header_names_target(sample, row)) {
        note_first_row(sample, row, ROW_HEADER);
        return *has_header = true;
    }
    RowVotes votes = header_votes(sample, row);
    if (votes.verdict > ROW_DISPUTED && operation_doubts_header(sample, row, &votes))
        votes.verdict = ROW_DISPUTED;
    if (!target->schema->count)
        votes.verdict = judge_first_header(sample, row, &votes);
    note_first_row(sample, row, votes.verdict);
    if (!target->schema->count)
        return detect_header_of_new_table(sample, row, votes.verdict, has_header, error);
    *has_header = votes.names && votes.verdict > ROW_DISPUTED;
    if (*has_header || votes.verdict == ROW_DATA)
        return true;
    if (votes.names)
        return fail_header_in_doubt(sample->input, "this row names a column, and otherwise looks like data.", error);
    if (target->is_declared || schema_is_unnamed(target->schema))
        return check_data_row(sample, row, &votes, error);
    *has_header = votes.verdict == ROW_HEADER && votes.contrasts && !job->options->needs_sure_header;
    return *has_header ||
           fail_header_in_doubt(sample->input,
                                "this row names none of the table's columns, and may be a header or data.", error);
}

static void describe(TextInput *input, const Layout *layout) {
    const Dialect *dialect = &layout->dialect;
    if (input->job->options->is_sheet) {
        buffer_printf(&input->detected, layout->has_header ? "header in row %ju" : "no header",
                      (uintmax_t)input->window.line);
        return;
    }
    buffer_append_string(&input->detected, "delimiter \"");
    buffer_append_printable(&input->detected, text_of(dialect->delimiter));
    buffer_append_string(&input->detected, dialect->skips_spaces ? "\" and spaces" : "\"");
    if (input->job->options->quote == '"' && dialect->quote != '"')
        buffer_append_string(&input->detected, dialect->quote == '\'' ? ", single quotes" : ", no quoting");
    if (layout->has_header)
        buffer_printf(&input->detected, ", header on line %ju", (uintmax_t)input->window.line);
    else
        buffer_append_string(&input->detected, ", no header");
}

static void note_titles(TextInput *input, const Sample *sample, size_t count) {
    Buffer shown = {0};
    if (column_rules_conceal(input->job->rules))
        buffer_printf(&shown, "%s %ju", input->rows.unit, (uintmax_t)sample->rows[0].line);
    else
        value_error_quote(sample->rows[0].record.raw, &shown);
    observations_add_caveat(input->job->observations, CAVEAT_TITLES, count, "%s, %s", input->job->name,
                            buffer_string(&shown));
    buffer_free(&shown);
}

/* In a single row, a blank cell beyond the header may be a value that an unquoted delimiter has pushed out. */
static size_t count_blank_cells(const Sample *sample, size_t header) {
    size_t end = sample_body_end(sample, header), width = sample_width(sample, header);
    size_t last = sample_width(sample, end - 1);
    bool is_style = end > header + 2 && last > width;
    for (size_t row = header + 1; is_style && row < end; row++)
        is_style = sample_width(sample, row) == last && record_is_blank_from(&sample->rows[row].record, width);
    return is_style ? last - width : 0;
}

static bool fail_preamble_in_doubt(const Sample *sample, const Preamble *preamble, Error *error) {
    const SampleRow *top = &sample->rows[preamble->comments], *header = &sample->rows[preamble->rows];
    error_set(error, ERROR_DATA, "%s: the table may begin on line %ju or on line %ju.", sample->input->job->name,
              (uintmax_t)top->line, (uintmax_t)header->line);
    bool is_lone = top->record.count == 1;
    return ADVISE(error, "Give --skip_leading_rows=%ju if that line is the header, or --skip_leading_rows=%ju%s.",
                  (uintmax_t)header->line, (uintmax_t)top->line,
                  !is_lone                               ? " if that one is"
                  : sample->dialect.delimiter[0] == '\t' ? " --field_delimiter=, for a single column"
                                                         : " --field_delimiter=tab for a single column");
}

static void detect_below_header(const Sample *sample, size_t header, Layout *layout) {
    const FormatOptions *options = sample->input->job->options;
    if (options->known_styles.are_known)
        return;
    layout->blank_cells = count_blank_cells(sample, header);
    layout->may_repeat_header = sample->rows[header].filled > 1 || header_has_contrast(sample, header) ||
                                word_is_column_name(sample_shape(sample, header, 0).text);
    if (options->skip_rows_after_header == ROWS_UNSET)
        layout->unit_rows = subheader_count_rows(sample, header);
}

static bool detect_rows(const Sample *sample, const Preamble *preamble, bool at_header, Layout *layout, Error *error) {
    TextInput *input = sample->input;
    const FormatOptions *options = input->job->options;
    size_t first = preamble->rows;
    if (preamble->is_in_doubt)
        return fail_preamble_in_doubt(sample, preamble, error);
    if (first)
        note_titles(input, sample, first);
    layout->has_comments = preamble->comments > 0 || layout->has_directive;
    layout->has_padded_titles = preamble->is_padded;
    window_advance(&input->window, sample->rows[first].offset);
    layout->has_header = at_header && !sample->rows[first].follows_blank;
    bool is_settled = layout->has_header || options->skip_leading_rows == 0 || operation_begins_changes(sample);
    if (first > preamble->comments)
        layout->has_header = true;
    else if (!is_settled && !detect_header(sample, first, &layout->has_header, error))
        return false;
    if (!is_settled && layout->has_header && options->needs_sure_header)
        input->job->observations->has_plain_header = !header_has_contrast(sample, first);
    layout->has_operation = !layout->has_header && operation_begins_rows(sample);
    layout->blank_cells = options->known_styles.blank_cells;
    if (layout->has_header)
        detect_below_header(sample, first, layout);
    describe(input, layout);
    return true;
}

bool csv_detect_layout(TextInput *input, Layout *layout, Error *error) {
    const FormatOptions *options = input->job->options;
    Dialect given = dialect_from_options(options);
    given.skips_spaces = options->known_styles.skips_spaces;
    Sample sample = {0};
    Preamble preamble;
    bool at_header = false, has_directive = false, is_detected = options->skip_leading_rows == ROWS_UNSET;
    if (options->header_prefix && is_detected && !options->is_sheet &&
        !directive_find(&input->window, options->header_prefix, &given, &has_directive, error))
        return false;
    bool ok =
        (has_directive || pass_leading_lines(&input->window, options->skip_leading_rows, &given, &at_header, error)) &&
        csv_sniff(input, &given, &sample, &preamble, error);
    /* Change data has no titles, and its deletes may be as sparse as those. */
    if (has_directive || options->operation_column)
        preamble = (Preamble){0};
    at_header |= has_directive;
    *layout = (Layout){.dialect = sample.dialect, .is_empty = sample.count == 0, .has_directive = has_directive};
    if (ok && layout->is_empty)
        input->window.at = input->window.size;
    else if (ok)
        ok = detect_rows(&sample, &preamble, at_header, layout, error);
    sample_free(&sample);
    return ok;
}
