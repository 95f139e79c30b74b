/* Where a request's objects are: which ones it means, their store, and a listing of them. One thread. */
#pragma once

#include "load/params/lookback.h"
#include "load/plan/source_listing.h"
#include "load/request.h"

/* Zeroed is none. Once selected it must stay where it is. */
typedef struct Source {
    const LoadRequest *request;
    Periods periods;
    Selector selector; /* for the period in hand */
    LeftOutSink left_out;
    Store *store;              /* NULL until it is opened */
    _Atomic uint64_t requests; /* to the store */
    SourceListing listing;
} Source;

/* Reads the request, which it borrows, and opens nothing. The caller closes the source either way. */
MUST_CHECK bool source_select(Source *source, const LoadRequest *request, Error *error);
void source_close(Source *source);

/* Turns it to one of its periods, or to all that there could ever be. */
MUST_CHECK bool source_enter_period(Source *source, size_t index, Error *error);
MUST_CHECK bool source_span_all_times(Source *source, Error *error);

/* Makes no request. */
MUST_CHECK bool source_open_store(Source *source, Error *error);

/* Replaces the listing, as often as needed. It opens the store. */
MUST_CHECK bool source_list(Source *source, Error *error);
