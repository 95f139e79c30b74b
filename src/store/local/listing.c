/* Walks the folders under a prefix, depth first. */
#include <dirent.h>
#include <errno.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "store/local/local.h"

typedef struct Folder {
    struct Folder *parent;
    DIR *entries;
    dev_t device;
    ino_t inode;
    size_t path_size;  /* of its path, with the final slash */
    int64_t linked_at; /* when the newest link on that path was made; 0 without one */
} Folder;

typedef struct LocalListing {
    Listing base;
    const Cancel *cancel;
    char *prefix;
    bool started;
    Folder *folder; /* the innermost one that is open */
    Buffer path;    /* of the latest entry */
    char *target;
    Object object;
    LocalEtag etag;
} LocalListing;

Listing *local_listing_start(Store *store, const char *prefix, FolderFilter filter) {
    (void)filter;
    LocalListing *listing = NEW(LocalListing);
    listing->base.driver = store->driver;
    listing->cancel = ((LocalStore *)store)->cancel;
    listing->prefix = string_copy(prefix);
    return &listing->base;
}

/* Whether errno says that a path leads nowhere: it vanished, or is a dangling or circular link. */
static bool leads_nowhere(void) {
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

static bool is_open(const Folder *folder, const struct stat *status) {
    for (; folder; folder = folder->parent)
        if (folder->device == status->st_dev && folder->inode == status->st_ino)
            return true;
    return false;
}

/* Descends into `path`, which ends in a slash, unless a link has led back to a folder above. */
static bool enter(LocalListing *listing, int64_t linked_at, Error *error) {
    const char *path = buffer_string(&listing->path);
    struct stat status;
    if (stat(path, &status) != 0)
        return leads_nowhere() || local_fail("list", path, error);
    if (is_open(listing->folder, &status))
        return true;
    DIR *entries = opendir(path);
    if (!entries)
        return leads_nowhere() || local_fail("list", path, error);
    Folder *folder = NEW(Folder);
    *folder = (Folder){listing->folder, entries, status.st_dev, status.st_ino, listing->path.size, linked_at};
    listing->folder = folder;
    return true;
}

static void leave(LocalListing *listing) {
    Folder *folder = listing->folder;
    listing->folder = folder->parent;
    closedir(folder->entries);
    free(folder);
}

static bool enter_first(LocalListing *listing, Error *error) {
    const char *slash = strrchr(listing->prefix, '/');
    buffer_append_text(&listing->path, slash ? text_between(listing->prefix, slash + 1) : text_of("/"));
    listing->started = true;
    return enter(listing, 0, error);
}

static int64_t micros_of(struct timespec time) {
    return time.tv_sec * MICROS_PER_SECOND + time.tv_nsec / 1000;
}

/* Looks at `path`, and sets *object if it is a regular file. */
static bool visit(LocalListing *listing, const Object **object, Error *error) {
    const char *path = buffer_string(&listing->path);
    struct stat status;
    if (lstat(path, &status) != 0)
        return leads_nowhere() || local_fail("list", path, error);
    int64_t linked_at = listing->folder->linked_at;
    if (S_ISLNK(status.st_mode)) {
        linked_at = MAX(linked_at, MAX(micros_of(status.st_ctim), 1));
        if (stat(path, &status) != 0)
            return leads_nowhere() || local_fail("list", path, error);
    }
    if (S_ISDIR(status.st_mode)) {
        buffer_append_char(&listing->path, '/');
        return enter(listing, linked_at, error);
    }
    if (!S_ISREG(status.st_mode))
        return true;
    free(listing->target);
    listing->base.target = listing->target = linked_at ? path_resolve(path) : NULL;
    listing->base.linked_at = linked_at;
    listing->etag = local_etag(&status);
    listing->object = (Object){.key = path,
                               .etag = listing->etag.text,
                               .size = (uint64_t)status.st_size,
                               .modified = micros_of(status.st_mtim),
                               .is_outside = listing->folder->linked_at != 0};
    *object = &listing->object;
    return store_check_key("", buffer_text(&listing->path), error);
}

static bool step(LocalListing *listing, const Object **object, Error *error) {
    listing->path.size = listing->folder->path_size;
    errno = 0;
    const struct dirent *entry = readdir(listing->folder->entries);
    if (!entry && errno)
        return local_fail("list", buffer_string(&listing->path), error);
    if (!entry) {
        leave(listing);
        return true;
    }
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
        return true;
    buffer_append_string(&listing->path, entry->d_name);
    return !text_starts_with(buffer_text(&listing->path), listing->prefix) || visit(listing, object, error);
}

bool local_listing_next(Listing *listing, const Object **object, Error *error) {
    LocalListing *local = (LocalListing *)listing;
    *object = NULL;
    if (!local->started && !enter_first(local, error))
        return false;
    while (local->folder && !*object)
        if (!cancel_check(local->cancel, error) || !step(local, object, error))
            return false;
    return true;
}

void local_listing_stop(Listing *listing) {
    LocalListing *local = (LocalListing *)listing;
    while (local->folder)
        leave(local);
    buffer_free(&local->path);
    free(local->prefix);
    free(local->target);
    free(local);
}
