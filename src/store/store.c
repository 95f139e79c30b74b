#include "store/store.h"

#include "base/buffer.h"
#include "store/s3/endpoint.h"

static const StoreDriver *const DRIVERS[] = {&S3_DRIVER, &LOCAL_DRIVER};

bool etag_matches(const char *listed, const char *stored) {
    size_t size = strlen(stored);
    return strncmp(listed, stored, size) == 0 && (!listed[size] || listed[size] == ETAG_DETAIL);
}

bool store_address_of(const char *endpoint, Arena *arena, const char **address, Error *error) {
    Endpoint parsed;
    const char *url = strstr(endpoint, "://") ? endpoint : arena_printf(arena, "https://%s", endpoint);
    if (!endpoint_init(&parsed, "any", url, NULL, arena, error))
        return false;
    *address = endpoint_address(&parsed, arena);
    return true;
}

bool store_open(const StoreOptions *options, Store **store, Error *error) {
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++)
        if (strcmp(DRIVERS[i]->scheme, options->scheme) == 0)
            return DRIVERS[i]->open(options, store, error);
    error_set(error, ERROR_USAGE, "dray cannot read %s:// addresses.", options->scheme);
    return ADVISE(error, "Give s3://BUCKET/PATH or a local path.");
}

void store_close(Store *store) {
    if (store)
        store->driver->close(store);
}

bool store_remove(Store *store, const Object *object, Error *error) {
    return store->driver->remove(store, object, error);
}

bool store_check_key(const char *place, Text key, Error *error) {
    if (utf8_valid_prefix(key) == key.size && !memchr(key.data, '\0', key.size))
        return true;
    Buffer shown = {0};
    buffer_append_printable(&shown, key);
    error_set(error, ERROR_DATA, "The name of %s%s holds a NUL or is not UTF-8.", place, buffer_string(&shown));
    buffer_free(&shown);
    return ADVISE(error, "Rename it, or load from a longer prefix that leaves it out.");
}

bool store_put(Store *store, const char *key, Text bytes, Error *error) {
    return store->driver->put ? store->driver->put(store, key, bytes, error)
                              : FAIL(error, ERROR_USAGE, "dray writes objects only to S3.");
}

bool store_find(Store *store, Keys keys, Object *objects, Arena *arena, Error *error) {
    return store->driver->find ? store->driver->find(store, keys, objects, arena, error)
                               : FAIL(error, ERROR_USAGE, "Only S3 announces its objects.");
}

Listing *listing_start(Store *store, const char *prefix, FolderFilter filter) {
    return store->driver->listing_start(store, prefix, filter);
}

bool listing_next(Listing *listing, const Object **object, Error *error) {
    return listing->driver->listing_next(listing, object, error);
}

void listing_stop(Listing *listing) {
    listing->driver->listing_stop(listing);
}

bool download_start(Store *store, const DownloadOptions *options, Download **download, Error *error) {
    return store->driver->download_start(store, options, download, error);
}

bool download_read(Download *download, size_t index, void *bytes, size_t capacity, size_t *size, Error *error) {
    return download->driver->download_read(download, index, bytes, capacity, size, error);
}

bool download_read_at(Download *download, size_t index, uint64_t offset, void *bytes, size_t size, Error *error) {
    return !size || download->driver->download_read_at(download, index, offset, bytes, size, error);
}

void download_release(Download *download, size_t index) {
    download->driver->download_release(download, index);
}

void download_stop(Download *download) {
    download->driver->download_stop(download);
}
