/* A bucket of S3, or of a server that speaks its protocol, as a store.
 *
 *   s3, find, listing, download   the driver's functions
 *   page, pager, spans, pruning   a page of a listing; a chain of them; several chains side by side; which to leave out
 *   read_ahead, pace, fetch       which ranges to get; how many at once; getting one
 *   retry, failure                what follows a failed attempt, and how it is worded
 *   client, endpoint              addressing and signing an attempt
 *   queue, announcement           a queue of SQS; the objects that one of its messages names
 */
#pragma once

#include "store/s3/client.h"
#include "store/s3/pace.h"
#include "store/store.h"

typedef struct S3Store {
    Store base;
    S3Client client;
    Pace pace; /* as the latest download left it */

    /* For listing and deleting, on the store's own thread. */
    HttpClient *http;
    HttpCall call;
} S3Store;

bool s3_find(Store *store, Keys keys, Object *objects, Arena *arena, Error *error);

Listing *s3_listing_start(Store *store, const char *prefix, FolderFilter filter);
bool s3_listing_next(Listing *listing, const Object **object, Error *error);
void s3_listing_stop(Listing *listing);

bool s3_download_start(Store *store, const DownloadOptions *options, Download **download, Error *error);
bool s3_download_read(Download *download, size_t index, void *bytes, size_t capacity, size_t *size, Error *error);
bool s3_download_read_at(Download *download, size_t index, uint64_t offset, void *bytes, size_t size, Error *error);
void s3_download_release(Download *download, size_t index);
void s3_download_stop(Download *download);
