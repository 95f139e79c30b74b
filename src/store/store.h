/* Where objects live: a bucket of S3, or the local file system. A store lists, reads, writes and deletes them.
 *
 * A Store belongs to the thread that opened it. A Download may be read from many threads, as long as no two read the
 * same object in order at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/cancel.h"
#include "base/log.h"
#include "base/text.h"

/* One version of one key. The version is the etag together with the size. */
typedef struct Object {
    const char *key;  /* for a local file, its absolute path */
    const char *etag; /* opaque, without quotes */
    uint64_t size;
    int64_t modified; /* microseconds since 1970 */
    bool archived;    /* the listing shows for certain that it cannot be read until it is restored */
    bool is_outside;  /* a local file that lies behind a linked folder, and so is never deleted */
} Object;

/* An etag may have a second part after this, which tells more changes apart than the first does alone. */
#define ETAG_DETAIL '+'

/* Whether a stored etag, with or without that part, is the listed one. */
bool etag_matches(const char *listed, const char *stored);

/* Borrowed. */
typedef struct Keys {
    const char *const *items;
    size_t count;
} Keys;

/* Borrowed for the life of the store. What is NULL comes from AWS's usual variables and profiles. */
typedef struct StoreOptions {
    const char *scheme; /* "s3" or "file" */
    const char *bucket; /* empty for "file" */
    const char *region;
    const char *endpoint_url;
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token;
    const char *role_arn; /* assumed with the keys above, or with those from AWS's variables and profiles */
    const char *external_id;
    bool anonymous;
    bool requester_pays;
    bool reads_only_finished;   /* a local file that may still be being written counts as changed */
    _Atomic uint64_t *requests; /* counts each one that is sent; may be NULL */
    const Cancel *cancel;
    const Log *log;
} StoreOptions;

typedef struct Store {
    const struct StoreDriver *driver;
    const char *address; /* tells servers apart: HOST[:PORT][/PATH], or aws for all of AWS's. NULL for local files */
} Store;

/* Tells a listing which folders it may leave out. Zeroed, it wants them all. */
typedef struct FolderFilter {
    /* Returns whether the folder, which ends in a slash, may hold a key that is wanted. If so, sets *lead to what every
     * such key has right after the folder. Any threads may call it at once. */
    bool (*may_hold)(const void *context, const char *folder, Text *lead);
    const void *context;
    size_t depth; /* how many slashes a wanted key has */
} FolderFilter;

typedef struct Listing {
    const struct StoreDriver *driver;
    bool needs_request; /* the next object is on another page */
    const char *target; /* the latest object's path without links, if it was reached through one; else NULL */
    int64_t linked_at;  /* when the newest of those links was made */
    bool is_pruned;     /* keys that the filter does not want may have been left out */
} Listing;

typedef struct Download {
    const struct StoreDriver *driver;
} Download;

typedef enum DownloadMode {
    DOWNLOAD_WHOLE, /* objects will be read to their ends, roughly in order: fetch ahead, within bounded memory */
    DOWNLOAD_HEADS, /* only beginnings are likely to be read: fetch small pieces, and only on demand */
} DownloadMode;

/* The end of an object that holds all but the largest footers. */
#define FOOTER_SIZE (256 * KIB)

typedef struct DownloadOptions {
    const Object *objects; /* borrowed until the download stops */
    size_t count;
    DownloadMode mode;
    size_t readers;    /* how many objects may be in the middle of being read at once */
    size_t sure_heads; /* under DOWNLOAD_HEADS, how many of the first objects are fetched without waiting for demand */
    const bool *is_ranged;   /* for each object, or NULL: it will be read only at offsets, its footer first */
    const bool *is_unwanted; /* likewise: it will not be read. Borrowed only for the start */
} DownloadOptions;

/* What a kind of store implements. The functions of the same names below say what each must do. */
typedef struct StoreDriver {
    const char *scheme;
    bool (*open)(const StoreOptions *options, Store **store, Error *error);
    void (*close)(Store *store);
    bool (*remove)(Store *store, const Object *object, Error *error);
    bool (*put)(Store *store, const char *key, Text bytes, Error *error);               /* NULL where it cannot */
    bool (*find)(Store *store, Keys keys, Object *objects, Arena *arena, Error *error); /* likewise */

    Listing *(*listing_start)(Store *store, const char *prefix, FolderFilter filter);
    bool (*listing_next)(Listing *listing, const Object **object, Error *error);
    void (*listing_stop)(Listing *listing);

    bool (*download_start)(Store *store, const DownloadOptions *options, Download **download, Error *error);
    bool (*download_read)(Download *download, size_t index, void *bytes, size_t capacity, size_t *size, Error *error);
    bool (*download_read_at)(Download *download, size_t index, uint64_t offset, void *bytes, size_t size, Error *error);
    void (*download_release)(Download *download, size_t index);
    void (*download_stop)(Download *download);
} StoreDriver;

/* What Store.address is for an endpoint, which may lack its scheme. It lives in the arena. */
MUST_CHECK bool store_address_of(const char *endpoint, Arena *arena, const char **address, Error *error);

MUST_CHECK bool store_open(const StoreOptions *options, Store **store, Error *error);

/* Accepts NULL. */
void store_close(Store *store);

/* Deletes the object only while it is this version; fails with ERROR_CHANGED if the key now holds another. An object
 * that is already gone counts as deleted. */
MUST_CHECK bool store_remove(Store *store, const Object *object, Error *error);

/* Creates or replaces an object. */
MUST_CHECK bool store_put(Store *store, const char *key, Text bytes, Error *error);

/* Fills in an object for each key, as it is now, without a listing. One that is not there gets a NULL key. Its time may
 * lack the fraction of a second that a listing gives. */
MUST_CHECK bool store_find(Store *store, Keys keys, Object *objects, Arena *arena, Error *error);

/* Lists the keys that begin with the prefix, in no particular order, and now and then one of them twice. The
 * filter is heeded only where that saves time. */
Listing *listing_start(Store *store, const char *prefix, FolderFilter filter);

/* Sets *object to the next object, borrowed until the next call, or to NULL once the listing is known to be whole. */
MUST_CHECK bool listing_next(Listing *listing, const Object **object, Error *error);

void listing_stop(Listing *listing);

MUST_CHECK bool download_start(Store *store, const DownloadOptions *options, Download **download, Error *error);

/* Reads the next bytes of objects[index], waiting for at least one; *size is 0 at its end. Every byte is of the listed
 * version. These failures concern that object alone, and their messages name it: ERROR_CHANGED (rewritten or deleted),
 * ERROR_ARCHIVED and ERROR_DENIED. Any other concerns the whole store, and has already been retried. */
MUST_CHECK bool download_read(Download *download, size_t index, void *bytes, size_t capacity, size_t *size,
                              Error *error);

/* Reads exactly `size` bytes from within objects[index], on the same terms. Any threads may do so at once, whether or
 * not the object has been released. */
MUST_CHECK bool download_read_at(Download *download, size_t index, uint64_t offset, void *bytes, size_t size,
                                 Error *error);

/* Says that objects[index] will not be read in order again, whether or not it was read at all, and drops what was
 * fetched ahead of it. */
void download_release(Download *download, size_t index);

/* No read may be under way. */
void download_stop(Download *download);

/* For the drivers. */
extern const StoreDriver LOCAL_DRIVER;
extern const StoreDriver S3_DRIVER;

/* Fails for a key that the ledger cannot hold as text. `place` comes before the key in the message. */
MUST_CHECK bool store_check_key(const char *place, Text key, Error *error);
