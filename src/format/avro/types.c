#include "format/avro/types.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text_map.h"
#include "data/json_text.h"

#define UUID_SIZE 16

static const struct {
    const char *name, *base;
    AvroKind kind;
    int second_digits;
} TEMPORALS[] = {
    {"date", "int", AVRO_DATE, 0},
    {"time-millis", "int", AVRO_TIME, 3},
    {"time-micros", "long", AVRO_TIME, 6},
    {"timestamp-millis", "long", AVRO_TIMESTAMP, 3},
    {"timestamp-micros", "long", AVRO_TIMESTAMP, 6},
    {"timestamp-nanos", "long", AVRO_TIMESTAMP, 9},
    {"local-timestamp-millis", "long", AVRO_DATETIME, 3},
    {"local-timestamp-micros", "long", AVRO_DATETIME, 6},
    {"local-timestamp-nanos", "long", AVRO_DATETIME, 9},
};

/* An attribute that is a whole number from 0 to INT_MAX, or else -1. */
static int avro_whole_attribute(const json_t *definition, const char *key) {
    const json_t *attribute = json_object_get(definition, key);
    double value = json_is_number(attribute) ? json_number_value(attribute) : -1;
    return value >= 0 && value <= INT_MAX && value == floor(value) ? (int)value : -1;
}

static void apply_decimal(AvroType *type, const json_t *definition) {
    int precision = avro_whole_attribute(definition, "precision");
    int scale = json_object_get(definition, "scale") ? avro_whole_attribute(definition, "scale") : 0;
    bool has_room = !type->is_fixed || precision <= (8 * (double)type->size - 1) * log10(2);
    if (precision < 1 || scale < 0 || scale > precision || !has_room)
        return;
    type->kind = AVRO_DECIMAL;
    type->precision = precision;
    type->scale = scale;
}

/* A uuid on a string, and a duration, are stored as their base is. */
/* Refines a type by the logicalType of its definition, unless that is unknown or invalid. `base` is the definition's
 * type: "int", "fixed" and so on. */
static void avro_apply_logical_type(AvroType *type, const char *base, const json_t *definition) {
    const char *name = json_string_value(json_object_get(definition, "logicalType"));
    if (!name)
        return;
    if (type->kind == AVRO_BYTES && strcmp(name, "decimal") == 0)
        apply_decimal(type, definition);
    if (type->is_fixed && type->size == UUID_SIZE && strcmp(name, "uuid") == 0)
        type->kind = AVRO_UUID;
    for (size_t i = 0; i < COUNT_OF(TEMPORALS); i++) {
        if (strcmp(name, TEMPORALS[i].name) == 0 && strcmp(base, TEMPORALS[i].base) == 0) {
            type->kind = TEMPORALS[i].kind;
            type->second_digits = TEMPORALS[i].second_digits;
        }
    }
}

#define MAX_NAME_SIZE 1024 /* each use of a type copies its names */

typedef struct Parser {
    const char *object;
    Arena *arena;
    Error *error;
    Buffer scratch;
    TextMap places; /* in `named`, by full name */
    const AvroType **named;
    size_t named_count, named_capacity;
} Parser;

static const struct {
    const char *name;
    AvroKind kind;
} PRIMITIVES[] = {
    {"null", AVRO_NULL},   {"boolean", AVRO_BOOLEAN}, {"int", AVRO_LONG},    {"long", AVRO_LONG},
    {"float", AVRO_FLOAT}, {"double", AVRO_DOUBLE},   {"bytes", AVRO_BYTES}, {"string", AVRO_STRING},
};

/* This and the other parse_ functions give NULL on failure. `space` is the enclosing namespace. */
static const AvroType *parse_type(Parser *parser, const json_t *json, Text space);

static void *refuse(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);

static void *refuse(Parser *parser, const char *format, ...) {
    Buffer cause = {0}, shown = {0};
    BUFFER_APPEND_ARGUMENTS(&cause, format);
    buffer_append_printable(&shown, buffer_text(&cause));
    error_set(parser->error, ERROR_DATA, "%s: its Avro schema is not valid: %s.", parser->object,
              buffer_string(&shown));
    buffer_free(&cause);
    buffer_free(&shown);
    return NULL;
}

