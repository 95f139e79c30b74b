#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/pack.h"
#include "base/sorter.h"

#define COUNT 5000
#define STRIDE 1237 /* coprime with COUNT, so that every number comes once */

static size_t padding_of(uint64_t number) {
    return number % 1000 == 0 ? 200 * KIB : number % 50;
}

static Sorter *fill(size_t memory, Error *error) {
    Sorter *sorter = sorter_new(memory);
    Buffer record = {0};
    bool ok = true;
    for (uint64_t i = 0; ok && i < COUNT; i++) {
        uint64_t number = i * STRIDE % COUNT;
        buffer_clear(&record);
        pack_number(&record, number);
        memset(buffer_reserve(&record, padding_of(number)), 'x', padding_of(number));
        record.size += padding_of(number);
        ok = sorter_add(sorter, buffer_text(&record), error);
    }
    buffer_free(&record);
    return sorter;
}

static void assert_reads_in_order(Sorter *sorter) {
    Error error;
    Text record;
    assert_true(sorter_rewind(sorter, &error));
    for (uint64_t number = 0; number < COUNT; number++) {
        assert_true(sorter_next(sorter, &record, &error));
        assert_int_equal(unpack_number(&record), number);
        assert_int_equal(record.size, padding_of(number));
    }
    for (int i = 0; i < 2; i++) {
        assert_true(sorter_next(sorter, &record, &error));
        assert_null(record.data);
    }
}

static void sorts_again_and_again_within_any_memory(void **state) {
    (void)state;
    const size_t memories[] = {100, 4 * KIB, 300 * KIB, SORTER_MEMORY};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        Error error;
        Sorter *sorter = fill(memories[i], &error);
        assert_reads_in_order(sorter);
        assert_reads_in_order(sorter);
        sorter_free(sorter);
    }
}

static void names_the_folder_that_it_cannot_write_to(void **state) {
    (void)state;
    setenv("TMPDIR", "/no/such/folder", 1);
    Error error = {0};
    sorter_free(fill(KIB, &error));
    unsetenv("TMPDIR");
    assert_non_null(strstr(error.message, "/no/such/folder"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_again_and_again_within_any_memory),
                                       cmocka_unit_test(names_the_folder_that_it_cannot_write_to)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
