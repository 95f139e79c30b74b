/* The expected signatures were computed with botocore. */
#include <cmocka.h>

#include "base/clock.h"
#include "base/url.h"
#include "store/aws/sigv4.h"

#define HOST "demo.s3.eu-west-1.amazonaws.com"
#define TIMESTAMP "20260102T030405Z"
#define CREDENTIAL "AWS4-HMAC-SHA256 Credential=testkey/20260102/eu-west-1/s3/aws4_request, "
#define LISTING_AUTHORIZATION                                                                                          \
    CREDENTIAL "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "                                                  \
               "Signature=a706fc6aa31a339fd4eea79772cbe6fa80e407d7b0a2b68094d22d99a0c24e04"

static SignedRequest listing_request(void) {
    static const Header HEADERS[] = {
        {"host", HOST}, {"x-amz-content-sha256", SIGV4_EMPTY_PAYLOAD_HASH}, {"x-amz-date", TIMESTAMP}};
    return (SignedRequest){
        .method = "GET",
        .path = "/",
        .query = "continuation-token=1a%2B%2F%3D&encoding-type=url&list-type=2&prefix=in%2Fa%20b",
        .headers = HEADERS,
        .header_count = COUNT_OF(HEADERS),
        .payload_hash = SIGV4_EMPTY_PAYLOAD_HASH,
        .timestamp = TIMESTAMP,
        .region = "eu-west-1",
        .service = "s3",
        .access_key_id = "testkey",
        .secret_access_key = "testsecret",
    };
}

static void signs_an_odd_key(void **state) {
    (void)state;
    static const Header HEADERS[] = {{"host", HOST},
                                     {"if-match", "\"abc-2\""},
                                     {"range", "bytes=0-9"},
                                     {"x-amz-content-sha256", SIGV4_EMPTY_PAYLOAD_HASH},
                                     {"x-amz-date", TIMESTAMP}};
    Buffer path = {0};
    url_append_path(&path, text_of("/in//a b+c/../é=1%.csv"));
    assert_string_equal(buffer_string(&path), "/in//a%20b%2Bc/../%C3%A9%3D1%25.csv");

    SignedRequest request = listing_request();
    request.path = buffer_string(&path);
    request.query = "";
    request.headers = HEADERS;
    request.header_count = COUNT_OF(HEADERS);
    Signer signer = {0};
    assert_string_equal(signer_authorize(&signer, &request),
                        CREDENTIAL "SignedHeaders=host;if-match;range;x-amz-content-sha256;x-amz-date, "
                                   "Signature=e216b3d759597b731f0ab5e2adff374e88f617f6cfb2a65e30d085962a2f96ce");
    signer_free(&signer);
    buffer_free(&path);
}

static void signs_a_listing_whatever_key_it_derived_before(void **state) {
    (void)state;
    SignedRequest request = listing_request();
    SignedRequest earlier[] = {request, request, request, request, request};
    earlier[0].secret_access_key = "other";
    earlier[1].region = "us-east-1";
    earlier[2].service = "sts";
    earlier[3].timestamp = "20260101T235959Z";
    for (size_t i = 0; i < COUNT_OF(earlier); i++) {
        Signer signer = {0};
        signer_authorize(&signer, &earlier[i]);
        assert_string_equal(signer_authorize(&signer, &request), LISTING_AUTHORIZATION);
        signer_free(&signer);
    }
}

static void spells_the_time(void **state) {
    (void)state;
    assert_string_equal(sigv4_timestamp(time_from_civil(&(Civil){2026, 1, 2, 3, 4, 5, 999999})).text, TIMESTAMP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signs_an_odd_key),
        cmocka_unit_test(signs_a_listing_whatever_key_it_derived_before),
        cmocka_unit_test(spells_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
