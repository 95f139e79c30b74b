#include <cmocka.h>

#include "base/memory.h"
#include "load/read/digest.h"

/* Stored digests depend on it. */
static void is_crc_64_xz(void **state) {
    (void)state;
    assert_string_equal(digest_of_crc(digest_extend(0, "123456789", 9)).text, "995dc9bbdf1939fa");
}

static void does_not_depend_on_the_ranges_or_their_order(void **state) {
    (void)state;
    unsigned char bytes[1000];
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)rand_r(&seed);
    for (size_t size = 0; size <= sizeof bytes; size++) {
        DigestBuilder builder;
        digest_builder_init(&builder, size);
        for (size_t count = size % 12; count; count--) {
            size_t start = (size_t)rand_r(&seed) % size, length = (size_t)rand_r(&seed) % 150;
            digest_add(&builder, start, bytes + start, MIN(length, size - start));
        }
        digest_add_head(&builder, digest_extend(0, bytes, size / 3), size / 3);
        Digest digest;
        for (Range gap; digest_find_missing(&builder, 100, &gap, &digest);) {
            assert_uint_in_range(gap.end - gap.start, 1, 100);
            digest_add(&builder, gap.start, bytes + gap.start, gap.end - gap.start);
        }
        assert_string_equal(digest.text, digest_of_crc(digest_extend(0, bytes, size)).text);
        digest_builder_free(&builder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_crc_64_xz),
        cmocka_unit_test(does_not_depend_on_the_ranges_or_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
