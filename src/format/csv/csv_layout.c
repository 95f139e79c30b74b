#include "format/csv/csv_layout.h"

#include "format/csv/csv_sample.h"
#include "format/formats.h"
#include "format/table/value_errors.h"

/* How well a delimiter explains the sample. Fields are in order of weight. */
typedef struct Score {
    bool splits;
    bool names_columns;
    size_t percent_regular;
    bool has_target_width;
    bool is_hinted;
    size_t width;
} Score;

static void set_delimiter(Dialect *dialect, Text delimiter) {
    memcpy(dialect->delimiter, delimiter.data, delimiter.size);
    dialect->delimiter[delimiter.size] = '\0';
    dialect->delimiter_size = delimiter.size;
}

static Dialect dialect_from_options(const FormatOptions *options) {
    Dialect dialect = {.quote = options->quote ? (unsigned char)options->quote : NO_CHARACTER, .escape = NO_CHARACTER};
    dialect.quoted_newlines = options->allow_quoted_newlines;
    if (options->escape && options->escape != options->quote)
        dialect.escape = (unsigned char)options->escape;
    if (options->delimiter || options->format == FORMAT_TSV)
        set_delimiter(&dialect, text_of(options->delimiter ? options->delimiter : "\t"));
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
                set_delimiter(dialect, separator);
        } else if (number >= skip || next == window->at) {
            *at_header = number == skip && text_trim(line).size > 0;
            break;
        }
        window_advance(window, next);
    }
    return true;
}

/* Whether it has commas, and each stands between digits, as in 1,5;2,5. */
static bool has_only_decimal_commas(Text row) {
    size_t commas = 0, decimal = 0;
    for (size_t i = 0; i < row.size; i++) {
        if (row.data[i] != ',')
            continue;
        commas++;
        decimal += i > 0 && i + 1 < row.size && is_digit(row.data[i - 1]) && is_digit(row.data[i + 1]);
    }
    return commas && commas == decimal;
}

static Score score_sample(const Sample *sample, size_t titles) {
    const DecodeJob *job = sample->input->job;
    char delimiter = sample->dialect.delimiter[0];
    size_t width = sample->rows[titles].record.count, regular = 0;
    for (size_t row = titles; row < sample->count; row++)
        regular += sample->rows[row].record.count == width && sample->rows[row].record.fault == SPLIT_FINE;
    Score score = {.percent_regular = 100 * regular / (sample->count - titles), .width = width};
    score.names_columns = job->target->schema->count && sample_classify_row(sample, titles) == ROW_NAMES_COLUMNS;
    /* A tab or a comma in the first row is hardly ever text; a semicolon or a bar may be. */
    score.splits =
        width > 1 && (delimiter == ',' || delimiter == '\t' || score.names_columns || score.percent_regular >= 50);
    score.has_target_width = width == job->target->position_count;
    score.is_hinted =
        delimiter == '\t' || (delimiter == ';' && has_only_decimal_commas(sample->rows[titles].record.raw));
    return score;
}

static bool scores_higher(Score a, Score b) {
    const size_t first[] = {a.splits, a.names_columns, a.percent_regular, a.has_target_width, a.is_hinted, a.width};
    const size_t second[] = {b.splits, b.names_columns, b.percent_regular, b.has_target_width, b.is_hinted, b.width};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        if (first[i] != second[i])
            return a.splits && first[i] > second[i];
    return false;
}

static bool may_have_titles(const TextInput *input) {
    return input->job->options->skip_leading_rows == ROWS_UNSET;
}

/* Whether the writer put a space before every unquoted cell but the first, in the header too. The sample was split
 * without them. */
static bool has_space_after_each_delimiter(const Sample *sample) {
    size_t spaced = 0;
    for (const SampleRow *row = sample->rows; row < sample->rows + sample->count; row++) {
        for (const Cell *cell = row->record.cells + 1; cell < row->record.cells + row->record.count; cell++) {
            bool has_space = cell->raw.data[cell->quoted ? -2 : -1] == ' ';
            if (!has_space && !cell->quoted && cell->raw.size)
                return false;
            spaced += has_space;
        }
    }
    return spaced > 0;
}

/* Takes the sample, without the spaces after its delimiters if those are the writer's style. */
static void sample_unspaced(Sample *sample, TextInput *input, Dialect *dialect) {
    dialect->skips_spaces = true;
    sample_take(sample, input, dialect);
    if (!(dialect->skips_spaces = has_space_after_each_delimiter(sample)))
        sample_take(sample, input, dialect);
}