static AvroType *new_type(Parser *parser, AvroKind kind, const char *name, size_t count) {
    AvroType *type = arena_alloc(parser->arena, sizeof *type);
    *type = (AvroType){.kind = kind, .name = name, .is_empty = kind == AVRO_NULL, .count = count};
    type->members = arena_alloc(parser->arena, count * sizeof(AvroMember));
    return type;
}

static const char *parse_name(Parser *parser, const json_t *json, const char *owner) {
    if (!json_is_string(json))
        return refuse(parser, "%s has no name", owner);
    if (json_string_length(json) > MAX_NAME_SIZE)
        return refuse(parser, "%s has a name of more than %d bytes", owner, MAX_NAME_SIZE);
    return arena_string(parser->arena, json_string_value(json));
}

/* Borrowed until the next call. */
static Text full_name(Parser *parser, const char *name, Text space) {
    if (strchr(name, '.') || !space.size)
        return text_of(name + (name[0] == '.'));
    buffer_clear(&parser->scratch);
    buffer_printf(&parser->scratch, "%.*s.%s", (int)space.size, space.data, name);
    return buffer_text(&parser->scratch);
}

/* Makes a named type known before its members are read, since they may use it. Sets *space to theirs. */
static AvroType *define(Parser *parser, const json_t *json, AvroKind kind, size_t count, Text *space) {
    const char *name = parse_name(parser, json_object_get(json, "name"), "a type");
    const json_t *own_space = json_object_get(json, "namespace");
    if (!name || (json_is_string(own_space) && !parse_name(parser, own_space, "a namespace")))
        return NULL;
    Text full = full_name(parser, name, json_is_string(own_space) ? text_of(json_string_value(own_space)) : *space);
    full.data = arena_text(parser->arena, full);
    const char *dot = strrchr(full.data, '.');
    *space = text_between(full.data, dot ? dot : full.data);

    AvroType *type = new_type(parser, kind, dot ? dot + 1 : full.data, count);
    parser->named = memory_grow(parser->named, &parser->named_capacity, parser->named_count + 1, sizeof(AvroType *));
    parser->named[parser->named_count] = type;
    text_map_put(&parser->places, full, parser->named_count++);
    return type;
}

static const AvroType *parse_reference(Parser *parser, const char *name, Text space) {
    size_t place = text_map_get(&parser->places, full_name(parser, name, space));
    if (place == NOT_FOUND)
        place = text_map_get(&parser->places, text_of(name));
    return place < parser->named_count ? parser->named[place] : refuse(parser, "the type \"%.100s\" is unknown", name);
}

static const AvroType *parse_record(Parser *parser, const json_t *json, Text space) {
    const json_t *fields = json_object_get(json, "fields");
    if (!json_is_array(fields))
        return refuse(parser, "a record has no list of fields");
    AvroType *type = define(parser, json, AVRO_RECORD, json_array_size(fields), &space);
    if (!type)
        return NULL;
    bool is_empty = true;
    for (size_t i = 0; i < type->count; i++) {
        const json_t *field = json_array_get(fields, i);
        const char *name = parse_name(parser, json_object_get(field, "name"), "a field");
        const AvroType *member = name ? parse_type(parser, json_object_get(field, "type"), space) : NULL;
        if (!member)
            return NULL;
        type->members[i] = (AvroMember){text_of(name), member};
        is_empty &= member->is_empty;
    }
    type->is_empty = is_empty;
    return type;
}

static const AvroType *parse_enum(Parser *parser, const json_t *json, Text space) {
    const json_t *symbols = json_object_get(json, "symbols");
    if (!json_is_array(symbols))
        return refuse(parser, "an enum has no list of symbols");
    AvroType *type = define(parser, json, AVRO_ENUM, json_array_size(symbols), &space);
    for (size_t i = 0; type && i < type->count; i++) {
        const json_t *symbol = json_array_get(symbols, i);
        if (!json_is_string(symbol))
            return refuse(parser, "a symbol of the enum %s is not a string", type->name);
        Text text = {json_string_value(symbol), json_string_length(symbol)};
        type->members[i].name = (Text){arena_text(parser->arena, text), text.size};
    }
    return type;
}

static const AvroType *parse_fixed(Parser *parser, const json_t *json, Text space) {
    int size = avro_whole_attribute(json, "size");
    AvroType *type = size < 0 ? refuse(parser, "a fixed has no size") : define(parser, json, AVRO_BYTES, 0, &space);
    if (!type)
        return NULL;
    type->is_fixed = true;
    type->size = (size_t)size;
    type->is_empty = size == 0;
    avro_apply_logical_type(type, "fixed", json);
    return type;
}

