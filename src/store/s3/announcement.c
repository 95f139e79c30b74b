#include "store/s3/announcement.h"

#include "base/url.h"
#include "data/json_tree.h"

#define LONGEST_KEY 1024

static void add_key(Text key, json_t *keys) {
    if (key.size && key.size <= LONGEST_KEY && !memchr(key.data, '\0', key.size))
        json_object_setn_new(keys, key.data, key.size, json_null());
}

static bool has_text(const json_t *tree, const char *path, const char *text) {
    return tree_text(tree, path) && strcmp(tree_text(tree, path), text) == 0;
}

static bool is_departure(const char *kind) {
    return kind && (strstr(kind, "Removed") || strstr(kind, "Delete") || strstr(kind, "Expiration"));
}

static bool read_detail(const json_t *detail, const char *kind, bool may_be_plain, const char *bucket, json_t *keys) {
    const char *key = tree_text(detail, "object.key");
    if (!key || !has_text(detail, "bucket.name", bucket) || is_departure(kind))
        return key != NULL;
    Buffer decoded = {0};
    url_append_decoded(&decoded, text_of(key));
    add_key(buffer_text(&decoded), keys);
    buffer_free(&decoded);
    if (may_be_plain)
        add_key(text_of(key), keys);
    return true;
}

/* AWS does not say whether EventBridge encodes a key, so both readings are looked up. */
static bool read_event(const json_t *event, const char *bucket, json_t *keys) {
    if (tree_get(event, "detail"))
        return read_detail(tree_get(event, "detail"), tree_text(event, "detail-type"), true, bucket, keys);
    const json_t *records = tree_get(event, "Records");
    bool is_sound = json_array_size(records) || has_text(event, "Event", "s3:TestEvent");
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        is_sound &= read_detail(tree_get(record, "s3"), tree_text(record, "eventName"), false, bucket, keys);
    }
    return is_sound;
}

bool announcement_read(const char *text, const char *bucket, json_t *keys) {
    json_t *outer = text ? json_loads(text, 0, NULL) : NULL;
    const char *wrapped = tree_text(outer, "Message");
    json_t *event = wrapped ? json_loads(wrapped, 0, NULL) : json_incref(outer);
    bool is_sound = read_event(event, bucket, keys);
    json_decref(event);
    json_decref(outer);
    return is_sound;
}