static char detect_delimiter(TextInput *input, Dialect dialect, Sample *sample) {
    const DecodeJob *job = input->job;
    char best = name_has_extension(job->name, "tsv") ? '\t' : ',';
    if (job->target->is_declared && job->target->position_count == 1 && !job->options->ignore_unknown_values)
        return best;
    Text rest = window_rest(&input->window);
    Score best_score = {0};
    for (const char *candidate = ",\t;|"; *candidate; candidate++) {
        if (*candidate == dialect.quote || *candidate == dialect.escape || !memchr(rest.data, *candidate, rest.size))
            continue;
        set_delimiter(&dialect, (Text){candidate, 1});
        sample_unspaced(sample, input, &dialect);
        Score score =
            sample->count ? score_sample(sample, may_have_titles(input) ? sample_count_titles(sample) : 0) : (Score){0};
        if (scores_higher(score, best_score)) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

/* Takes the sample under the delimiter that is set or detected, reading on until it has rows to judge by. */
static bool take_sample(TextInput *input, Dialect *dialect, Sample *sample, Error *error) {
    Window *window = &input->window;
    bool detect = !dialect->delimiter_size;
    for (;;) {
        if (detect) {
            set_delimiter(dialect, (Text){(char[]){detect_delimiter(input, *dialect, sample)}, 1});
            sample_unspaced(sample, input, dialect);
        } else {
            sample_take(sample, input, dialect);
        }
        if (window->ended || sample->count == SAMPLE_ROWS || (sample->count && window_rest(window).size > MIB))
            return true;
        if (!window_fill(window, error))
            return false;
    }
}

static bool detect_header(const Sample *sample, size_t row, bool *has_header, Error *error) {
    const DecodeJob *job = sample->input->job;
    RowKind kind = sample_classify_row(sample, row);
    *has_header = kind == ROW_NAMES_COLUMNS || job->options->column_match == MATCH_NAME;
    if (*has_header || job->target->is_declared || kind == ROW_DATA)
        return true;
    if (schema_is_unnamed(job->target->schema))
        return true;
    bool is_alone = row + 1 == sample->count && sample->input->window.ended;
    bool is_in_doubt = job->options->needs_sure_header && (is_alone || job->target->schema->count);
    *has_header = !is_in_doubt && (kind == ROW_TEXT_OVER_TYPED || !job->target->schema->count);
    if (*has_header)
        return true;
    error_set(error, ERROR_DATA,
              "%s line %ju: this row names none of the table's columns, and may be a header or data.", job->name,
              (uintmax_t)sample->input->window.line);
    return ADVISE(error,
                  "If the object belongs in this table, give --skip_leading_rows=1 for a header, or 0 for data.");
}

static void describe(TextInput *input, const Layout *layout) {
    buffer_append_string(&input->detected, "delimiter \"");
    buffer_append_printable(&input->detected, text_of(layout->dialect.delimiter));
    buffer_append_string(&input->detected, layout->dialect.skips_spaces ? "\" and spaces" : "\"");
    if (layout->has_header)
        buffer_printf(&input->detected, ", header on line %ju", (uintmax_t)input->window.line);
    else
        buffer_append_string(&input->detected, ", no header");
}

static void note_titles(TextInput *input, const Sample *sample, size_t count) {
    Buffer shown = {0};
    value_error_quote(sample->rows[0].record.raw, &shown);
    observations_add_caveat(input->job->observations, CAVEAT_TITLES, count, "%s, %s", input->job->name,
                            buffer_string(&shown));
    buffer_free(&shown);
}

/* In a single row, a blank cell beyond the header may be a value that an unquoted delimiter has pushed out. */
static size_t count_blank_cells(const Sample *sample, size_t header) {
    size_t width = sample->rows[header].record.count, last = sample->rows[sample->count - 1].record.count;
    bool is_style = sample->count > header + 2 && last > width;
    for (const SampleRow *row = sample->rows + header + 1; is_style && row < sample->rows + sample->count; row++)
        is_style = row->record.count == last && record_is_blank_from(&row->record, width);
    return is_style ? last - width : 0;
}

static bool detect_rows(TextInput *input, const Sample *sample, bool at_header, Layout *layout, Error *error) {
    Window *window = &input->window;
    layout->is_empty = sample->count == 0;
    if (layout->is_empty) {
        window->at = window->size;
        return true;
    }
    size_t first = may_have_titles(input) ? sample_count_titles(sample) : 0;
    if (first)
        note_titles(input, sample, first);
    window_advance(window, (size_t)(sample->rows[first].record.raw.data - window->data));
    layout->has_header = at_header && !sample->rows[first].follows_blank;
    bool is_settled = layout->has_header || input->job->options->skip_leading_rows == 0;
    if (!is_settled && !detect_header(sample, first, &layout->has_header, error))
        return false;
    if (!is_settled && layout->has_header && input->job->options->needs_sure_header)
        input->job->observations->has_plain_header = !sample_row_differs(sample, first);
    const RowStyles *styles = &input->job->options->known_styles;
    layout->blank_cells = styles->are_known    ? styles->blank_cells
                          : layout->has_header ? count_blank_cells(sample, first)
                                               : 0;
    describe(input, layout);
    return true;
}

bool csv_detect_layout(TextInput *input, Layout *layout, Error *error) {
    const FormatOptions *options = input->job->options;
    *layout = (Layout){.dialect = dialect_from_options(options)};
    layout->dialect.skips_spaces = options->known_styles.skips_spaces;
    Sample sample = {0};
    bool at_header;
    bool ok = pass_leading_lines(&input->window, options->skip_leading_rows, &layout->dialect, &at_header, error) &&
              take_sample(input, &layout->dialect, &sample, error) &&
              detect_rows(input, &sample, at_header, layout, error);
    sample_free(&sample);
    return ok;
}
