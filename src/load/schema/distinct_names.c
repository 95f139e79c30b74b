#include "load/schema/distinct_names.h"

#include <openssl/sha.h>

#include "data/name.h"

#define SUFFIX_SIZE 9 /* _ and eight hexadecimal digits */

/* It does not depend on the order in which columns come, or on the case of the name. */
static void append_renamed(const SqlDialect *dialect, const char *name, Buffer *out) {
    Buffer key = {0}, stored = {0};
    name_key(text_of(name), &key);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)buffer_string(&key), key.size, digest);
    dialect_stored_name(dialect, name, &stored);
    buffer_append_text(out, text_truncate(buffer_text(&stored), dialect->longest_column_name - SUFFIX_SIZE));
    buffer_printf(out, "_%02x%02x%02x%02x", digest[0], digest[1], digest[2], digest[3]);
    buffer_free(&key);
    buffer_free(&stored);
}

static bool is_taken(const SqlDialect *dialect, const Schema *schema, const char *name) {
    Buffer stored = {0};
    dialect_stored_name(dialect, name, &stored);
    bool taken = false;
    for (size_t i = 0; !taken && i < schema->count; i++)
        taken = dialect_stores_as(dialect, schema->fields[i].name, buffer_string(&stored));
    buffer_free(&stored);
    return taken;
}

Field distinct_name_field(const SqlDialect *dialect, const Schema *schema, const Field *field, Arena *arena) {
    Field distinct = *field;
    if (!dialect_name_may_collide(dialect, field->name) || !is_taken(dialect, schema, field->name))
        return distinct;
    Buffer name = {0};
    append_renamed(dialect, field->name, &name);
    distinct.name = arena_text(arena, buffer_text(&name));
    distinct.source = field->source ? field->source : field->name;
    buffer_free(&name);
    return distinct;
}

static bool has_suffix(const char *name) {
    size_t size = strlen(name);
    const char *suffix = name + size - MIN(size, SUFFIX_SIZE);
    return *suffix == '_' && strspn(suffix + 1, "0123456789abcdef") == SUFFIX_SIZE - 1;
}

/* The name came from the source's spelling, with a number if that was repeated. */
static bool find_original(const SqlDialect *dialect, const Field *field, size_t most_repeats, Buffer *original) {
    if (!dialect->longest_column_name || !field->source || !has_suffix(field->name))
        return false;
    name_clean(text_of(field->source), original);
    Buffer renamed = {0};
    bool is_found = false;
    for (size_t stem = original->size, number = 1; !is_found && number <= most_repeats; number++) {
        original->size = stem;
        if (number > 1)
            buffer_printf(original, "_%zu", number);
        buffer_clear(&renamed);
        append_renamed(dialect, buffer_string(original), &renamed);
        is_found = text_equals(buffer_text(&renamed), text_of(field->name));
    }
    buffer_free(&renamed);
    return is_found;
}

bool distinct_name_is_renamed(const SqlDialect *dialect, const Field *field, size_t width) {
    Buffer original = {0};
    bool is_renamed = find_original(dialect, field, width, &original);
    buffer_free(&original);
    return is_renamed;
}

void distinct_names_add_keys(const SqlDialect *dialect, const Schema *schema, TextMap *by_key) {
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        Buffer original = {0}, key = {0};
        if (find_original(dialect, field, schema->count, &original)) {
            name_key(buffer_text(&original), &key);
            text_map_put(by_key, buffer_text(&key), i);
        }
        buffer_free(&original);
        buffer_free(&key);
    }
}
