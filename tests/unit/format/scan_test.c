#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/arm/neon.h>

#include "format/text/scan.h"
#include "format/text/scan_neon.h"
#include "values.h"

#define BLOCKS 4

static void agrees_with_portable(ScanFunction *scan) {
    for (int round = 0; round < 5000; round++) {
        char bytes[(BLOCKS + 1) * SCAN_BLOCK];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)random_below(round % 2 ? 256 : 128);
        bytes[random_below(sizeof bytes)] = (char)random_bits();
        const char *data = bytes + random_below(SCAN_BLOCK);
        Needles needles = {{(unsigned char)random_bits(), (unsigned char)random_bits(), (unsigned char)random_bits()}};
        size_t count = random_below(BLOCKS + 1);
        uint64_t expected[BLOCKS] = {0}, marks[BLOCKS] = {0};
        assert_int_equal(scan(data, count, needles, marks), scan_portable(data, count, needles, expected));
        assert_memory_equal(marks, expected, sizeof marks);
    }
}

static void portable_marks_needles_and_controls(void **state) {
    (void)state;
    char block[SCAN_BLOCK];
    uint64_t marks;
    memset(block, ' ', sizeof block);
    block[0] = ',';
    block[9] = '\x1F';
    block[63] = '"';
    assert_false(scan_portable(block, 1, (Needles){{',', '"', '\\'}}, &marks));
    assert_int_equal(marks, 0x8000000000000201);
    block[5] = '\x80';
    assert_true(scan_portable(block, 1, (Needles){{',', '"', '\\'}}, &marks));
}

static void the_best_for_this_processor_agrees(void **state) {
    (void)state;
    if (scan_best() == scan_portable)
        skip();
    agrees_with_portable(scan_best());
}

static void neon_agrees(void **state) {
    (void)state;
    agrees_with_portable(scan_neon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_marks_needles_and_controls),
        cmocka_unit_test(the_best_for_this_processor_agrees),
        cmocka_unit_test(neon_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
