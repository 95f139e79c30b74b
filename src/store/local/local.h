/* The local file system as a store. A key is an absolute path, and an etag the file's time of modification
 * followed by that of its last change, which no program can set. */
#pragma once

#include <sys/stat.h>

#include "store/store.h"

typedef struct LocalStore {
    Store base;
    const Cancel *cancel;
    bool reads_only_finished;
} LocalStore;

typedef struct LocalEtag {
    char text[64];
} LocalEtag;

LocalEtag local_etag(const struct stat *status);

/* Fails with "Cannot VERB PATH" and errno's text, as ERROR_DENIED if permission is what lacks. */
MUST_CHECK bool local_fail(const char *verb, const char *path, Error *error);

Listing *local_listing_start(Store *store, const char *prefix, FolderFilter filter);
bool local_listing_next(Listing *listing, const Object **object, Error *error);
void local_listing_stop(Listing *listing);
