/* A preview's values as text, and the whole as JSON. */
#include "data/column_text.h"
#include "data/moment.h"
#include "data/schema_text.h"
#include "load/commands/preview.h"

static const char *keep(Preview *preview, Buffer *text) {
    const char *kept = arena_text(&preview->arena, buffer_text(text));
    buffer_free(text);
    return kept;
}

const char *preview_value(Preview *preview, size_t column, size_t row) {
    if (!bit_is_set(preview->rows.columns[column].validity, row))
        return NULL;
    Buffer text = {0};
    column_print(&preview->rows.columns[column], row, &text);
    return keep(preview, &text);
}

const char *preview_time(Preview *preview, int64_t time) {
    Buffer text = {0};
    timestamp_print(time, &text);
    return keep(preview, &text);
}

json_t *preview_to_json(Preview *preview, size_t max_rows) {
    json_t *files = json_array(), *rows = json_array();
    for (const Object *file = preview->files; file < preview->files + MIN(preview->match_count, PREVIEW_FILES); file++)
        json_array_append_new(files, json_pack("{sssIss}", "uri", file->key, "size", (json_int_t)file->size, "modified",
                                               preview_time(preview, file->modified)));
    for (size_t row = 0; row < MIN(preview->rows.rows, max_rows); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < preview->schema.count; i++)
            json_object_set_new(object, preview->schema.fields[i].name,
                                json_pack("s?", preview_value(preview, i, row)));
        json_array_append_new(rows, object);
    }
    return json_pack("{so sI sb ss? ss? so so}", "files", files, "match_count", (json_int_t)preview->match_count,
                     "is_listing_whole", preview->is_listing_whole, "uri", preview->uri, "read_as", preview->read_as,
                     "schema", schema_to_json(&preview->schema, SCHEMA_PUBLIC), "rows", rows);
}
