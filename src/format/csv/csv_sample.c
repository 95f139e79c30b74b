#include "format/csv/csv_sample.h"

#include <stdlib.h>

#include "data/moment.h"

#define MAX_TITLES 12

void sample_take(Sample *sample, TextInput *input, const Dialect *dialect) {
    Window *window = &input->window;
    sample->input = input;
    sample->dialect = *dialect;
    sample->count = 0;
    window_set_needles(window, dialect_needles(dialect));
    bool follows_blank = false;
    for (size_t offset = window->at; offset < window->size && sample->count < SAMPLE_ROWS;) {
        SampleRow *row = &sample->rows[sample->count];
        if (!csv_split(dialect, window, offset, &row->record))
            break;
        offset = row->record.next;
        row->follows_blank = follows_blank;
        follows_blank = record_is_blank(&row->record);
        sample->count += !follows_blank;
    }
}

void sample_free(Sample *sample) {
    for (size_t i = 0; i < SAMPLE_ROWS; i++)
        free(sample->rows[i].record.cells);
}

typedef enum CellKind { CELL_EMPTY, CELL_WORD, CELL_TYPED } CellKind;

/* Looser than any type: 00417 and 01/02/2024 stay text, and yet nobody names a column so. */
static CellKind cell_kind(const Sample *sample, const Record *record, size_t position) {
    const char *null_marker = sample->input->job->options->null_marker;
    Text text = position < record->count ? text_trim(record->cells[position].raw) : text_of("");
    if (!text.size || (null_marker && text_equals(text, text_of(null_marker))))
        return CELL_EMPTY;
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < text.size; i++) {
        digits += is_digit(text.data[i]);
        letters += (unsigned char)text.data[i] >= 'A';
    }
    if (digits && !letters)
        return CELL_TYPED;
    return value_types(text, &sample->input->rows.rules, digits ? TYPES_INFERABLE : TYPE_BIT(TYPE_BOOL)) ? CELL_TYPED
                                                                                                         : CELL_WORD;
}

static bool is_typed_below(const Sample *sample, size_t row, size_t position) {
    size_t counts[CELL_TYPED + 1] = {0};
    for (size_t below = row + 1; below < sample->count; below++)
        counts[cell_kind(sample, &sample->rows[below].record, position)]++;
    return counts[CELL_TYPED] > counts[CELL_WORD];
}

/* Most of its cells must be names. For columns that came from headers, one is enough while no other looks like data. */
static bool names_columns(const Sample *sample, const Record *record) {
    ColumnMatcher *matcher = &sample->input->matcher;
    const Target *target = matcher->target;
    size_t names = 0, filled = 0, typed = 0;
    for (size_t i = 0; i < record->count && target->schema->count; i++) {
        Text text = text_trim(record->cells[i].raw);
        if (!text.size)
            continue;
        filled++;
        if (column_match_find_exact(matcher, text) != NOT_FOUND ||
            column_match_find(matcher, text, i + 1, false) != NOT_FOUND)
            names++;
        else
            typed += cell_kind(sample, record, i) == CELL_TYPED;
    }
    return names * 2 > MIN(filled, target->position_count) || (names && !typed && !target->is_declared);
}

/* 2024 or 2024-01, as a table of periods has for names. */
static bool is_period(const Record *record, size_t position) {
    Text text = position < record->count ? text_trim(record->cells[position].raw) : text_of("");
    int year, month;
    return moment_take_digits(&text, 4, &year) == 4 && year >= 1900 && year <= 2100 &&
           (!text.size || (moment_take_char(&text, '-') && moment_take_digits(&text, 2, &month) == 2 && !text.size));
}

static bool is_period_over_others(const Sample *sample, size_t row, size_t position) {
    bool is_alone = is_period(&sample->rows[row].record, position) && row + 1 < sample->count;
    for (size_t below = row + 1; is_alone && below < sample->count; below++)
        is_alone = !is_period(&sample->rows[below].record, position);
    return is_alone;
}

RowKind sample_classify_row(const Sample *sample, size_t row) {
    const Record *record = &sample->rows[row].record;
    if (names_columns(sample, record))
        return ROW_NAMES_COLUMNS;
    size_t typed = 0, words_over_typed = 0, periods = 0;
    for (size_t i = 0; i < record->count; i++) {
        CellKind kind = cell_kind(sample, record, i);
        typed += kind == CELL_TYPED;
        periods += is_period_over_others(sample, row, i);
        words_over_typed += kind == CELL_WORD && is_typed_below(sample, row, i);
    }
    if (words_over_typed > typed || (periods == typed && periods + words_over_typed > 1))
        return ROW_TEXT_OVER_TYPED;
    return typed ? ROW_DATA : ROW_ALL_TEXT;
}

bool sample_row_differs(const Sample *sample, size_t row) {
    const Record *record = &sample->rows[row].record;
    for (size_t i = 0; i < record->count; i++)
        if (cell_kind(sample, record, i) == CELL_WORD && is_typed_below(sample, row, i))
            return true;
    return false;
}

static size_t count_filled(const Record *record) {
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++)
        filled += text_trim(record->cells[i].raw).size > 0;
    return filled;
}

/* 100 and u1 are no titles, and neither is a row of numbers. */
static bool has_prose(const Record *record) {
    for (size_t i = 0; i < record->count; i++) {
        Text text = text_trim(record->cells[i].raw);
        bool has_digit = false, has_letter = false;
        for (size_t at = 0; at < text.size; at++) {
            has_digit |= is_digit(text.data[at]);
            has_letter |= (unsigned char)text.data[at] >= 'A';
        }
        if (has_letter && (!has_digit || memchr(text.data, ' ', text.size) || memchr(text.data, ':', text.size)))
            return true;
    }
    return false;
}

/* Words alone could as well be data under a narrow header, so a blank row, padding or a lone cell must set the titles
 * apart. Padding follows a title: a row that begins with an empty cell is a header over an unnamed index. */
static bool is_header_below_titles(const Sample *sample, size_t row) {
    const Record *record = &sample->rows[row].record;
    RowKind kind = sample_classify_row(sample, row);
    if (kind == ROW_NAMES_COLUMNS || sample->input->job->target->is_declared)
        return kind == ROW_NAMES_COLUMNS;
    if (kind == ROW_DATA || row + 1 == sample->count || sample->rows[row + 1].record.count != record->count)
        return false;
    if (sample->rows[row].follows_blank)
        return true;
    for (size_t above = 0; above < row; above++)
        if (!has_prose(&sample->rows[above].record))
            return false;
    const Record *top = &sample->rows[0].record;
    bool is_regular = true;
    for (size_t below = row; below < sample->count; below++)
        is_regular &= sample->rows[below].record.count == record->count;
    return kind == ROW_TEXT_OVER_TYPED || (top->count == 1 && row == 1 && is_regular) ||
           (top->count == record->count && text_trim(top->cells[0].raw).size);
}

size_t sample_count_titles(const Sample *sample) {
    size_t fullest_title = 0;
    for (size_t row = 0; row < MIN(sample->count, MAX_TITLES + 1); row++) {
        size_t filled = count_filled(&sample->rows[row].record);
        bool stands_out = filled >= 2 * fullest_title || (filled > fullest_title && sample->rows[row].follows_blank);
        if (row > 0 && stands_out && is_header_below_titles(sample, row))
            return row;
        if (filled > 1 && names_columns(sample, &sample->rows[row].record))
            break;
        fullest_title = MAX(fullest_title, MAX(filled, 1));
    }
    return 0;
}
