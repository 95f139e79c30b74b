#include "store/s3/pace.h"

#include "base/attributes.h"

Pace pace_start(size_t most) {
    most = MIN(most, MAX_REQUESTS);
    return (Pace){.limit = MIN(DEFAULT_REQUESTS, most), .most = most, .best_mean_wait = INT64_MAX};
}

static void begin_round(Pace *pace, size_t limit, int64_t now) {
    limit = MAX(MIN(limit, pace->most), 1);
    pace->changed_at = limit == pace->limit ? pace->changed_at : now;
    pace->limit = limit;
    pace->replies = 0;
    pace->total_wait = 0;
    pace->was_reached = false;
}

static size_t next_limit(const Pace *pace, int64_t mean_wait) {
    bool is_few = pace->limit < DEFAULT_REQUESTS;
    if (pace->was_reached && (is_few || mean_wait <= pace->best_mean_wait * 3 / 2))
        return pace->was_throttled ? pace->limit + 1 : pace->limit * 2;
    return !is_few && mean_wait > pace->best_mean_wait * 3 ? MAX(pace->limit * 3 / 4, DEFAULT_REQUESTS) : pace->limit;
}

void pace_note_reply(Pace *pace, int64_t started, int64_t now) {
    if (started < pace->changed_at)
        return;
    pace->total_wait += now - started;
    if (++pace->replies < pace->limit)
        return;
    int64_t mean_wait = pace->total_wait / (int64_t)pace->replies;
    pace->best_mean_wait = MIN(pace->best_mean_wait, mean_wait);
    begin_round(pace, next_limit(pace, mean_wait), now);
}

void pace_note_throttling(Pace *pace, int64_t started, int64_t now, size_t running) {
    if (started < pace->changed_at)
        return;
    pace->was_throttled = true;
    begin_round(pace, MIN(pace->limit, running) / 2, now);
}
