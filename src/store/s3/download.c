/* A download's I/O thread, and its start and end. */
#include "store/s3/download.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#define LONGEST_IDLE MICROS_PER_SECOND
#define DEMANDED_PIECE_SIZE (16 * MIB)

/* The I/O thread */

static void note_failure(S3Download *download, Piece *piece, const Error *error) {
    if (error->class == ERROR_CHANGED || error->class == ERROR_ARCHIVED || error->class == ERROR_DENIED) {
        piece->failure = NEW(Error);
        *piece->failure = *error;
    } else {
        download->locked.failure = *error;
    }
}

static void vacate(S3Download *download, Lane *lane) {
    fetch_stop(&lane->fetch);
    read_ahead_settle(&download->locked.ahead, lane->piece);
    lane->piece = NULL;
}

/* Hands what a busy lane has got to the readers. Returns whether one of them waits for that. */
static bool publish(S3Download *download, Lane *lane) {
    Piece *piece = lane->piece;
    const Fetch *fetch = &lane->fetch;
    const Stream *stream = &download->locked.ahead.streams[piece->index];
    bool failed = fetch->state == FETCH_FAILED;
    bool awaited = stream->awaited && stream->first == piece && fetch_progress(fetch) > piece->filled;
    piece->filled = fetch_progress(fetch);
    if (failed && !piece->dropped)
        note_failure(download, piece, &fetch->error);
    if (failed || piece->dropped || fetch->state == FETCH_DONE)
        vacate(download, lane);
    return awaited || failed || (stream->state == STREAM_RANGED && !lane->piece);
}

/* Returns whether the lane has finished. */
static bool publish_demanded(Lane *lane) {
    Demand *demand = lane->demand;
    bool failed = lane->fetch.state == FETCH_FAILED;
    if (!failed && !demand->has_failed && lane->fetch.state != FETCH_DONE)
        return false;
    if (failed && !demand->has_failed)
        *demand->failure = lane->fetch.error;
    demand->has_failed |= failed;
    demand->lanes--;
    fetch_stop(&lane->fetch);
    lane->demand = NULL;
    return true;
}

/* Returns whether there was work for it. */
static bool employ(S3Download *download, Lane *lane) {
    ReadAhead *ahead = &download->locked.ahead;
    for (Demand *demand = download->locked.demands; demand; demand = demand->next) {
        size_t size = demand->has_failed ? 0 : MIN(demand->unassigned, DEMANDED_PIECE_SIZE);
        if (!size)
            continue;
        fetch_assign(&lane->fetch, &ahead->options.objects[demand->index], demand->offset, demand->bytes, size);
        lane->demand = demand;
        demand->lanes++;
        demand->offset += size;
        demand->bytes += size;
        demand->unassigned -= size;
        return true;
    }
    Piece *piece = lane->piece = read_ahead_plan(ahead);
    if (piece)
        fetch_assign(&lane->fetch, &ahead->options.objects[piece->index], piece->offset, piece->bytes, piece->size);
    return piece != NULL;
}

/* Returns whether there was work for as many as the pace allows. */
static bool employ_lanes(S3Download *download) {
    for (size_t i = 0; i < download->pace.limit; i++) {
        Lane *lane = &download->lanes[i];
        if (i == download->lane_count)
            download->lanes[download->lane_count++].fetch =
                (Fetch){.client = &download->store->client, .http = download->http};
        if (!lane->piece && !lane->demand && !employ(download, lane))
            return false;
    }
    return true;
}

/* All that the thread does under the lock. Returns whether to go on. */
static bool exchange(S3Download *download) {
    bool has_news = false;
    pthread_mutex_lock(&download->lock);
    for (Lane *lane = download->lanes; lane < download->lanes + download->lane_count; lane++)
        if (lane->piece ? publish(download, lane) : lane->demand && publish_demanded(lane))
            has_news = true;
    download->locked.has_free_lane = !employ_lanes(download);
    download->pace.was_reached |= !download->locked.has_free_lane;
    bool go_on = !download->locked.stopping && download->locked.failure.class == ERROR_NONE;
    pthread_mutex_unlock(&download->lock);
    if (has_news)
        pthread_cond_broadcast(&download->progress);
    return go_on;
}

static size_t count_running(const S3Download *download) {
    size_t count = 0;
    for (size_t i = 0; i < download->lane_count; i++)
        count += download->lanes[i].fetch.state == FETCH_RUNNING;
    return count;
}

/* Returns how long the thread may wait for the network. */
static int64_t start_due_fetches(S3Download *download) {
    int64_t now = clock_steady(), wait = LONGEST_IDLE;
    download->running = count_running(download);
    for (size_t i = 0; i < download->lane_count && download->running < download->pace.limit; i++) {
        Fetch *fetch = &download->lanes[i].fetch;
        if (fetch->state == FETCH_DUE && fetch->due <= now) {
            fetch_start(fetch);
            download->running++;
        }
        if (fetch->state == FETCH_FAILED)
            return 0;
        if (fetch->state == FETCH_DUE)
            wait = MIN(wait, fetch->due - now);
    }
    return wait;
}

static void finish(S3Download *download, Fetch *fetch) {
    fetch_finish(fetch);
    if (fetch->answered)
        pace_note_reply(&download->pace, fetch->started, fetch->answered);
    else if (fetch_was_throttled(fetch))
        pace_note_throttling(&download->pace, fetch->started, clock_steady(), download->running);
}

static void *run(void *context) {
    S3Download *download = context;
    while (exchange(download) && !cancel_requested(download->cancel)) {
        http_advance(download->http, start_due_fetches(download));
        for (HttpCall *call; (call = http_next_finished(download->http));)
            finish(download, call->context);
    }
    pthread_mutex_lock(&download->lock);
    download->locked.has_ended = true;
    pthread_mutex_unlock(&download->lock);
    pthread_cond_broadcast(&download->progress);
    return NULL;
}

/* The store's thread */

static void download_free(S3Download *download) {
    for (Lane *lane = download->lanes; lane < download->lanes + download->lane_count; lane++) {
        if (lane->piece)
            vacate(download, lane);
        fetch_stop(&lane->fetch);
        fetch_free(&lane->fetch);
    }
    http_client_free(download->http);
    read_ahead_free(&download->locked.ahead);
    pthread_cond_destroy(&download->progress);
    pthread_mutex_destroy(&download->lock);
    free(download);
}

bool s3_download_start(Store *store, const DownloadOptions *options, Download **download, Error *error) {
    S3Client *client = &((S3Store *)store)->client;
    S3Download *s3 = NEW(S3Download);
    s3->base.driver = store->driver;
    s3->cancel = client->options.cancel;
    s3->http = http_client_new(&client->http);
    s3->store = (S3Store *)store;
    s3->pace = s3->store->pace;
    pthread_mutex_init(&s3->lock, NULL);
    pthread_cond_init(&s3->progress, NULL);
    read_ahead_init(&s3->locked.ahead, options);
    if (!thread_start(&s3->thread, run, s3, error)) {
        download_free(s3);
        return false;
    }
    *download = &s3->base;
    return true;
}

void s3_download_stop(Download *download) {
    S3Download *s3 = (S3Download *)download;
    pthread_mutex_lock(&s3->lock);
    s3->locked.stopping = true;
    pthread_mutex_unlock(&s3->lock);
    http_wake(s3->http);
    pthread_join(s3->thread, NULL);
    s3->store->pace = s3->pace;
    download_free(s3);
}
