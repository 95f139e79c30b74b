#include "format/typed/typed_schema.h"

#include "base/memory.h"
#include "data/name.h"

#define BIGNUMERIC_DIGITS 38 /* on either side of the point */

static int compare_spellings(const void *a, const void *b) {
    const Field *first = *(Field *const *)a, *second = *(Field *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : first < second ? -1 : 1;
}

/* Adds a number to the name if it is taken. `taken` gives the last number that each key was tried with. */
static void make_distinct(Buffer *name, TextMap *taken) {
    Buffer stem = {0}, key = {0};
    name_key(buffer_text(name), &stem);
    buffer_append_text(&key, buffer_text(&stem));
    size_t size = name->size, last = text_map_get(taken, buffer_text(&stem));
    while (text_map_get(taken, buffer_text(&key)) != NOT_FOUND) {
        name->size = size;
        buffer_printf(name, "_%zu", ++last);
        buffer_clear(&key);
        name_key(buffer_text(name), &key);
        text_map_put(taken, buffer_text(&stem), last);
    }
    text_map_put(taken, buffer_text(&key), 1);
    buffer_free(&stem);
    buffer_free(&key);
}

/* Names that clean to one are numbered in the order of their spellings, which is the same in every object. */
static void clean_names(Field *parent, Arena *arena) {
    Field **children = NEW_ARRAY(Field *, parent->child_count);
    for (size_t i = 0; i < parent->child_count; i++)
        children[i] = &parent->children[i];
    qsort(children, parent->child_count, sizeof(Field *), compare_spellings);
    Buffer name = {0};
    TextMap taken = {0};
    for (size_t i = 0; i < parent->child_count; i++) {
        buffer_clear(&name);
        name_clean(text_of(parent->type == TYPE_LIST ? parent->name : children[i]->name), &name);
        if (!name.size)
            buffer_printf(&name, "field_%td", children[i] - parent->children + 1);
        make_distinct(&name, &taken);
        children[i]->name = arena_text(arena, buffer_text(&name));
        clean_names(children[i], arena);
    }
    text_map_free(&taken);
    buffer_free(&name);
    free(children);
}

void typed_clean_nested_names(Schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        clean_names(&schema->fields[i], &schema->arena);
}

static Type choose_decimal_type(const Field *field, TypeSet targets) {
    int whole = field->precision - field->scale;
    TypeSet fitting = TYPE_BIT(TYPE_STRING);
    if (field->scale <= NUMERIC_SCALE && whole <= NUMERIC_PRECISION - NUMERIC_SCALE)
        fitting |= TYPE_BIT(TYPE_NUMERIC);
    if (field->scale <= BIGNUMERIC_DIGITS && whole <= BIGNUMERIC_DIGITS)
        fitting |= TYPE_BIT(TYPE_BIGNUMERIC);
    if (targets & fitting)
        return type_first(targets & fitting);
    return type_in(TYPE_BIGNUMERIC, targets) ? TYPE_BIGNUMERIC : TYPE_NUMERIC;
}

/* An unsigned integer starts as INT64 and widens when a value needs it, which a nested one could not. */
static Field adopt(const Field *field, TypeSet decimal_targets, bool is_nested, Arena *arena) {
    Field adopted = {.name = arena_string(arena, field->name), .type = field->type, .origin = field->origin};
    if (typed_is_decimal(field))
        adopted.type = choose_decimal_type(field, decimal_targets);
    else if (field->type == TYPE_NUMERIC && !is_nested)
        adopted.type = TYPE_INT64;
    adopted.child_count = field->child_count;
    adopted.children = field->child_count ? arena_alloc(arena, field->child_count * sizeof(Field)) : NULL;
    for (size_t i = 0; i < field->child_count; i++)
        adopted.children[i] = adopt(&field->children[i], decimal_targets, true, arena);
    return adopted;
}

Field typed_adopt(const Field *field, TypeSet decimal_targets, Arena *arena) {
    return adopt(field, decimal_targets, false, arena);
}
