/* Looks objects up by their keys, on several threads, since each takes a round trip. */
#include "base/memory.h"
#include "base/thread.h"
#include "store/s3/pager.h"
#include "store/s3/retry.h"
#include "store/s3/s3.h"

#define MAX_THREADS 16

typedef struct KeyLookup {
    S3Client *client;
    Keys keys;
    Object *objects;
    _Atomic size_t next;
    pthread_mutex_t lock;
    struct {
        Arena *arena;
        Error failure; /* ERROR_NONE until then */
    } locked;
} KeyLookup;

static void keep(KeyLookup *search, size_t index, Object object, Text etag) {
    object.key = search->keys.items[index];
    pthread_mutex_lock(&search->lock);
    object.etag = arena_text(search->locked.arena, etag);
    pthread_mutex_unlock(&search->lock);
    search->objects[index] = object;
}

static bool take_headers(KeyLookup *search, size_t index, const HttpCall *call) {
    const char *etag = http_reply_header(call, "ETag"), *size = http_reply_header(call, "Content-Length");
    Object object = {0};
    if (!etag || !size || !is_digit(*size) || !http_reply_time(call, "Last-Modified", &object.modified))
        return false;
    object.size = strtoull(size, NULL, 10);
    keep(search, index, object, s3_bare_etag(etag));
    return true;
}

static bool list_one(KeyLookup *search, size_t index, HttpClient *http, HttpCall *call, Error *error) {
    Pager pager = {.client = search->client, .prefix = search->keys.items[index]};
    Page page = {0};
    bool ok = true;
    while (!search->objects[index].key && !pager.has_ended && (ok = pager_turn(&pager, http, call, &page, error)))
        for (const PageEntry *entry = page.entries; entry < page.entries + page.count; entry++)
            if (strcmp(entry->object.key, pager.prefix) == 0)
                keep(search, index, entry->object, text_of(entry->object.etag));
    page_free(&page);
    pager_free(&pager);
    return ok;
}

/* A refused HEAD does not say whether the object or the caller is at fault. A listing of that key does. */
static bool find_one(KeyLookup *search, size_t index, HttpClient *http, HttpCall *call, Error *error) {
    S3Request request = {.action = S3_READ, .method = "HEAD", .object = &(Object){.key = search->keys.items[index]}};
    if (s3_perform(search->client, http, &request, call, error))
        return take_headers(search, index, call) || list_one(search, index, http, call, error);
    return error->class == ERROR_CHANGED || (call->status / 100 == 4 && list_one(search, index, http, call, error));
}

static void *work(void *context) {
    KeyLookup *search = context;
    HttpClient *http = http_client_new(&search->client->http);
    HttpCall call = {0};
    Error error;
    for (size_t index; (index = search->next++) < search->keys.count;) {
        if (find_one(search, index, http, &call, &error))
            continue;
        search->next = search->keys.count;
        pthread_mutex_lock(&search->lock);
        search->locked.failure = error;
        pthread_mutex_unlock(&search->lock);
    }
    http_call_free(&call);
    http_client_free(http);
    return NULL;
}

bool s3_find(Store *store, Keys keys, Object *objects, Arena *arena, Error *error) {
    KeyLookup search = {&((S3Store *)store)->client, keys, objects, .lock = PTHREAD_MUTEX_INITIALIZER,
                        .locked.arena = arena};
    for (size_t i = 0; i < keys.count; i++)
        objects[i] = (Object){0};
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(keys.count, MAX_THREADS) && thread_start(&helpers[started], work, &search, error))
        started++;
    work(&search);
    while (started)
        pthread_join(helpers[--started], NULL);
    *error = search.locked.failure;
    return error->class == ERROR_NONE;
}
