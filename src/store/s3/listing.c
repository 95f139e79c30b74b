/* A listing begins on its caller's thread, a page at a time. One that turns out to be long goes on in spans, on threads
 * of its own, since each page takes a round trip. */
#include "base/memory.h"
#include "base/thread.h"
#include "store/s3/pruning.h"
#include "store/s3/s3.h"

#define KEYS_BEFORE_SPLITTING 2000
#define WORKER_COUNT 16
#define MAX_WAITING_PAGES 16

typedef struct S3Listing {
    Listing base;
    S3Store *store;
    char *prefix;
    char *place; /* s3://BUCKET/ */
    Page page;
    size_t position; /* in the page */
    uint64_t given;
    bool has_more; /* after the page */
    pthread_t workers[WORKER_COUNT];
    size_t worker_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct {
        Spans spans;
        Pruning pruning;
        Page pages[MAX_WAITING_PAGES + WORKER_COUNT];
        size_t page_count;
        size_t probes; /* under way */
        bool is_stopping;
        Error failure; /* ERROR_NONE until then */
    } locked;
} S3Listing;

/* The workers. These are called with the lock, which they give up for their request. */

/* Returns whether it has dealt with the span, and replaced the page. A store that refuses is listed without. */
static bool prune(S3Listing *listing, Span *span, HttpClient *http, HttpCall *call, Page *page) {
    Error ignored;
    Pager pager = {span->pager.client, span->pager.prefix, .by_folders = true};
    Page other = {0};
    pthread_mutex_unlock(&listing->lock);
    bool ok = pager_turn(&pager, http, call, &other, &ignored);
    pthread_mutex_lock(&listing->lock);
    span->is_busy = false;
    ok = ok && pruning_apply(&listing->locked.pruning, &listing->locked.spans, span, &pager, &other);
    page_free(ok ? page : &other);
    if (ok)
        *page = other;
    pager_free(&pager);
    return ok;
}

static void turn(S3Listing *listing, Span *span, HttpClient *http, HttpCall *call, Page *page) {
    Error error;
    bool may_prune = pruning_is_due(&listing->locked.pruning, span);
    span->is_busy = true;
    pthread_mutex_unlock(&listing->lock);
    bool ok = pager_turn(&span->pager, http, call, page, &error);
    pthread_mutex_lock(&listing->lock);
    if (ok && may_prune && !span->pager.has_ended && prune(listing, span, http, call, page))
        return;
    span->is_busy = false;
    if (ok)
        spans_take_page(&listing->locked.spans, span, page);
    else if (listing->locked.failure.class == ERROR_NONE)
        listing->locked.failure = error;
}

static void probe(S3Listing *listing, Span *proposal, HttpClient *http, HttpCall *call, Page *page) {
    Error ignored; /* the store may not know start-after, and the spans that there are will do */
    listing->locked.probes++;
    pthread_mutex_unlock(&listing->lock);
    bool ok = pager_probe(&proposal->pager, proposal->last, http, call, page, &ignored);
    pthread_mutex_lock(&listing->lock);
    listing->locked.probes--;
    listing->locked.spans.is_disordered |= !ok;
    spans_take_probe(&listing->locked.spans, proposal, page);
}

/* Returns whether there was something to do. */
static bool get_page(S3Listing *listing, HttpClient *http, HttpCall *call) {
    Spans *spans = &listing->locked.spans;
    if (listing->locked.page_count >= MAX_WAITING_PAGES)
        return false;
    Span *span = spans->live;
    while (span && span->is_busy)
        span = span->next;
    Page page = {0};
    if (span)
        turn(listing, span, http, call, &page);
    else if (spans->count + listing->locked.probes < WORKER_COUNT && (span = spans_propose(spans)))
        probe(listing, span, http, call, &page);
    else
        return false;
    if (page.count)
        listing->locked.pages[listing->locked.page_count++] = page;
    else
        page_free(&page);
    pthread_cond_broadcast(&listing->changed);
    return true;
}

