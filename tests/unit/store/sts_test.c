/* What dray takes from STS's replies. */
#include <cmocka.h>

#include "store/aws/sts.h"
#include "store/aws/sts_failure.h"

static Error explain(const char *code) {
    HttpCall call = {.outcome = HTTP_COMPLETE, .status = 400};
    buffer_printf(&call.body, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", code);
    Caller caller = {.keys = &(AwsKeys){"id", "hunter2", "hunter3", 0}, .origin = "the test"};
    Error error;
    sts_explain(&(Role){.host = "sts.test"}, &caller, &call, &error);
    buffer_free(&call.body);
    return error;
}

static void a_code_that_holds_a_secret_is_left_out(void **state) {
    (void)state;
    assert_string_equal(explain("Odd").message, "sts.test refused the request (Odd).");
    assert_string_equal(explain("Odd hunter2").message, "sts.test refused the request (HTTP 400).");
    assert_string_equal(explain("Odd hunter3").message, "sts.test refused the request (HTTP 400).");
}

static bool reads_keys(const char *id, const char *token) {
    Buffer reply = {0};
    buffer_printf(&reply,
                  "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>s"
                  "</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>2024-01-31T11:00:00Z</Expiration>"
                  "</Credentials></AssumeRoleResult></AssumeRoleResponse>",
                  id, token);
    AwsKeys keys;
    bool ok = sts_read_keys(buffer_text(&reply), &keys);
    if (ok)
        aws_keys_free(&keys);
    buffer_free(&reply);
    return ok;
}

static void keys_that_would_add_a_header_are_refused(void **state) {
    (void)state;
    assert_true(reads_keys("id", "token"));
    assert_false(reads_keys("id\nRange: bytes=0-1", "token"));
    assert_false(reads_keys("id", "token&#13;"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_code_that_holds_a_secret_is_left_out),
        cmocka_unit_test(keys_that_would_add_a_header_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
