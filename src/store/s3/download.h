/* One I/O thread fills pieces while any number of readers drain them. Bytes move outside the lock: the thread writes
 * only past a piece's `filled`, and its reader copies only what lies before. */
#pragma once

#include "store/s3/fetch.h"
#include "store/s3/read_ahead.h"
#include "store/s3/s3.h"

/* A reader's call for a range, on its stack. It is fetched straight into the reader's memory, in pieces side by side.
 */
typedef struct Demand {
    struct Demand *next;
    size_t index;
    uint64_t offset;
    char *bytes;
    size_t unassigned; /* the three above move on as lanes take pieces */
    size_t lanes;      /* at work on it */
    Error *failure;    /* the reader's */
    bool has_failed;
} Demand;

/* It is free while it has neither a piece nor a demand. */
typedef struct Lane {
    Fetch fetch;
    Piece *piece;
    Demand *demand;
} Lane;

typedef struct S3Download {
    Download base;
    S3Store *store;
    const Cancel *cancel;
    pthread_t thread;

    /* The I/O thread's own. */
    HttpClient *http;
    Pace pace;
    Lane lanes[MAX_REQUESTS];
    size_t lane_count; /* that have ever been employed */
    size_t running;    /* attempts */

    pthread_mutex_t lock;
    pthread_cond_t progress;
    struct {
        ReadAhead ahead;
        Demand *demands;
        bool has_ended;     /* the I/O thread has */
        bool has_free_lane; /* if not, the thread will plan again without being woken */
        bool stopping;
        Error failure; /* of the whole store; ERROR_NONE until then */
    } locked;
} S3Download;
