#include <cmocka.h>

#include "base/clock.h"
#include "store/s3/page.h"

#define PAGE(inside) "<?xml version=\"1.0\"?><ListBucketResult xmlns=\"urn:s3\">" inside "</ListBucketResult>"
#define LAST "<IsTruncated>false</IsTruncated>"
#define KEY "<Key>a+b%2Bc%</Key>"
#define TIME "<LastModified>2024-01-31T10:00:00.250Z</LastModified>"
#define ETAG "<ETag>&quot;abc-2&quot;</ETag>"
#define SIZE "<Size>5000000000</Size>"
#define ENTRY(more) "<Contents>" KEY TIME ETAG SIZE more "</Contents>"
#define CLASS(name) "<StorageClass>" name "</StorageClass>"
#define RESTORING(flag) "<RestoreStatus><IsRestoreInProgress>" flag "</IsRestoreInProgress></RestoreStatus>"
#define MORE "<IsTruncated>true</IsTruncated><NextContinuationToken>1+%41</NextContinuationToken>"

static const char FULL_PAGE[] = PAGE(MORE ENTRY("") "<EncodingType>url</EncodingType>");

static void reads_entries_and_decodes_only_keys(void **state) {
    (void)state;
    Page page = {0};
    assert_true(page_parse(&page, text_of(FULL_PAGE), true));
    assert_int_equal(page.count, 1);
    const Object *object = &page.entries[0].object;
    assert_string_equal(object->key, "a b+c%");
    assert_string_equal(object->etag, "abc-2");
    assert_int_equal(object->size, 5000000000);
    assert_int_equal(object->modified, time_from_civil(&(Civil){2024, 1, 31, 10, 0, 0, 250000}));
    assert_string_equal(page.next_token, "1+%41");
    page_free(&page);
}

static void leaves_keys_alone_unless_the_server_encoded_them(void **state) {
    (void)state;
    Page page = {0};
    assert_true(page_parse(&page, text_of(PAGE(LAST ENTRY(""))), true));
    assert_string_equal(page.entries[0].object.key, "a+b%2Bc%");
    assert_null(page.next_token);
    page_free(&page);
}

static void refuses_a_page_cut_anywhere(void **state) {
    (void)state;
    Page page = {0};
    for (size_t size = 0; size < strlen(FULL_PAGE); size++) {
        assert_false(page_parse(&page, (Text){FULL_PAGE, size}, true));
        assert_int_equal(page.count, 0);
    }
}

static void refuses_a_page_that_lacks_something(void **state) {
    (void)state;
    static const char *const PAGES[] = {
        "<Error>" LAST "</Error>",
        PAGE(ENTRY("")),
        PAGE("<IsTruncated>true</IsTruncated><NextContinuationToken/>"),
        PAGE(LAST "<Contents>" TIME ETAG SIZE "</Contents>"),
        PAGE(LAST "<Contents>" KEY ETAG SIZE "</Contents>"),
        PAGE(LAST "<Contents>" KEY TIME SIZE "</Contents>"),
        PAGE(LAST "<Contents>" KEY TIME ETAG "</Contents>"),
        PAGE(LAST ENTRY("<Size>-1</Size>")),
        PAGE(LAST ENTRY("<Size>99999999999999999999</Size>")),
        PAGE(LAST ENTRY("<ETag>a&#10;b</ETag>")),
        PAGE(LAST ENTRY("<LastModified>2024-02-31T10:00:00Z</LastModified>")),
    };
    Page page = {0};
    for (size_t i = 0; i < COUNT_OF(PAGES); i++)
        assert_false(page_parse(&page, text_of(PAGES[i]), true));
}

static void calls_an_object_archived_only_when_certain(void **state) {
    (void)state;
    static const struct {
        const char *xml;
        bool on_aws, elsewhere;
    } CASES[] = {
        {PAGE(LAST ENTRY(CLASS("GLACIER"))), true, false},
        {PAGE(LAST ENTRY(CLASS("DEEP_ARCHIVE"))), true, false},
        {PAGE(LAST ENTRY(CLASS("GLACIER") RESTORING("true"))), true, true},
        {PAGE(LAST ENTRY(CLASS("GLACIER") RESTORING("false"))), false, false},
        {PAGE(LAST ENTRY(CLASS("GLACIER_IR"))), false, false},
        {PAGE(LAST ENTRY(CLASS("INTELLIGENT_TIERING"))), false, false},
    };
    Page page = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_true(page_parse(&page, text_of(CASES[i].xml), true));
        assert_int_equal(page.entries[0].object.archived, CASES[i].on_aws);
        assert_true(page_parse(&page, text_of(CASES[i].xml), false));
        assert_int_equal(page.entries[0].object.archived, CASES[i].elsewhere);
    }
    page_free(&page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_entries_and_decodes_only_keys),
        cmocka_unit_test(leaves_keys_alone_unless_the_server_encoded_them),
        cmocka_unit_test(refuses_a_page_cut_anywhere),
        cmocka_unit_test(refuses_a_page_that_lacks_something),
        cmocka_unit_test(calls_an_object_archived_only_when_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
