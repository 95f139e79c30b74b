#include "load/source.h"

#include "base/memory.h"
#include "load/routing/shared_listing.h"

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
    if (source->store && !source->request->listing)
        store_close(source->store);
    source_listing_free(&source->listing);
    selector_free(&source->selector);
    lookback_free(&source->periods);
}

bool source_enter_period(Source *source, size_t index, Error *error) {
    source->period = index;
    source->listed_at = 0;
    return selector_move(&source->selector, source->request->params, source->periods.times[index], error);
}

bool source_span_all_times(Source *source, Error *error) {
    return selector_span_all_times(&source->selector, source->request->params, error);
}

bool source_open_store(Source *source, Error *error) {
    if (source->request->listing)
        source->store = source->request->listing->store;
    return source->store || store_open(&source->selector.store, &source->store, error);
}

bool source_list(Source *source, Error *error) {
    const LoadRequest *request = source->request;
    if (!source_open_store(source, error))
        return false;
    SharedListing *shared = request->listing ? request->listing->shared : NULL;
    source->is_shared =
        shared && !source->listed_at && shared_listing_has_period(shared, source->period, &source->selector);
    source->listed_at = source->is_shared ? shared->started : clock_now();
    if (source->is_shared)
        return table_listing_take(request->listing, source->period, &source->selector, &source->listing, error);
    if (request->announced)
        return source_listing_take_keys(&source->listing, source->store, &source->selector, *request->announced, error);
    return source_listing_take(&source->listing, source->store, &source->selector, source->left_out, request->progress,
                               error);
}

void source_count_left_out(const Source *source, bool is_listed_again, LoadReport *report) {
    const uint64_t *listed = source->listing.counts;
    if (is_listed_again)
        report->filtered_out -= MIN(report->filtered_out, listed[SELECTED] + listed[LEFT_AS_MARKER]);
    else
        report->filtered_out += listed[LEFT_BY_PATTERN] + listed[LEFT_BY_REGEX] + listed[LEFT_BY_EXCLUSION] +
                                listed[LEFT_BY_PATH_PATTERN] + listed[LEFT_BY_DATE];
    report->filtered_out += listed[LEFT_AS_LINK];
    report->markers += listed[LEFT_AS_MARKER];
    report->latest_modified = MAX(report->latest_modified, source->listing.latest_modified);
}

void source_log_nothing_new(const Source *source) {
    if (source->request->follows_resync)
        return;
    char *message =
        string_printf("No new files found matching URI %s%s", source->selector.root, source->selector.pattern);
    Buffer hint = {0};
    if (!source->listing.counts[SELECTED] && !source->listing.counts[LEFT_TO_SIBLING] && !source->request->announced)
        source_listing_explain(&source->listing, &source->selector, &hint);
    log_with_remedy(source->request->log, hint.size ? LOG_WARNING : LOG_INFO, message, buffer_string(&hint));
    buffer_free(&hint);
    free(message);
}