static bool is_under_way(const S3Listing *listing) {
    return listing->locked.spans.live && !listing->locked.is_stopping && listing->locked.failure.class == ERROR_NONE;
}

static void *work(void *context) {
    S3Listing *listing = context;
    HttpClient *http = http_client_new(&listing->store->client.http);
    HttpCall call = {0};
    pthread_mutex_lock(&listing->lock);
    while (is_under_way(listing))
        if (!get_page(listing, http, &call))
            pthread_cond_wait(&listing->changed, &listing->lock);
    pthread_mutex_unlock(&listing->lock);
    http_call_free(&call);
    http_client_free(http);
    return NULL;
}

/* The caller's thread */

Listing *s3_listing_start(Store *store, const char *prefix, FolderFilter filter) {
    S3Listing *listing = NEW(S3Listing);
    *listing = (S3Listing){{.driver = store->driver},
                           (S3Store *)store,
                           string_copy(prefix),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .locked.pruning.filter = filter};
    listing->place = string_printf("s3://%s/", listing->store->client.options.bucket);
    spans_begin(&listing->locked.spans, (Pager){.client = &listing->store->client, .prefix = listing->prefix});
    return &listing->base;
}

static bool is_worth_workers(const S3Listing *listing) {
    const Spans *spans = &listing->locked.spans;
    return spans->count > 1 || (listing->given >= KEYS_BEFORE_SPLITTING && !spans->is_disordered);
}

/* Too few workers only make it slower. */
static void start_workers(S3Listing *listing) {
    Error ignored;
    while (listing->worker_count < WORKER_COUNT &&
           thread_start(&listing->workers[listing->worker_count], work, listing, &ignored))
        listing->worker_count++;
}

/* Leaves the page empty at the end. */
static bool take_page(S3Listing *listing, Error *error) {
    page_free(&listing->page);
    listing->position = 0;
    pthread_mutex_lock(&listing->lock);
    while (!listing->locked.page_count && is_under_way(listing)) {
        if (!listing->worker_count && is_worth_workers(listing))
            start_workers(listing);
        if (listing->worker_count || !get_page(listing, listing->store->http, &listing->store->call))
            pthread_cond_wait(&listing->changed, &listing->lock);
    }
    listing->base.is_pruned = listing->locked.pruning.has_pruned;
    bool ok = listing->locked.failure.class == ERROR_NONE;
    if (!ok)
        *error = listing->locked.failure;
    else if (listing->locked.page_count)
        listing->page = listing->locked.pages[--listing->locked.page_count];
    listing->has_more = listing->locked.spans.live || listing->locked.page_count;
    pthread_mutex_unlock(&listing->lock);
    pthread_cond_broadcast(&listing->changed);
    return ok;
}

bool s3_listing_next(Listing *listing, const Object **object, Error *error) {
    S3Listing *s3 = (S3Listing *)listing;
    *object = NULL;
    if (s3->position == s3->page.count && !take_page(s3, error))
        return false;
    if (!s3->page.count)
        return true;
    const PageEntry *entry = &s3->page.entries[s3->position++];
    s3->given++;
    listing->needs_request = s3->position == s3->page.count && s3->has_more;
    *object = &entry->object;
    return store_check_key(s3->place, (Text){entry->object.key, entry->key_size}, error);
}

void s3_listing_stop(Listing *listing) {
    S3Listing *s3 = (S3Listing *)listing;
    pthread_mutex_lock(&s3->lock);
    s3->locked.is_stopping = true;
    pthread_mutex_unlock(&s3->lock);
    pthread_cond_broadcast(&s3->changed);
    while (s3->worker_count)
        pthread_join(s3->workers[--s3->worker_count], NULL);
    while (s3->locked.page_count)
        page_free(&s3->locked.pages[--s3->locked.page_count]);
    page_free(&s3->page);
    spans_free(&s3->locked.spans);
    pruning_free(&s3->locked.pruning);
    free(s3->prefix);
    free(s3->place);
    free(s3);
}
