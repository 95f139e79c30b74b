#include "store/local/local.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "store/local/writers.h"

/* O_NONBLOCK, since a pipe may have taken the file's place. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK)

typedef struct LocalFile {
    int descriptor; /* -1 unless it is being read */
    uint64_t position;
} LocalFile;

/* The kernel reads ahead, so this is only the open files. Readers share nothing. */
typedef struct LocalDownload {
    Download base;
    const LocalStore *store;
    const Object *objects;
    LocalFile *files;
    size_t count;
} LocalDownload;

LocalEtag local_etag(const struct stat *status) {
    LocalEtag etag;
    snprintf(etag.text, sizeof etag.text, "%lld%09ld%c%lld%09ld", (long long)status->st_mtim.tv_sec,
             status->st_mtim.tv_nsec, ETAG_DETAIL, (long long)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    return etag;
}

bool local_fail(const char *verb, const char *path, Error *error) {
    bool denied = errno == EACCES || errno == EPERM;
    error_set_errno(error, "Cannot %s %s", verb, path);
    if (!denied)
        return false;
    error->class = ERROR_DENIED;
    return ADVISE(error, "Change its permissions, or run dray as a user who has them.");
}

static bool is_gone(void) {
    return errno == ENOENT || errno == ENOTDIR;
}

static bool fail_changed(const Object *object, Error *error) {
    return FAIL(error, ERROR_CHANGED, "%s was changed or deleted after it was listed.", object->key);
}

static bool check_version(const Object *object, const struct stat *status, Error *error) {
    bool same = S_ISREG(status->st_mode) && (uint64_t)status->st_size == object->size &&
                etag_matches(local_etag(status).text, object->etag);
    return same || fail_changed(object, error);
}

static bool local_open(const StoreOptions *options, Store **store, Error *error) {
    (void)error;
    LocalStore *local = NEW(LocalStore);
    *local = (LocalStore){.base = {.driver = &LOCAL_DRIVER},
                          .cancel = options->cancel,
                          .reads_only_finished = options->reads_only_finished};
    *store = &local->base;
    return true;
}

static void local_close(Store *store) {
    free(store);
}

static bool local_remove(Store *store, const Object *object, Error *error) {
    int descriptor = open(object->key, OPEN_FLAGS);
    if (descriptor < 0)
        return is_gone() || local_fail("delete", object->key, error);
    struct stat status;
    bool ok = await_finished(descriptor, object->key, ((LocalStore *)store)->cancel, error) &&
              (fstat(descriptor, &status) == 0 || local_fail("delete", object->key, error)) &&
              check_version(object, &status, error) &&
              (unlink(object->key) == 0 || is_gone() || local_fail("delete", object->key, error));
    close(descriptor);
    return ok;
}

static bool local_download_start(Store *store, const DownloadOptions *options, Download **download, Error *error) {
    (void)error;
    LocalDownload *local = NEW(LocalDownload);
    *local = (LocalDownload){.base = {.driver = &LOCAL_DRIVER},
                             .store = (LocalStore *)store,
                             .objects = options->objects,
                             .files = NEW_ARRAY(LocalFile, options->count),
                             .count = options->count};
    for (size_t i = 0; i < local->count; i++)
        local->files[i].descriptor = -1;
    *download = &local->base;
    return true;
}

static bool open_file(const LocalDownload *local, LocalFile *file, size_t index, Error *error) {
    const Object *object = &local->objects[index];
    if (file->descriptor >= 0)
        return true;
    file->descriptor = open(object->key, OPEN_FLAGS);
    if (file->descriptor < 0)
        return is_gone() ? fail_changed(object, error) : local_fail("read", object->key, error);
    return !local->store->reads_only_finished ||
           await_finished(file->descriptor, object->key, local->store->cancel, error);
}

static bool read_file(LocalFile *file, const Object *object, void *bytes, size_t capacity, size_t *size, Error *error) {
    size_t wanted = MIN(capacity, object->size - file->position);
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->descriptor, bytes, wanted, (off_t)file->position));
    /* A write moves the file's time before its bytes, so looking after the read vouches for what was read. */
    struct stat status;
    if (got < 0 || fstat(file->descriptor, &status) != 0)
        return errno == EISDIR || errno == ESPIPE ? fail_changed(object, error)
                                                  : local_fail("read", object->key, error);
    if (!check_version(object, &status, error))
        return false;
    if (wanted && !got)
        return fail_changed(object, error);
    *size = (size_t)got;
    file->position += *size;
    return true;
}

static bool local_download_read(Download *download, size_t index, void *bytes, size_t capacity, size_t *size,
                                Error *error) {
    LocalDownload *local = (LocalDownload *)download;
    return cancel_check(local->store->cancel, error) && open_file(local, &local->files[index], index, error) &&
           read_file(&local->files[index], &local->objects[index], bytes, capacity, size, error);
}

static bool local_download_read_at(Download *download, size_t index, uint64_t offset, void *bytes, size_t size,
                                   Error *error) {
    const LocalDownload *local = (LocalDownload *)download;
    LocalFile file = {-1, offset};
    bool ok = cancel_check(local->store->cancel, error) && open_file(local, &file, index, error);
    for (size_t done = 0, got = 1; ok && done < size && got; done += got)
        ok = read_file(&file, &local->objects[index], (char *)bytes + done, size - done, &got, error);
    if (file.descriptor >= 0)
        close(file.descriptor);
    return ok;
}

static void local_download_release(Download *download, size_t index) {
    LocalFile *file = &((LocalDownload *)download)->files[index];
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void local_download_stop(Download *download) {
    LocalDownload *local = (LocalDownload *)download;
    for (size_t i = 0; i < local->count; i++)
        local_download_release(download, i);
    free(local->files);
    free(local);
}

const StoreDriver LOCAL_DRIVER = {
    .scheme = "file",
    .open = local_open,
    .close = local_close,
    .remove = local_remove,
    .listing_start = local_listing_start,
    .listing_next = local_listing_next,
    .listing_stop = local_listing_stop,
    .download_start = local_download_start,
    .download_read = local_download_read,
    .download_read_at = local_download_read_at,
    .download_release = local_download_release,
    .download_stop = local_download_stop,
};
