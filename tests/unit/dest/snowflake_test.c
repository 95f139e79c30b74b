/* What the Snowflake driver decides before it calls any server. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "dest/destination.h"

#define URL "snowflake://u@acme-main/db?stage=d.s.stage&staging=s3://b/f&endpoint_url=http://127.0.0.1:1"
#define OWN_KEYS "&staging_access_key_id=id&staging_secret_access_key=hush"

static bool deny(void *context, const char *dataset, Error *error) {
    (void)context;
    assert_null(dataset);
    return FAIL(error, ERROR_DENIED, "No.");
}

/* SQL that passes the guard gets as far as asking for the right to read. */
static void assert_judged(const char *const *statements, size_t count, ErrorClass class) {
    Destination *destination;
    Error error;
    assert_true(destination_open(&(DestinationOptions){.url = URL "&token=t"}, &destination, &error));
    for (size_t i = 0; i < count; i++) {
        UserQuery query = {.sql = statements[i], .project = "default", .may_read = deny};
        assert_false(destination->driver->select(destination, &query, &(Schema){0}, NULL, &error));
        if (error.class != class)
            fail_msg("%s: %s", statements[i], error.message);
    }
    destination_close(destination);
}

static void a_query_passes(void **state) {
    (void)state;
    static const char *const SQL[] = {
        "select 1;",
        "/* DROP */ WITH a AS (SELECT '\\'; DROP', $$;@$$ FROM `default.d.t`) SELECT * FROM a // ; DROP",
        "(SELECT f.value FROM `d`.t, TABLE(FLATTEN(t.j)) f)",
    };
    assert_judged(SQL, COUNT_OF(SQL), ERROR_DENIED);
}

static void what_a_query_calls_is_left_to_the_privileges_of_its_user(void **state) {
    (void)state;
    static const char *const SQL[] = {
        "SELECT system$cancel_all_queries(1)", "SELECT `system$wait`(1)",     "SELECT IDENTIFIER('f')()",
        "SELECT * FROM TABLE(a_procedure())",  "SELECT d.own_function(1)",    "SELECT d.s.nextval",
        "SELECT $1 FROM @d.s.stage",           "SELECT $1 FROM '@d.s.stage'",
    };
    assert_judged(SQL, COUNT_OF(SQL), ERROR_DENIED);
}

static void anything_else_is_refused(void **state) {
    (void)state;
    static const char *const SQL[] = {
        "",
        "DELETE FROM d.t",
        "SELECT 1; SELECT 2",
        "SELECT 1 ->> DROP TABLE d.t",
        "WITH p AS /**/ PROCEDURE () RETURNS INT AS $$ $$ CALL p()",
    };
    assert_judged(SQL, COUNT_OF(SQL), ERROR_USAGE);
}

static void a_url_tells_what_it_reaches_and_borrows(void **state) {
    (void)state;
    Arena arena = {0};
    AddressFacts facts;
    Error error;
    assert_true(
        destination_inspect(URL "&private_key=hush&private_key_passphrase=hush" OWN_KEYS, &arena, &facts, &error));
    assert_string_equal(facts.shown, "snowflake://u@acme-main/db?stage=d.s.stage&staging=s3://b/f");
    assert_string_equal(facts.origins[0], "http://127.0.0.1:1");
    assert_null(facts.borrowed);
    assert_true(destination_inspect(URL "&private_key_file=key.p8" OWN_KEYS, &arena, &facts, &error));
    assert_string_equal(facts.borrowed, "a key file");
    assert_false(
        destination_inspect("snowflake://a.test%2F/db?token=t&stage=s.s&staging=s3://b", &arena, &facts, &error));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_passes),
        cmocka_unit_test(what_a_query_calls_is_left_to_the_privileges_of_its_user),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(a_url_tells_what_it_reaches_and_borrows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
