/* Schedules, in words and as cron, and their zones. Input: lines with the schedule, a time and an anchor. */
#include "data/moment.h"
#include "fuzz.h"
#include "service/schedule/schedule.h"

#define TICKS 4

/* Asked at any time before a tick, a schedule names that same tick: so none is skipped, and none fires twice. */
static void check_ticks(const Schedule *schedule, int64_t anchor, int64_t after) {
    for (int i = 0; i < TICKS; i++) {
        int64_t next = schedule_next(schedule, anchor, after);
        if (next == SCHEDULE_NEVER)
            return;
        REQUIRE(next > after && time_is_in_range(next));
        REQUIRE(schedule_next(schedule, anchor, next - 1) == next);
        REQUIRE(schedule_next(schedule, anchor, after + (next - after) / 2) == next);
        after = next;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text input = {(const char *)data, size};
    char *text = take_line(&input);
    int64_t after = take_time(&input), anchor = take_time(&input);
    Schedule *schedule = NULL;
    Error error;
    if (schedule_parse(text, &schedule, &error)) {
        REQUIRE(schedule_is_interval(schedule) || schedule_next(schedule, 0, 0) != SCHEDULE_NEVER);
        check_ticks(schedule, anchor, after);
    } else {
        REQUIRE(error.class == ERROR_USAGE && (is_utf8(text_of(error.message)) || !is_utf8(text_of(text))));
    }
    schedule_free(schedule);
    free(text);
    return 0;
}
