/* The hot loop of JSON: members that come in the same order as in the last record, with values that are easy to store.
 * It stops before anything else, and json_record.c reads that member. */
#pragma once

#include "format/json/json_reader.h"

/* Keys are short, and a call to memcmp would cost more than comparing them. The window's padding differs from any key,
 * and ends the comparison. */
static inline bool is_written_at(const char *text, Text written) {
    size_t i = 0;
    for (; i + 8 < written.size; i += 8)
        if (quick_word(text + i) != quick_word(written.data + i))
            return false;
    return (quick_word(text + i) ^ quick_word(written.data + i)) << (64 - 8 * (written.size - i)) == 0;
}

/* A loop and not a sum, so that the processor predicts where the next part starts without waiting for these bytes. */
static inline const char *pass_spaces(const char *at) {
    while (UNLIKELY(*at == ' '))
        at++;
    return at;
}

/* Sets *text to the value, and returns what follows it; or NULL. What the quick readers take for a number is one in
 * JSON too, so it need not be checked first. */
static inline const char *find_value(const Window *window, const char *start, Type type, Text *text) {
    if (*start != '"') {
        *text = (Text){start, quick_find(start, ',', '}')};
        return type_in(type, TYPES_NUMBER | TYPE_BIT(TYPE_BOOL)) ? start + text->size : NULL;
    }
    /* Only a date will be taken, and that has no escapes. */
    if (type == TYPE_DATE) {
        *text = (Text){start + 1, sizeof "2024-01-31" - 1};
        return text->data[text->size] == '"' ? text->data + text->size + 1 : NULL;
    }
    MarkCursor marks = marks_from(window, (size_t)(start + 1 - window->data));
    const char *end = window->data + marks_next(&marks);
    *text = text_between(start + 1, end);
    return *end == '"' ? end + 1 : NULL;
}

/* Starts where a key should, and advances the cursor and *key. Returns whether it has taken the record's last brace. */
static inline bool json_read_members_quickly(JsonRecordReader *reader, JsonKey **key, size_t *filled) {
    TextInput *input = reader->input;
    Column *columns = input->rows.batch->columns;
    const uint8_t *types = input->rows.quick_types;
    uint64_t *claims = input->matcher.claims, round = input->matcher.round;
    JsonKey **first = reader->record_keys + reader->record_key_count, **taken = first;
    JsonKey **limit = reader->record_keys + reader->record_key_capacity;
    const size_t column_count = input->rows.column_count;
    const char *at = reader->cursor.at;
    bool has_ended = false;
    for (JsonKey *next = (*key)->next; next && !has_ended && taken < limit; next = next->next) {
        size_t column = next->column;
        const char *start = pass_spaces(at);
        if (column >= column_count || claims[column] == round || !next->is_on_one_line ||
            !is_written_at(start, next->written))
            break;
        start += next->written.size;
        Text text;
        const char *after = find_value(&input->window, pass_spaces(start), types[column], &text);
        if (!after || (*after != ',' && *after != '}') || !quick_append(&columns[column], types[column], text))
            break;
        claims[column] = round;
        *taken++ = next;
        has_ended = *after == '}';
        at = after + 1;
    }
    *key = taken > first ? taken[-1] : *key;
    *filled += (size_t)(taken - first);
    reader->record_key_count += (size_t)(taken - first);
    reader->cursor.at = at;
    return has_ended;
}
