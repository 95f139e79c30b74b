#include "data/moment.h"
#include "data/spelling.h"

/* Besides whichever of point and comma is not the decimal mark: apostrophes, and no-break, narrow and thin spaces. */
static const char *const GROUP_MARKS[] = {" ", "'", "\xE2\x80\x99", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89"};

typedef struct Reading {
    const char *group_mark; /* NULL when the digits are not grouped */
    size_t groups;
    bool has_fraction;
} Reading;

static size_t copy_digits(Text *text, char **out) {
    size_t count = 0;
    for (; count < text->size && is_digit(text->data[count]); count++)
        *(*out)++ = text->data[count];
    *text = text_after(*text, count);
    return count;
}

static bool take_group_mark(Text *text, const char *other_mark, Reading *reading) {
    for (size_t i = 0; i <= COUNT_OF(GROUP_MARKS); i++) {
        const char *mark = i < COUNT_OF(GROUP_MARKS) ? GROUP_MARKS[i] : other_mark;
        if ((!reading->group_mark || reading->group_mark == mark) && moment_take_word(text, mark)) {
            reading->group_mark = mark;
            return true;
        }
    }
    return false;
}

/* Groups have three digits, or two before the last as in India. */
static bool take_whole_part(Text *text, const char *other_mark, char **out, Reading *reading) {
    bool may_be_grouped = text->size && text->data[0] != '0';
    size_t digits = copy_digits(text, out), inner = 0;
    for (reading->groups = 1; may_be_grouped && digits && digits <= 3 && take_group_mark(text, other_mark, reading);
         reading->groups++) {
        if (reading->groups > 1 &&
            (digits < 2 || (inner && digits != inner) || (digits == 2 && *reading->group_mark != ',')))
            return false;
        inner = reading->groups > 1 ? digits : 0;
        digits = copy_digits(text, out);
    }
    return reading->group_mark ? digits == 3 : digits > 0;
}

/* What follows the digits, an exponent at best, is left for the parser to judge. */
static bool read_with(Text text, bool is_negative, char point, char *out, Reading *reading) {
    *reading = (Reading){0};
    if (is_negative)
        *out++ = '-';
    if (!take_whole_part(&text, point == '.' ? "," : ".", &out, reading))
        return false;
    if ((reading->has_fraction = moment_take_char(&text, point))) {
        *out++ = '.';
        if (!copy_digits(&text, &out))
            return false;
    }
    memcpy(out, text.data, text.size);
    out[text.size] = '\0';
    return !text.size || (!reading->group_mark && (*out == 'e' || *out == 'E') && strcspn(out, ".,") == text.size);
}

/* Accountants write (12.50) and 12.50-, and typesetters have a minus of their own. But (12) may be a footnote. */
static bool take_sign(Text *text, bool is_declared) {
    if (moment_take_char(text, '-') || moment_take_word(text, "\xE2\x88\x92"))
        return true;
    if (is_declared ? moment_take_char(text, '+')
                    : !memchr(text->data, '.', text->size) && !memchr(text->data, ',', text->size))
        return false;
    bool is_negative = text_ends_with(*text, "-") || (text_ends_with(*text, ")") && moment_take_char(text, '('));
    text->size -= is_negative;
    return is_negative;
}

bool spelling_of_number(Text text, bool is_declared, Spelling *spelling) {
    bool is_negative = take_sign(&text, is_declared);
    if (!text.size || text.size + 2 > MAX_READING_SIZE || !is_digit(text.data[0]))
        return false;
    Reading point, comma;
    bool by_point = read_with(text, is_negative, '.', spelling->readings[0], &point);
    bool by_comma = read_with(text, is_negative, ',', spelling->readings[by_point], &comma);
    bool may_be_address = by_comma && comma.groups == 4 && !comma.has_fraction && *comma.group_mark == '.';
    if ((!by_point && !by_comma) || (may_be_address && !is_declared))
        return false;
    spelling->shows = by_point == by_comma ? 0 : by_point ? STYLE_POINT : STYLE_COMMA;
    const char *mark = by_point ? point.group_mark : comma.group_mark;
    spelling->shows |= spelling->shows && mark && (*mark == ',' || *mark == '.') ? STYLE_GROUPING : 0;
    spelling->style = 0;
    spelling->doubt = DOUBT_NONE;
    if (by_point && by_comma && point.has_fraction != comma.has_fraction)
        spelling->doubt = point.has_fraction ? DOUBT_POINT : DOUBT_COMMA;
    else if ((by_point && by_comma && point.group_mark == GROUP_MARKS[0]) ||
             ((spelling->shows & STYLE_GROUPING) && !(by_point ? point : comma).has_fraction && !is_negative &&
              text.size % 4 == 3))
        spelling->doubt = DOUBT_LIST;
    return true;
}
