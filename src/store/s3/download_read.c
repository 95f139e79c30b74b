/* The readers' side of a download. */
#include "base/clock.h"
#include "base/thread.h"
#include "store/s3/download.h"

#define CANCEL_INTERVAL (50 * MICROS_PER_MILLISECOND)

static void request_planning(S3Download *download) {
    if (download->locked.has_free_lane)
        http_wake(download->http);
    download->locked.has_free_lane = false;
}

static bool check_health(const S3Download *download, const Piece *piece, Error *error) {
    const Error *failure = piece && piece->failure ? piece->failure : &download->locked.failure;
    if (failure->class == ERROR_NONE)
        return cancel_check(download->cancel, error);
    *error = *failure;
    return false;
}

/* Under the lock. Sets *bytes to what can be read of the object, which is nothing at its end. */
static bool await_bytes(S3Download *download, size_t index, Text *bytes, Error *error) {
    bool is_new = download->locked.ahead.streams[index].state == STREAM_UNREAD;
    Stream *stream = read_ahead_open(&download->locked.ahead, index);
    if (stream->state == STREAM_CLOSED)
        return true;
    if (is_new || !stream->first)
        request_planning(download);
    while (check_health(download, stream->first, error)) {
        const Piece *piece = stream->first;
        if (piece && piece->filled > piece->consumed) {
            *bytes = (Text){piece->bytes + piece->consumed, piece->filled - piece->consumed};
            return true;
        }
        stream->awaited = true;
        thread_wait_for(&download->progress, &download->lock, CANCEL_INTERVAL);
        stream->awaited = false;
    }
    return false;
}

bool s3_download_read(Download *download, size_t index, void *bytes, size_t capacity, size_t *size, Error *error) {
    S3Download *s3 = (S3Download *)download;
    Text ready = {0};
    pthread_mutex_lock(&s3->lock);
    bool ok = await_bytes(s3, index, &ready, error);
    pthread_mutex_unlock(&s3->lock);
    *size = MIN(ready.size, capacity);
    if (!*size)
        return ok;
    memcpy(bytes, ready.data, *size);
    pthread_mutex_lock(&s3->lock);
    if (read_ahead_consume(&s3->locked.ahead, index, *size))
        request_planning(s3);
    pthread_mutex_unlock(&s3->lock);
    return true;
}

/* Under the lock. Copies as many of the first bytes as were asked for ahead, and returns how many. */
static size_t copy_ahead(S3Download *s3, size_t index, uint64_t offset, char *bytes, size_t size) {
    size_t copied = 0;
    const Piece *piece;
    while (copied < size && !s3->locked.has_ended && !cancel_requested(s3->cancel) &&
           (piece = read_ahead_find(&s3->locked.ahead, index, offset + copied))) {
        size_t skipped = offset + copied - piece->offset, count = MIN(size - copied, piece->size - skipped);
        if (piece->filled < skipped + count) {
            thread_wait_for(&s3->progress, &s3->lock, CANCEL_INTERVAL);
            continue;
        }
        memcpy(bytes + copied, piece->bytes + skipped, count);
        copied += count;
    }
    return copied;
}

/* Under the lock. It must not return while the I/O thread may still write to the bytes. */
static bool await_demand(S3Download *s3, Demand *demand) {
    Demand **link = &s3->locked.demands;
    demand->next = *link;
    *link = demand;
    http_wake(s3->http);
    while (!s3->locked.has_ended && (demand->lanes || (demand->unassigned && !demand->has_failed))) {
        thread_wait_for(&s3->progress, &s3->lock, CANCEL_INTERVAL);
        if (cancel_requested(s3->cancel))
            http_wake(s3->http);
    }
    while (*link != demand)
        link = &(*link)->next;
    *link = demand->next;
    return !demand->has_failed;
}

bool s3_download_read_at(Download *download, size_t index, uint64_t offset, void *bytes, size_t size, Error *error) {
    S3Download *s3 = (S3Download *)download;
    pthread_mutex_lock(&s3->lock);
    size_t copied = copy_ahead(s3, index, offset, bytes, size);
    Demand demand = {NULL, index, offset + copied, (char *)bytes + copied, size - copied, .failure = error};
    bool ok = await_demand(s3, &demand) && check_health(s3, NULL, error);
    pthread_mutex_unlock(&s3->lock);
    return ok;
}

void s3_download_release(Download *download, size_t index) {
    S3Download *s3 = (S3Download *)download;
    pthread_mutex_lock(&s3->lock);
    /* Even without a free lane: those that fetch this object become free. */
    if (s3->locked.ahead.streams[index].first)
        http_wake(s3->http);
    read_ahead_close(&s3->locked.ahead, index);
    pthread_mutex_unlock(&s3->lock);
}
