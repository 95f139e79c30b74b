/* Gets one range of one version of an object, through as many attempts as that takes. Each attempt resumes where the
 * last was cut, and no byte is accepted before its reply has been checked. Belongs to a download's I/O thread. */
#pragma once

#include "store/s3/client.h"

typedef enum FetchState {
    FETCH_IDLE,
    FETCH_DUE, /* an attempt should start at `due` */
    FETCH_RUNNING,
    FETCH_DONE,
    FETCH_FAILED, /* `error` says why */
} FetchState;

typedef enum ReplyVerdict { REPLY_UNCHECKED, REPLY_GOOD, REPLY_BAD } ReplyVerdict;

/* Zeroed apart from `client` and `http`, it is idle. It must not move. */
typedef struct Fetch {
    S3Client *client;
    HttpClient *http;
    FetchState state;
    int64_t due;               /* by clock_steady */
    int64_t started, answered; /* the same, of the latest attempt; `answered` is 0 until a good reply begins */
    Error error;

    uint64_t offset;
    char *bytes;
    size_t size;
    size_t received;

    S3Request request;
    HttpCall call; /* its context is the fetch */
    ReplyVerdict verdict;
    uint64_t reply_position; /* in the object, of the reply's next byte */
} Fetch;

/* Makes an idle fetch due. The object and the bytes are borrowed until it is idle again. */
void fetch_assign(Fetch *fetch, const Object *object, uint64_t offset, char *bytes, size_t size);

/* Starts an attempt of a fetch that is due. */
void fetch_start(Fetch *fetch);

/* Says that its call has finished. It becomes done, failed or due. */
void fetch_finish(Fetch *fetch);

/* Whether the server refused the latest attempt for the rate of requests. */
bool fetch_was_throttled(const Fetch *fetch);

/* How many bytes are there to be read. The last is held back until the reply is known to end where it should. */
size_t fetch_progress(const Fetch *fetch);

/* Makes it idle from any state. */
void fetch_stop(Fetch *fetch);

void fetch_free(Fetch *fetch);
