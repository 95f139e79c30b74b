#include "service/schedule/timing.h"

#include "data/json_tree.h"
#include "data/moment.h"

static int64_t time_at(const json_t *document, const char *path, int64_t unset) {
    const char *text = tree_text(document, path);
    int64_t time;
    return text && time_parse(text_of(text), &time) ? time : unset;
}

bool timing_init(Timing *timing, const Config *config, Error *error) {
    const json_t *document = config->document;
    *timing = (Timing){
        .is_on_demand = tree_is_true(document, "scheduleOptions.disableAutoScheduling"),
        .is_disabled = tree_is_true(document, "disabled"),
        .anchor = time_at(document, "scheduleOptions.startTime", config->anchor_time),
        .start = time_at(document, "scheduleOptions.startTime", 0),
        .end = time_at(document, "scheduleOptions.endTime", SCHEDULE_NEVER),
    };
    if (timing->end <= timing->start)
        return FAIL(error, ERROR_USAGE, "The schedule's end time must be later than its start time.");
    const char *text = timing->is_on_demand ? NULL : tree_text(document, "schedule");
    return schedule_parse(text ? text : DEFAULT_SCHEDULE, &timing->schedule, error);
}

void timing_free(Timing *timing) {
    schedule_free(timing->schedule);
    timing->schedule = NULL;
}

int64_t timing_next(const Timing *timing, int64_t after) {
    if (timing->is_on_demand || timing->is_disabled)
        return SCHEDULE_NEVER;
    int64_t next = schedule_next(timing->schedule, timing->anchor, MAX(after, timing->start - 1));
    return next < timing->end ? next : SCHEDULE_NEVER;
}

/* Looking back a minute finds the anchor, and also a start time that was "now" by the client's clock. */
int64_t timing_first(const Timing *timing, int64_t now) {
    return timing_next(timing, schedule_is_interval(timing->schedule) ? now - MICROS_PER_MINUTE : now);
}