static const AvroType *parse_collection(Parser *parser, AvroKind kind, const json_t *item, Text space) {
    AvroType *type = new_type(parser, kind, kind == AVRO_MAP ? "map" : "array", 1);
    type->members[0].type = parse_type(parser, item, space);
    return type->members[0].type ? type : NULL;
}

static const AvroType *parse_union(Parser *parser, const json_t *json, Text space) {
    AvroType *type = new_type(parser, AVRO_UNION, "union", json_array_size(json));
    type->null_branch = type->count;
    for (size_t i = 0; i < type->count; i++) {
        const AvroType *branch = parse_type(parser, json_array_get(json, i), space);
        if (!branch)
            return NULL;
        if (branch->kind == AVRO_UNION || (branch->kind == AVRO_NULL && type->null_branch < i))
            return refuse(parser, "a union holds a second %s", branch->name);
        if (branch->kind == AVRO_NULL)
            type->null_branch = i;
        type->members[i] = (AvroMember){text_of(arena_printf(parser->arena, "%s_value", branch->name)), branch};
    }
    return type;
}

static const AvroType *parse_word(Parser *parser, const char *word, const json_t *json, Text space) {
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
        if (strcmp(word, PRIMITIVES[i].name) == 0) {
            AvroType *type = new_type(parser, PRIMITIVES[i].kind, PRIMITIVES[i].name, 0);
            avro_apply_logical_type(type, word, json);
            return type;
        }
    }
    return parse_reference(parser, word, space);
}

static const AvroType *parse_definition(Parser *parser, const json_t *json, Text space) {
    const json_t *inner = json_object_get(json, "type");
    const char *word = json_string_value(inner);
    if (!word)
        return parse_type(parser, inner, space);
    if (strcmp(word, "record") == 0 || strcmp(word, "error") == 0)
        return parse_record(parser, json, space);
    if (strcmp(word, "enum") == 0)
        return parse_enum(parser, json, space);
    if (strcmp(word, "fixed") == 0)
        return parse_fixed(parser, json, space);
    if (strcmp(word, "array") == 0)
        return parse_collection(parser, AVRO_ARRAY, json_object_get(json, "items"), space);
    if (strcmp(word, "map") == 0)
        return parse_collection(parser, AVRO_MAP, json_object_get(json, "values"), space);
    return parse_word(parser, word, json, space);
}

/* jansson's own limit on depth bounds the recursion. */
static const AvroType *parse_type(Parser *parser, const json_t *json, Text space) {
    if (json_is_string(json))
        return parse_word(parser, json_string_value(json), json, space);
    if (json_is_array(json))
        return parse_union(parser, json, space);
    return json_is_object(json) ? parse_definition(parser, json, space) : refuse(parser, "a type is missing");
}

/* Python writes a default of NaN or Infinity bare, which is not JSON. A reader has no use for defaults. */
static void append_without_nonfinite(Text json, Buffer *out) {
    for (bool quoted = false; json.size;) {
        bool nonfinite = !quoted && (text_starts_with(json, "NaN") || text_starts_with(json, "Infinity"));
        size_t size = nonfinite ? strlen(json.data[0] == 'N' ? "NaN" : "Infinity") : json.data[0] == '\\' ? 2 : 1;
        size = MIN(size, json.size);
        quoted ^= json.data[0] == '"';
        buffer_append_text(out, nonfinite ? text_of("0") : (Text){json.data, size});
        json = text_after(json, size);
    }
}

bool avro_types_parse(Text json, const char *name, Arena *arena, const AvroType **root, Error *error) {
    if (json_has_too_many_values(json))
        return FAIL(error, ERROR_DATA, "%s: its Avro schema has more than %s JSON values.", name,
                    figure_count(MAX_JSON_VALUES).text);
    Parser parser = {.object = name, .arena = arena, .error = error};
    Buffer strict = {0};
    json_error_t fault;
    append_without_nonfinite(json, &strict);
    size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_t *tree = json_loadb(buffer_text(&strict).data, strict.size, flags, &fault);
    *root = tree ? parse_type(&parser, tree, text_of("")) : refuse(&parser, "%s", fault.text);
    json_decref(tree);
    buffer_free(&strict);
    buffer_free(&parser.scratch);
    text_map_free(&parser.places);
    free(parser.named);
    return *root != NULL;
}
