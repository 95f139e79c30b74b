#include "format/table/column_match.h"

#include "base/memory.h"
#include "data/name.h"

#define MAX_SPELLING_SIZE 1024
#define NUMBERS_PER_ROUND (2 * (size_t)MAX_COLUMNS)

void binder_init(Binder *binder, const Target *target, Findings *findings) {
    size_t count = target->schema->count;
    *binder = (Binder){.target = target, .findings = findings, .round = 1};
    binder->claims_capacity = count + findings->new_columns.count;
    binder->claims = NEW_ARRAY(uint64_t, binder->claims_capacity);
    /* Those that an archive's earlier files called for. */
    for (size_t i = 0; i < findings->new_columns.count; i++) {
        buffer_clear(&binder->key);
        name_key(text_of(findings->new_columns.fields[i].name), &binder->key);
        text_map_put(&binder->new_by_key, buffer_text(&binder->key), count + i);
    }
}

void binder_free(Binder *binder) {
    text_map_free(&binder->new_by_key);
    text_map_free(&binder->numbered);
    buffer_free(&binder->stem);
    free(binder->claims);
    buffer_free(&binder->spelling);
    buffer_free(&binder->name);
    buffer_free(&binder->key);
}

/* The form in which a spelling is stored with the schema. */
static Text remember_spelling(Binder *binder, Text spelling) {
    buffer_clear(&binder->spelling);
    buffer_append_printable(&binder->spelling, text_truncate(text_trim(spelling), MAX_SPELLING_SIZE));
    return buffer_text(&binder->spelling);
}

size_t binder_find_exact(Binder *binder, Text spelling) {
    return text_map_get(&binder->target->by_spelling, remember_spelling(binder, spelling));
}

static size_t find_name(Binder *binder) {
    buffer_clear(&binder->key);
    name_key(buffer_text(&binder->name), &binder->key);
    size_t column = text_map_get(&binder->target->by_key, buffer_text(&binder->key));
    return column != NOT_FOUND ? column : text_map_get(&binder->new_by_key, buffer_text(&binder->key));
}

/* Whether size_2 was made for a repeated "size", and is not what some file calls "size_2" or "size 2". */
static bool was_numbered(const Binder *binder, size_t column) {
    const Schema *schema = binder->target->schema;
    const Field *field = column < schema->count ? &schema->fields[column]
                                                : &binder->findings->new_columns.fields[column - schema->count];
    if (binder->target->is_declared || !field->source)
        return binder->target->is_declared;
    Buffer key = {0};
    name_key(text_of(field->source), &key);
    bool numbered = !text_equals(buffer_text(&key), buffer_text(&binder->key));
    buffer_free(&key);
    return numbered;
}

/* Tries the name with each number from *number on, of which 1 is not written. */
static size_t find_numbered(Binder *binder, bool unclaimed, size_t *number) {
    for (size_t stem = binder->name.size;; ++*number) {
        binder->name.size = stem;
        if (*number > 1)
            buffer_printf(&binder->name, "_%zu", *number);
        size_t column = find_name(binder);
        if (column == NOT_FOUND && !name_is_reserved(buffer_string(&binder->name)))
            return NOT_FOUND;
        if (column != NOT_FOUND && !(unclaimed && binder_is_claimed(binder, column)) &&
            (*number == 1 || was_numbered(binder, column)))
            return column;
    }
}

/* What a search has passed stays claimed for the round. Passing it again would take 50 million steps for a header that
 * repeats one name throughout. */
static size_t find_unclaimed(Binder *binder) {
    buffer_clear(&binder->stem);
    name_key(buffer_text(&binder->name), &binder->stem);
    size_t last = text_map_get(&binder->numbered, buffer_text(&binder->stem));
    size_t number = last / NUMBERS_PER_ROUND == binder->round ? last % NUMBERS_PER_ROUND : 1;
    size_t column = find_numbered(binder, true, &number);
    if (number > 1)
        text_map_put(&binder->numbered, buffer_text(&binder->stem), binder->round * NUMBERS_PER_ROUND + number);
    return column;
}

size_t binder_find(Binder *binder, Text spelling, size_t position, bool unclaimed) {
    buffer_clear(&binder->name);
    name_clean(text_truncate(text_trim(spelling), MAX_SPELLING_SIZE), &binder->name);
    if (!binder->name.size) {
        buffer_printf(&binder->name, "column_%zu", position);
        spelling = buffer_text(&binder->name);
    }
    remember_spelling(binder, spelling);
    return unclaimed ? find_unclaimed(binder) : find_numbered(binder, false, &(size_t){1});
}

size_t binder_add(Binder *binder) {
    Schema *new_columns = &binder->findings->new_columns;
    size_t column = binder->target->schema->count + new_columns->count;
    if (column >= MAX_COLUMNS)
        return NOT_FOUND;
    Field field = {.name = buffer_string(&binder->name), .type = TYPE_STRING, .origin = FIELD_UNTYPED};
    if (!text_equals(buffer_text(&binder->name), buffer_text(&binder->spelling)))
        field.source = buffer_string(&binder->spelling);
    schema_add(new_columns, &field);
    text_map_put(&binder->new_by_key, buffer_text(&binder->key), column);
    binder->claims = memory_grow(binder->claims, &binder->claims_capacity, column + 1, sizeof(uint64_t));
    binder->claims[column] = 0;
    return column;
}
