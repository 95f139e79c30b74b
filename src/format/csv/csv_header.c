#include "format/csv/csv_header.h"

#include <ctype.h>

#include "data/moment.h"
#include "data/name.h"
#include "format/csv/csv_words.h"

/* So many rows show how a column is written. */
#define MANY_ROWS 8

/* One cell of the row, and how the filled cells below it compare. */
typedef struct Comparison {
    Shape top;
    ColumnShape below;
    size_t equal, same_pattern, same_size, same_letters;
    size_t repeats; /* cells below that equal another one there */
    size_t periods, fractions;
} Comparison;

static Text before_digits(Text text) {
    size_t size = 0;
    while (size < text.size && !is_digit(text.data[size]))
        size++;
    return (Text){text.data, size};
}

static bool repeats_above(const Sample *sample, size_t first, size_t row, size_t position) {
    Text text = sample_shape(sample, row, position).text;
    for (size_t above = first; above < row; above++)
        if (text_equals(sample_shape(sample, above, position).text, text))
            return true;
    return false;
}

/* A row that is the same throughout may be the header again, and says nothing. */
static Comparison compare(const Sample *sample, size_t row, size_t position) {
    Comparison result = {.top = sample_shape(sample, row, position)};
    size_t end = sample_body_end(sample, row + 1), counts[SHAPE_COUNT] = {0};
    for (size_t below = row + 1; below < end; below++) {
        Shape shape = sample_shape(sample, below, position);
        if (!shape_is_filled(shape.kind) || sample_repeats_row(sample, row, below))
            continue;
        result.below.filled++;
        if (++counts[shape.kind] > result.below.alike)
            result.below = (ColumnShape){shape.kind, result.below.filled, counts[shape.kind]};
        result.equal += text_equals(shape.text, result.top.text);
        result.same_pattern += shape.pattern == result.top.pattern;
        result.same_size += shape.text.size == result.top.text.size;
        result.same_letters += text_equals(before_digits(shape.text), before_digits(result.top.text));
        result.periods += shape_is_period(shape.text);
        result.fractions += memchr(shape.text.data, '.', shape.text.size) != NULL;
        result.repeats += shape_is_text(result.top.kind) && repeats_above(sample, row + 1, below, position);
    }
    return result;
}

static bool is_most(size_t count, const Comparison *cell) {
    return count * 2 > cell->below.filled;
}

static bool contrasts(const Comparison *cell) {
    ShapeKind top = cell->top.kind, below = cell->below.kind;
    bool is_other = shape_is_typed(below) || (top == SHAPE_WORDS ? below >= SHAPE_CODE : below == SHAPE_ID);
    return shape_is_text(top) && is_other && !cell->equal && is_most(cell->below.alike, cell);
}

bool header_has_contrast(const Sample *sample, size_t row) {
    for (size_t i = 0; i < sample_width(sample, row); i++) {
        Comparison cell = compare(sample, row, i);
        if (contrasts(&cell))
            return true;
    }
    return false;
}

/* In a column of products called "order form" and "price list", such a word says nothing. */
static bool is_lone_name(const Sample *sample, size_t row, size_t position) {
    if (!word_is_column_name(sample_shape(sample, row, position).text))
        return false;
    size_t names = 0, rows = 0;
    for (size_t below = row + 1; below < sample->count && rows < 4; below++) {
        if (sample_repeats_row(sample, row, below))
            continue;
        names += word_is_column_name(sample_shape(sample, below, position).text);
        rows++;
    }
    return names * 2 <= rows;
}

/* By the first letter, as in fruit and Apple, or by the last, as in FRUIT and Apple. */
static bool differs_in_case(Text a, Text b) {
    if (!a.size || !b.size)
        return false;
    unsigned char last_a = (unsigned char)a.data[a.size - 1], last_b = (unsigned char)b.data[b.size - 1];
    return ((a.data[0] ^ b.data[0]) & 0x20) || (b.size > 3 && islower(last_a) && isupper(last_b));
}

/* Whether all the cells below are written in one way, and the top one in another. */
static bool differs_in_style(const Sample *sample, size_t row, size_t position, const Comparison *cell) {
    if (cell->same_pattern)
        return false;
    if (memchr(cell->top.text.data, '_', cell->top.text.size))
        return true;
    if (!cell->below.filled || (cell->below.filled == 1 && sample_width(sample, row) == 1))
        return false;
    Shape first = sample_shape(sample, row + 1, position);
    size_t alike = 0;
    for (size_t below = row + 1; below < sample_body_end(sample, row + 1); below++)
        alike += sample_shape(sample, below, position).pattern == first.pattern;
    bool has_other_case = differs_in_case(first.text, cell->top.text);
    return alike >= cell->below.filled && (has_other_case || alike >= MANY_ROWS);
}

