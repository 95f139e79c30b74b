#include "store/s3/page.h"

#include <errno.h>

#include "base/memory.h"
#include "base/url.h"
#include "store/aws/xml.h"
#include "store/s3/client.h"

#define ROOT "/ListBucketResult/"
#define ENTRY "Contents"

typedef enum Restore { RESTORE_UNMENTIONED, RESTORE_RUNNING, RESTORE_FINISHED } Restore;

/* The entry that is being read. */
typedef struct Fields {
    Object object;
    bool has_size, has_time;
    bool in_archive_class;
    Restore restore;
} Fields;

typedef struct PageParser {
    Page *page;
    bool on_aws;
    Fields fields;
    bool has_bad_entry;
    bool says_more, says_last;
    bool url_encoded;
} PageParser;

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

static bool parse_size(const char *text, uint64_t *size) {
    char *end;
    errno = 0;
    *size = (uint64_t)strtoll(text, &end, 10);
    return is_digit(*text) && !*end && !errno;
}

/* NULL for one that could not be sent back in a header. */
static const char *copy_etag(Arena *arena, const char *text) {
    Text etag = s3_bare_etag(text);
    for (size_t i = 0; i < etag.size; i++)
        if (etag.data[i] <= ' ' || etag.data[i] > '~')
            return NULL;
    return etag.size ? arena_text(arena, etag) : NULL;
}

static void read_field(Fields *fields, Arena *arena, const char *name, const char *text) {
    if (is(name, "Key"))
        fields->object.key = *text ? arena_string(arena, text) : NULL;
    else if (is(name, "ETag"))
        fields->object.etag = copy_etag(arena, text);
    else if (is(name, "Size"))
        fields->has_size = parse_size(text, &fields->object.size);
    else if (is(name, "LastModified"))
        fields->has_time = xml_parse_time(text, &fields->object.modified);
    else if (is(name, "StorageClass"))
        fields->in_archive_class = is(text, "GLACIER") || is(text, "DEEP_ARCHIVE");
    else if (is(name, "RestoreStatus/IsRestoreInProgress"))
        fields->restore = is(text, "true") ? RESTORE_RUNNING : RESTORE_FINISHED;
}

static void end_entry(PageParser *parser) {
    Fields fields = parser->fields;
    parser->fields = (Fields){0};
    /* Some servers give folders no ETag. An empty object is never fetched, so it needs none. */
    if (!fields.object.etag && fields.object.size == 0)
        fields.object.etag = "";
    if (!fields.object.key || !fields.object.etag || !fields.has_size || !fields.has_time) {
        parser->has_bad_entry = true;
        return;
    }
    fields.object.archived = fields.restore == RESTORE_RUNNING ||
                             (fields.restore == RESTORE_UNMENTIONED && fields.in_archive_class && parser->on_aws);
    Page *page = parser->page;
    page->entries = memory_grow(page->entries, &page->capacity, page->count + 1, sizeof *page->entries);
    page->entries[page->count++] = (PageEntry){fields.object, strlen(fields.object.key)};
}

static void add_folder(Page *page, const char *name) {
    page->folders = memory_grow(page->folders, &page->folder_capacity, page->folder_count + 1, sizeof *page->folders);
    page->folders[page->folder_count++] = text_of(arena_string(&page->arena, name));
}

static void visit(void *context, const char *path, const char *text) {
    PageParser *parser = context;
    if (!text_starts_with(text_of(path), ROOT))
        return;
    const char *name = path + strlen(ROOT);
    if (text_starts_with(text_of(name), ENTRY "/")) {
        read_field(&parser->fields, &parser->page->arena, name + strlen(ENTRY "/"), text);
    } else if (is(name, ENTRY)) {
        end_entry(parser);
    } else if (is(name, "CommonPrefixes/Prefix")) {
        add_folder(parser->page, text);
    } else if (is(name, "IsTruncated")) {
        parser->says_more = is(text, "true");
        parser->says_last = is(text, "false");
    } else if (is(name, "NextContinuationToken") && *text) {
        parser->page->next_token = arena_string(&parser->page->arena, text);
    } else if (is(name, "EncodingType")) {
        parser->url_encoded = is(text, "url");
    }
}

static Text decode(Page *page, Text name, Buffer *scratch) {
    buffer_clear(scratch);
    url_append_decoded(scratch, name);
    return (Text){arena_text(&page->arena, buffer_text(scratch)), scratch->size};
}

/* Afterwards, since EncodingType may follow the entries. */
static void decode_keys(Page *page) {
    Buffer scratch = {0};
    for (size_t i = 0; i < page->count; i++) {
        PageEntry *entry = &page->entries[i];
        Text key = decode(page, text_of(entry->object.key), &scratch);
        entry->object.key = key.data;
        entry->key_size = key.size;
    }
    for (size_t i = 0; i < page->folder_count; i++)
        page->folders[i] = decode(page, page->folders[i], &scratch);
    buffer_free(&scratch);
}

bool page_parse(Page *page, Text xml, bool on_aws) {
    page_free(page);
    PageParser parser = {.page = page, .on_aws = on_aws};
    if (!xml_read(xml, visit, &parser) || parser.has_bad_entry ||
        !(parser.says_last || (parser.says_more && page->next_token))) {
        page_free(page);
        return false;
    }
    if (parser.says_last)
        page->next_token = NULL;
    if (parser.url_encoded)
        decode_keys(page);
    return true;
}

void page_free(Page *page) {
    free(page->entries);
    free(page->folders);
    arena_free(&page->arena);
    *page = (Page){0};
}
