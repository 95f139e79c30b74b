/* Turns a library's many small reads into few requests, within SOURCE_BUDGET. One thread at a time. */
#pragma once

#include <pthread.h>

#include "format/columnar/module.h"
#include "format/typed/typed.h"

typedef struct Prefetch {
    Source source;
    Ranges *ranges;
    struct Lane *lanes; /* ascending, and apart */
    size_t lane_count;
    Error error; /* of the first read that failed; its class is ERROR_NONE until then */
    pthread_t thread;
    bool is_ahead; /* the thread has not been joined */
} Prefetch;

void prefetch_init(Prefetch *prefetch, Ranges *ranges);

/* Starts to fetch what will soon be expected on a thread of its own, if it is small enough to be held whole. */
void prefetch_ahead(Prefetch *prefetch, Extent extent);

/* Frees what is held. Reads still work, one request each. */
void prefetch_free(Prefetch *prefetch);
