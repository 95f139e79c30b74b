#include <cmocka.h>

#include "base/attributes.h"
#include "base/clock.h"
#include "store/s3/pace.h"

#define FAR (50 * MICROS_PER_MILLISECOND)

/* Keeps a server busy that is `distance` away, and takes `work` for each request, one after another. */
static int64_t run_rounds(Pace *pace, int64_t now, int rounds, int64_t distance, int64_t work) {
    for (; rounds > 0; rounds--) {
        size_t count = pace->limit;
        int64_t wait = MAX(distance, (int64_t)count * work);
        for (size_t i = 0; i < count; i++) {
            pace->was_reached = true;
            pace_note_reply(pace, now, now + wait);
        }
        now += wait;
    }
    return now;
}

static void grows_until_requests_queue(void **state) {
    (void)state;
    Pace far = pace_start(SIZE_MAX), near = far, capped = pace_start(100);
    run_rounds(&far, 0, 5, FAR, 1);
    run_rounds(&capped, 0, 5, FAR, 1);
    run_rounds(&near, 0, 50, 100, 400);
    assert_int_equal(far.limit, MAX_REQUESTS);
    assert_int_equal(capped.limit, 100);
    assert_int_equal(near.limit, 2 * DEFAULT_REQUESTS);
}

static void stays_while_the_limit_holds_nothing_back(void **state) {
    (void)state;
    Pace pace = pace_start(SIZE_MAX);
    for (int i = 0; i < 1000; i++)
        pace_note_reply(&pace, i, i + FAR);
    assert_int_equal(pace.limit, DEFAULT_REQUESTS);
}

static void shrinks_when_the_server_grows_slow(void **state) {
    (void)state;
    Pace pace = pace_start(SIZE_MAX);
    run_rounds(&pace, run_rounds(&pace, 0, 5, FAR, 1), 20, FAR, FAR / 20);
    assert_uint_in_range(pace.limit, DEFAULT_REQUESTS, 2 * DEFAULT_REQUESTS);
}

static void halves_once_for_a_burst_of_refusals_and_recovers_slowly(void **state) {
    (void)state;
    Pace pace = pace_start(SIZE_MAX);
    int64_t now = run_rounds(&pace, 0, 5, FAR, 1);
    for (int i = 0; i < 100; i++)
        pace_note_throttling(&pace, now, now + FAR, 200);
    assert_int_equal(pace.limit, 100);
    now = run_rounds(&pace, now + FAR, 3, FAR, 1);
    assert_int_equal(pace.limit, 103);
    for (int i = 0; i < 20; i++, now += FAR)
        pace_note_throttling(&pace, now, now + FAR, pace.limit);
    assert_int_equal(pace.limit, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grows_until_requests_queue),
        cmocka_unit_test(stays_while_the_limit_holds_nothing_back),
        cmocka_unit_test(shrinks_when_the_server_grows_slow),
        cmocka_unit_test(halves_once_for_a_burst_of_refusals_and_recovers_slowly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
