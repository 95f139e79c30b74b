/* Spans over a store that is an array, with requests that end in a random order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/memory.h"
#include "store/s3/spans.h"

#define KEY_COUNT 6000
#define PAGE_SIZE 20
#define AT_ONCE 16

typedef struct Bucket {
    char keys[KEY_COUNT][40];
    int (*compare)(const void *, const void *); /* its order, by which it also finds where to start */
    bool ignores_start;
    unsigned seen[KEY_COUNT];
    size_t rounds, requests;
} Bucket;

static int by_bytes(const void *a, const void *b) {
    return strcmp(a, b);
}

/* As a file system is walked. */
static int by_folders(const void *a, const void *b) {
    const unsigned char *x = a, *y = b;
    while (*x && *x == *y)
        x++, y++;
    return (*x == '/' ? 1 : *x) - (*y == '/' ? 1 : *y);
}

/* A span's token is the index of its next key. */
static void answer(Bucket *bucket, Span *span, bool is_probe, Page *page) {
    size_t at = span->pager.token.size ? strtoul(buffer_string(&span->pager.token), NULL, 10) : 0;
    while (is_probe && !bucket->ignores_start && at < KEY_COUNT && bucket->compare(bucket->keys[at], span->last) <= 0)
        at++;
    page->entries = NEW_ARRAY(PageEntry, PAGE_SIZE);
    for (; at < KEY_COUNT && page->count < (is_probe ? 1 : PAGE_SIZE); at++)
        page->entries[page->count++].object = (Object){.key = bucket->keys[at], .size = at};
    buffer_clear(&span->pager.token);
    buffer_printf(&span->pager.token, "%zu", at);
    span->pager.has_ended = at == KEY_COUNT;
    bucket->requests++;
}

static void run_round(Bucket *bucket, Spans *spans, uint32_t *chance) {
    Span *asked[AT_ONCE * 2];
    size_t count = 0;
    for (Span *span = spans->live; span; span = span->next)
        (asked[count++] = span)->is_busy = true;
    while (count < AT_ONCE && (asked[count] = spans_propose(spans)))
        count++;
    while (count) {
        size_t pick = ((*chance = *chance * 1664525 + 1013904223) >> 16) % count;
        Span *span = asked[pick];
        asked[pick] = asked[--count];
        Page page = {0};
        answer(bucket, span, !span->is_busy, &page);
        (span->is_busy ? spans_take_page : spans_take_probe)(spans, span, &page);
        for (size_t i = 0; i < page.count; i++)
            bucket->seen[page.entries[i].object.size]++;
        page_free(&page);
    }
}

static Bucket *list(void (*name)(size_t, char *), int (*compare)(const void *, const void *), bool ignores_start,
                    uint32_t chance) {
    Bucket *bucket = NEW(Bucket);
    bucket->compare = compare;
    bucket->ignores_start = ignores_start;
    for (size_t i = 0; i < KEY_COUNT; i++)
        name(i, bucket->keys[i]);
    qsort(bucket->keys, KEY_COUNT, sizeof *bucket->keys, compare);
    Spans spans = {0};
    spans_begin(&spans, (Pager){.prefix = ""});
    for (; spans.live; bucket->rounds++)
        run_round(bucket, &spans, &chance);
    spans_free(&spans);
    return bucket;
}

static void numbered(size_t i, char *key) {
    sprintf(key, "part-%07zu.csv", i);
}

static void dated(size_t i, char *key) {
    sprintf(key, "logs/é/2024/%02zu/%02zu/%zu.gz", i % 12 + 1, i / 12 % 10 + 1, i);
}

static void hashed(size_t i, char *key) {
    sprintf(key, "%08x.json", (unsigned)(i * 2654435761u));
}

static void nested(size_t i, char *key) {
    sprintf(key, "%zu%c%04zu", i % 30, "/-.0"[i / 30 % 4], i);
}

static void a_sorted_store_gives_each_key_once_in_a_fifth_of_the_round_trips(void **state) {
    (void)state;
    void (*const NAMES[])(size_t, char *) = {numbered, dated, hashed, nested};
    for (uint32_t seed = 0; seed < 10 * COUNT_OF(NAMES); seed++) {
        Bucket *bucket = list(NAMES[seed % COUNT_OF(NAMES)], by_bytes, false, seed);
        for (size_t i = 0; i < KEY_COUNT; i++)
            assert_int_equal(bucket->seen[i], 1);
        assert_true(bucket->rounds * 5 <= KEY_COUNT / PAGE_SIZE);
        assert_true(bucket->requests <= KEY_COUNT / PAGE_SIZE * 5 / 2);
        free(bucket);
    }
}

static void no_key_is_missed_in_another_order_or_without_start_after(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 20; seed++) {
        Bucket *bucket = list(nested, seed % 4 ? by_folders : by_bytes, seed % 2 == 0, seed);
        for (size_t i = 0; i < KEY_COUNT; i++)
            assert_true(bucket->seen[i] > 0);
        free(bucket);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sorted_store_gives_each_key_once_in_a_fifth_of_the_round_trips),
        cmocka_unit_test(no_key_is_missed_in_another_order_or_without_start_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
