#include "dest/drivers/staged/bucket.h"

#include "base/memory.h"
#include "base/scratch_file.h"

bool bucket_init(StagingBucket *bucket, const UrlSettings *settings, Error *error) {
    *bucket = (StagingBucket){0};
    Arena *arena = &bucket->arena;
    const char *uri = url_setting(settings, "staging");
    Text name = uri && text_starts_with(text_of(uri), "s3://")
                    ? (Text){uri + strlen("s3://"), strcspn(uri + strlen("s3://"), "/")}
                    : (Text){0};
    if (!name.size)
        return FAIL(error, ERROR_USAGE,
                    "The destination needs the setting staging=s3://BUCKET/FOLDER, for its files to pass through.");
    const char *folder = name.data + name.size + (name.data[name.size] == '/');
    bucket->prefix = arena_printf(arena, "%s%s", folder, *folder && !text_ends_with(text_of(folder), "/") ? "/" : "");
    bucket->options = (StoreOptions){
        .scheme = "s3",
        .bucket = arena_text(arena, name),
        .region = arena_string(arena, url_setting(settings, "staging_region")),
        .endpoint_url = arena_string(arena, url_setting(settings, "staging_endpoint_url")),
        .access_key_id = arena_string(arena, url_setting(settings, "staging_access_key_id")),
        .secret_access_key = arena_string(arena, url_setting(settings, "staging_secret_access_key")),
    };
    return !bucket->options.access_key_id == !bucket->options.secret_access_key ||
           FAIL(error, ERROR_USAGE, "staging_access_key_id and staging_secret_access_key go together.");
}

void bucket_free(StagingBucket *bucket) {
    store_close(bucket->store);
    arena_free(&bucket->arena);
}

void bucket_add_facts(const StagingBucket *bucket, Arena *arena, AddressFacts *facts) {
    size_t count = 0;
    while (count + 1 < COUNT_OF(facts->origins) && facts->origins[count])
        count++;
    facts->origins[count] = arena_string(arena, bucket->options.endpoint_url);
    if (!bucket->options.access_key_id)
        facts->borrowed = "its AWS identity, for staging";
}

const char *staged_file_name(const Staging *staging, size_t index, Arena *arena) {
    return arena_printf(arena, "%s/%06zu.gz", staging->name.table, index);
}

/* A store keeps the Cancel that it was opened with. */
static bool open_store(StagingBucket *bucket, const Staged *staged, Error *error) {
    if (bucket->options.cancel != staged->cancel) {
        store_close(bucket->store);
        bucket->store = NULL;
    }
    bucket->options.cancel = staged->cancel;
    bucket->options.log = staged->log;
    return bucket->store || store_open(&bucket->options, &bucket->store, error);
}

/* It must not pass for a failure of the source. */
static bool blame_staging(Error *error) {
    if (error->class != ERROR_CANCELLED && !error->retry)
        error->class = ERROR_DESTINATION;
    return error->class != ERROR_CANCELLED && LOCATE(error, "Staging failed. ");
}

bool bucket_put(StagingBucket *bucket, const Staged *staged, const char *name, Text bytes, Error *error) {
    char *key = string_printf("%s%s", bucket->prefix, name);
    bool ok =
        (open_store(bucket, staged, error) && store_put(bucket->store, key, bytes, error)) || blame_staging(error);
    free(key);
    return ok;
}

bool bucket_send_file(StagingBucket *bucket, const Staged *staged, const Staging *staging, FILE *file, uint64_t size,
                      Error *error) {
    Arena arena = {0};
    char *bytes = memory_alloc(size);
    bool ok =
        scratch_file_read(file, 0, bytes, size, error) &&
        bucket_put(bucket, staged, staged_file_name(staging, staging->file_count, &arena), (Text){bytes, size}, error);
    free(bytes);
    arena_free(&arena);
    return ok;
}

bool bucket_clear(StagingBucket *bucket, const Staged *staged, TableName staging, Error *error) {
    if (!open_store(bucket, staged, error))
        return blame_staging(error);
    char *prefix = string_printf("%s%s/", bucket->prefix, staging.table);
    Listing *listing = listing_start(bucket->store, prefix, (FolderFilter){0});
    const Object *object;
    bool ok;
    while ((ok = listing_next(listing, &object, error)) && object && (ok = store_remove(bucket->store, object, error)))
        continue;
    listing_stop(listing);
    free(prefix);
    return ok || blame_staging(error);
}