/* W700 above W701, or FR above DE and IT. But col1 above val1 is a name. */
static bool shares_shape(const Comparison *cell) {
    Text text = cell->top.text;
    if (cell->top.kind == SHAPE_WORDS) {
        bool is_capitals = text.size > 1 && text.size <= 3 && text.data[1] >= 'A' && text.data[1] <= 'Z';
        return is_capitals && cell->below.filled > 1 && cell->same_size == cell->below.filled &&
               cell->same_pattern == cell->below.filled;
    }
    bool is_token = text.size >= 8 && cell->same_size == cell->below.filled && cell->below.kind == SHAPE_CODE;
    return is_token || (is_most(cell->same_pattern, cell) && (is_most(cell->same_letters, cell) || text.size > 4));
}

/* c7 after c6, or before c8. */
static bool is_numbered_name(const Sample *sample, size_t row, size_t position) {
    size_t first = position ? position - 1 : 0;
    Text left = sample_shape(sample, row, first).text, right = sample_shape(sample, row, first + 1).text;
    Text stem = before_digits(left);
    if (!stem.size || !text_equals(stem, before_digits(right)))
        return false;
    int numbers[2];
    left = text_after(left, stem.size);
    right = text_after(right, stem.size);
    return moment_take_digits(&left, 5, &numbers[0]) && moment_take_digits(&right, 5, &numbers[1]) && !left.size &&
           !right.size && numbers[1] == numbers[0] + 1;
}

static int letter_at(const Sample *sample, size_t row, size_t position) {
    Text text = sample_shape(sample, row, position).text;
    return text.size == 1 && isalpha((unsigned char)*text.data) ? tolower((unsigned char)*text.data) : 0;
}

/* a, b, c or x, y, z; unless the row below has letters near those, as a list of a graph's edges does. */
static bool is_lettered(const Sample *sample, size_t row) {
    int first = letter_at(sample, row, 0), width = (int)sample_width(sample, row);
    bool is = width > 1 && (first == 'a' || first == 'x');
    for (int i = 0; is && i < width; i++) {
        int below = row + 1 < sample->count ? letter_at(sample, row + 1, (size_t)i) : 0;
        is = letter_at(sample, row, (size_t)i) == first + i && (below < first || below >= first + 2 * width);
    }
    return is;
}

static void vote_on_text(const Sample *sample, size_t row, size_t position, const Comparison *cell, RowVotes *votes) {
    if (contrasts(cell)) {
        bool is_name = cell->top.text.size == 1 || word_is_column_name(cell->top.text);
        votes->header += 2U + shape_is_typed(cell->below.kind) + is_name;
        votes->contrasts++;
    } else if (is_lone_name(sample, row, position)) {
        votes->header += !cell->equal;
        votes->faint += !cell->equal && is_most(cell->same_pattern, cell) && word_is_often_a_value(cell->top.text);
    } else if (!cell->same_letters && (is_numbered_name(sample, row, position) || is_lettered(sample, row))) {
        votes->header++;
    } else if (cell->equal) {
        votes->data += 2;
    } else if (cell->below.filled && shares_shape(cell)) {
        votes->data += cell->top.kind == SHAPE_CODE ? 2 : 1;
    } else if (cell->top.text.size == 1 && islower((unsigned char)*cell->top.text.data) && cell->below.filled) {
        votes->header += !cell->same_size || !cell->same_pattern; /* n above longer words */
    } else {
        bool is_stranger = cell->below.filled >= MANY_ROWS && cell->repeats * 4 >= cell->below.filled * 3;
        bool is_styled = !is_stranger && differs_in_style(sample, row, position, cell);
        votes->header += is_stranger || is_styled;
        votes->faint += is_styled;
    }
}

typedef enum Series { SERIES_NONE, SERIES_RISING, SERIES_EVEN } Series;

/* Names may be numbers, such as sizes or hours, and those rise from left to right. */
static Series find_series(const Sample *sample, size_t row) {
    size_t count = 0;
    long double previous = 0, step = 0;
    bool is_even = true;
    for (size_t i = 0; i < sample_width(sample, row); i++) {
        Shape shape = sample_shape(sample, row, i);
        Amount amount;
        if (shape.kind != SHAPE_NUMBER || !shape_read_amount(shape.text, &amount))
            continue;
        if (count && amount.values[0] <= previous)
            return SERIES_NONE;
        is_even &= count < 2 || amount.values[0] - previous == step;
        step = amount.values[0] - previous;
        previous = amount.values[0];
        count++;
    }
    return count < 3 ? SERIES_NONE : is_even ? SERIES_EVEN : SERIES_RISING;
}

static void vote_on_value(const Comparison *cell, Series series, RowVotes *votes) {
    ShapeKind top = cell->top.kind;
    if (shape_is_period(cell->top.text) && cell->below.filled) {
        votes->periods += !cell->periods;
        votes->data += cell->periods ? 2 : 0;
    } else if (top == SHAPE_NUMBER && series != SERIES_NONE) {
        bool is_index = series == SERIES_EVEN && cell->below.filled > 1 && cell->fractions == cell->below.filled;
        bool is_above_text = cell->below.filled && !shape_is_typed(cell->below.kind);
        votes->header += (is_index && !memchr(cell->top.text.data, '.', cell->top.text.size)) ||
                         (series == SERIES_EVEN && is_above_text);
    } else if (top == SHAPE_MOMENT && cell->below.filled && cell->below.kind != SHAPE_MOMENT) {
        bool is_above_numbers = cell->below.kind == SHAPE_NUMBER && cell->below.alike == cell->below.filled;
        votes->header += is_above_numbers ? 2 : 0;
    } else if (cell->below.filled && cell->below.kind != top) {
        votes->data++;
    } else {
        votes->data += top == SHAPE_MOMENT || top == SHAPE_ID ? 3 : 2;
    }
}

