#include <cmocka.h>

#include "base/memory.h"
#include "store/s3/read_ahead.h"

#define READERS 3

typedef struct Fixture {
    Object *objects;
    ReadAhead ahead;
} Fixture;

static Fixture start(DownloadMode mode, size_t count, uint64_t size) {
    Fixture fixture = {.objects = NEW_ARRAY(Object, count)};
    for (size_t i = 0; i < count; i++)
        fixture.objects[i].size = size;
    read_ahead_init(&fixture.ahead, &(DownloadOptions){fixture.objects, count, mode, .readers = READERS});
    return fixture;
}

static void finish(Fixture *fixture) {
    read_ahead_free(&fixture->ahead);
    assert_int_equal(fixture->ahead.held, 0);
    assert_int_equal(fixture->ahead.held_by_unread, 0);
    free(fixture->objects);
}

/* Fetches all that is planned, and returns how many pieces that was. */
static size_t fetch_all(ReadAhead *ahead) {
    size_t count = 0;
    for (Piece *piece; (piece = read_ahead_plan(ahead)); count++) {
        piece->filled = piece->size;
        read_ahead_settle(ahead, piece);
    }
    return count;
}

/* Reads the object's next piece as a reader would, and returns its size; 0 at the end. */
static size_t read_piece(ReadAhead *ahead, size_t index, uint64_t offset) {
    Stream *stream = read_ahead_open(ahead, index);
    if (stream->state == STREAM_CLOSED)
        return 0;
    stream->awaited = true;
    fetch_all(ahead);
    stream->awaited = false;
    assert_non_null(stream->first);
    assert_int_equal(stream->first->offset, offset);
    size_t size = stream->first->size;
    assert_true(read_ahead_consume(ahead, index, size));
    return size;
}

static void looks_far_ahead_among_small_objects(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_WHOLE, 100000, 2500);
    assert_true(fetch_all(&fixture.ahead) > 1000);
    assert_true(fixture.ahead.held <= fixture.ahead.budget / 2);
    finish(&fixture);
}

static void gives_a_lone_large_object_the_whole_budget(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_WHOLE, 1, 10 * GIB);
    read_ahead_open(&fixture.ahead, 0);
    assert_int_equal(fetch_all(&fixture.ahead), fixture.ahead.budget / PIECE_SIZE - 1);
    finish(&fixture);
}

static void plans_nothing_for_empty_objects(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_WHOLE, 3, 0);
    assert_int_equal(fetch_all(&fixture.ahead), 0);
    assert_int_equal(read_piece(&fixture.ahead, 1, 0), 0);
    finish(&fixture);
}

static void fetches_heads_on_demand_in_growing_pieces(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_HEADS, 2, GIB);
    assert_int_equal(fetch_all(&fixture.ahead), 0);
    assert_int_equal(read_piece(&fixture.ahead, 1, 0), FIRST_HEAD_SIZE);
    assert_int_equal(fetch_all(&fixture.ahead), 0);
    assert_int_equal(read_piece(&fixture.ahead, 1, FIRST_HEAD_SIZE), FIRST_HEAD_SIZE);
    assert_int_equal(read_piece(&fixture.ahead, 1, 2 * FIRST_HEAD_SIZE), 2 * FIRST_HEAD_SIZE);
    finish(&fixture);
}

static void fetches_the_heads_that_are_sure_to_be_read_at_once(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_HEADS, 9, GIB);
    fixture.ahead.options.sure_heads = 5;
    assert_int_equal(fetch_all(&fixture.ahead), 5);
    assert_int_equal(read_piece(&fixture.ahead, 0, 0), FIRST_HEAD_SIZE);
    assert_int_equal(fetch_all(&fixture.ahead), 0);
    finish(&fixture);
}

static void keeps_a_dropped_piece_until_its_fetch_ends(void **state) {
    (void)state;
    Fixture fixture = start(DOWNLOAD_WHOLE, 1, 10);
    Piece *piece = read_ahead_plan(&fixture.ahead);
    read_ahead_close(&fixture.ahead, 0);
    assert_true(piece->dropped);
    read_ahead_settle(&fixture.ahead, piece);
    finish(&fixture);
}

/* Readers take objects in a scattered order, stall for unequal times and abandon some. Each gets every piece that it
 * waits for, and only those pieces exceed the budget. */
static void serves_readers_in_any_order(void **state) {
    (void)state;
    enum { COUNT = 41, STRIDE = 17 };
    const uint64_t size = 70 * MIB + 1;
    Fixture fixture = start(DOWNLOAD_WHOLE, COUNT, size);
    size_t index[READERS] = {0, STRIDE, 2 * STRIDE}, taken = READERS;
    uint64_t offset[READERS] = {0};
    for (size_t step = 0; taken < COUNT; step++) {
        size_t reader = step % 50 == 0 ? 0 : 1 + (step % 3 == 0);
        size_t got = read_piece(&fixture.ahead, index[reader], offset[reader]);
        offset[reader] += got;
        assert_true(got || offset[reader] == size);
        assert_true(fixture.ahead.held <= fixture.ahead.budget + READERS * PIECE_SIZE);
        if (!got || step % 37 == 0) {
            read_ahead_close(&fixture.ahead, index[reader]);
            index[reader] = taken++ * STRIDE % COUNT;
            offset[reader] = 0;
        }
    }
    finish(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(looks_far_ahead_among_small_objects),
        cmocka_unit_test(gives_a_lone_large_object_the_whole_budget),
        cmocka_unit_test(plans_nothing_for_empty_objects),
        cmocka_unit_test(fetches_heads_on_demand_in_growing_pieces),
        cmocka_unit_test(fetches_the_heads_that_are_sure_to_be_read_at_once),
        cmocka_unit_test(keeps_a_dropped_piece_until_its_fetch_ends),
        cmocka_unit_test(serves_readers_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
