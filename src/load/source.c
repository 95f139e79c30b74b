#include "load/source.h"

bool source_select(Source *source, const LoadRequest *request, Error *error) {
    Selector *selector = &source->selector;
    source->request = request;
    bool ok = selector_init(selector, request->params, request->run_time, error);
    selector->shard = request->shard;
    selector->store.external_id = request->external_id;
    selector->store.cancel = request->cancel;
    selector->store.requests = &source->requests;
    selector->store.log = request->log;
    return ok && lookback_find_periods(&source->periods, request->params, request->run_time, error);
}

void source_close(Source *source) {
    store_close(source->store);
    source_listing_free(&source->listing);
    selector_free(&source->selector);
    lookback_free(&source->periods);
}

bool source_enter_period(Source *source, size_t index, Error *error) {
    return selector_move(&source->selector, source->request->params, source->periods.times[index], error);
}

bool source_span_all_times(Source *source, Error *error) {
    return selector_span_all_times(&source->selector, source->request->params, error);
}

bool source_open_store(Source *source, Error *error) {
    return source->store || store_open(&source->selector.store, &source->store, error);
}

bool source_list(Source *source, Error *error) {
    const LoadRequest *request = source->request;
    if (!source_open_store(source, error))
        return false;
    if (request->announced)
        return source_listing_take_keys(&source->listing, source->store, &source->selector, *request->announced, error);
    return source_listing_take(&source->listing, source->store, &source->selector, source->left_out, request->progress,
                               error);
}
