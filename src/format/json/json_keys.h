/* Remembers which column each key of an object's JSON records goes to, and which key came next the last time. Records
 * tend to repeat their order, so most keys cost one comparison. One thread at a time. */
#pragma once

#include "format/text/text_format.h"

/* In place of a column's number. */
#define KEY_UNKNOWN SIZE_MAX

/* One record may have at least so many, with those that are ignored. */
#define MAX_RECORD_KEYS 100000

typedef struct JsonKey {
    Text name;
    Text written; /* as it first stood in the text, from its quote to its colon */
    bool is_on_one_line;
    size_t column;
    struct JsonKey *next;
} JsonKey;

/* Zeroed but for `input`, it is ready. */
typedef struct JsonKeys {
    TextInput *input;
    JsonKey start; /* its `next` is the first key of the last record */
    TextMap by_name;
    JsonKey **keys;
    size_t count, capacity, bytes;
    bool is_rereading, has_separated;
    Arena arena;
} JsonKeys;

/* The key of that name, which lasts until json_keys_trim; NULL when it would make too many columns, or keys. */
JsonKey *json_keys_find(JsonKeys *keys, Text name, Text written);

bool json_keys_are_too_many(const JsonKeys *keys);

/* Gives one of two keys that met in one column, such as "id" and "ID", a column of its own. If that is the earlier one,
 * it sets `is_rereading`, and the record must be read again. Returns false when there would be too many columns. */
bool json_keys_separate(JsonKeys *keys, JsonKey *earlier, JsonKey *later);

/* Before each reading of a record: forgets the keys once there are very many, as when ignored ones are identifiers. */
void json_keys_trim(JsonKeys *keys);

void json_keys_free(JsonKeys *keys);