static bool names_column(const Sample *sample, size_t row, size_t position) {
    ColumnMatcher *matcher = &sample->input->matcher;
    Text text = text_trim(sample->rows[row].record.cells[position].raw);
    return text.size && matcher->target->schema->count &&
           (column_match_find_exact(matcher, text) != NOT_FOUND ||
            column_match_find(matcher, text, position + 1, false) != NOT_FOUND);
}

/* Most of its cells must be names. Cells that hold another delimiter may match too, since punctuation does not count;
 * but then so does a table that was made of them. */
bool header_names_target(const Sample *sample, size_t row) {
    const Target *target = sample->input->job->target;
    size_t names = 0;
    for (size_t i = 0; i < sample_width(sample, row) && target->schema->count; i++)
        names += names_column(sample, row, i);
    return names * 2 > MIN(sample->rows[row].filled, target->position_count);
}

bool header_is_mentioned(const Sample *sample, size_t row) {
    Buffer key = {0};
    bool is_mentioned = false;
    for (size_t i = 0; !is_mentioned && i < sample_width(sample, row); i++) {
        buffer_clear(&key);
        name_key(sample->rows[row].record.cells[i].raw, &key);
        is_mentioned = text_map_get(&sample->input->job->options->named_columns, buffer_text(&key)) != NOT_FOUND;
    }
    buffer_free(&key);
    return is_mentioned;
}

static bool recurs_whole(const Sample *sample, size_t row) {
    for (size_t below = row + 1; below < sample->count; below++)
        if (sample_repeats_row(sample, row, below))
            return true;
    return false;
}

/* What the cells have in common, where none of them votes. */
typedef struct Likeness {
    bool has_value, has_phrase, differs;
    size_t rows;
} Likeness;

static RowVerdict judge(const Sample *sample, size_t row, const RowVotes *votes, const Likeness *likeness) {
    if (votes->header)
        return votes->header >= 2 * votes->data   ? ROW_HEADER
               : votes->data >= 2 * votes->header ? ROW_DATA
                                                  : ROW_DISPUTED;
    if (votes->data || likeness->has_value)
        return ROW_DATA;
    bool is_alike = !likeness->differs && likeness->rows >= (likeness->has_phrase ? 2 : MANY_ROWS);
    return is_alike || recurs_whole(sample, row) ? ROW_ALIKE : ROW_ALL_WORDS;
}

RowVotes header_votes(const Sample *sample, size_t row) {
    RowVotes votes = {0};
    Likeness likeness = {0};
    size_t unnamed = 0;
    Series series = find_series(sample, row);
    bool is_lone_series = series == SERIES_EVEN && row + 1 < sample->count && find_series(sample, row + 1) != series;
    votes.data = series == SERIES_RISING;
    for (size_t i = 0; i < sample_width(sample, row); i++) {
        Comparison cell = compare(sample, row, i);
        unnamed += cell.top.kind == SHAPE_EMPTY && cell.below.filled && i > 0;
        if (cell.top.kind == SHAPE_EMPTY)
            continue;
        /* "unknown" and "missing" stand in for values below a header, and may be names in one. */
        if (cell.top.kind == SHAPE_MISSING && cell.top.text.size > 4 && !cell.below.filled)
            cell.top.kind = SHAPE_WORDS;
        bool is_name = names_column(sample, row, i);
        votes.names += is_name;
        if (is_name && !cell.equal && !contrasts(&cell))
            votes.header += 2;
        else if (cell.top.kind == SHAPE_MISSING)
            votes.data++;
        else if (shape_is_text(cell.top.kind))
            vote_on_text(sample, row, i, &cell, &votes);
        else
            vote_on_value(&cell, series, &votes);
        likeness.has_value |= !shape_is_text(cell.top.kind);
        likeness.has_phrase |= memchr(cell.top.text.data, ' ', cell.top.text.size) != NULL;
        likeness.differs |= !is_most(cell.same_pattern, &cell);
        likeness.rows = MAX(likeness.rows, cell.below.filled);
    }
    /* One year alone may be any number. */
    votes.header += votes.header || votes.periods > 1 ? votes.periods : 0;
    votes.verdict = judge(sample, row, &votes, &likeness);
    if (votes.verdict == ROW_DATA && !votes.data && is_lone_series && sample_shape(sample, row, 0).kind <= SHAPE_CODE)
        votes.verdict = ROW_DISPUTED;
    /* A header names most of the columns that have values. */
    if (votes.verdict > ROW_DISPUTED && unnamed > sample->rows[row].filled)
        votes.verdict = ROW_DISPUTED;
    return votes;
}
