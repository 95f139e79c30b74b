/* The service's database, its secrets, and the addresses that it may call. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "service/config/secrets.h"
#include "service/config/url_allowlist.h"
#include "service/db/database_format.h"

static int64_t integer_of(Database *db, const char *sql) {
    Error error;
    int64_t value = -1;
    assert_true(DB_INTEGER(db, &value, &error, sql));
    return value;
}

static void test_migrations_run_once_in_order_and_wholly_or_not_at_all(void **state) {
    (void)state;
    Migration scripts[4] = {{"CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)", NULL}};
    Database *db = NULL;
    Error error;
    assert_true(db_open(":memory:", &db, &error) && database_migrate(db, scripts, &error));

    scripts[1].script = "UPDATE t SET n = n + 10";
    scripts[2].script = "UPDATE nowhere SET n = 0";
    assert_false(database_migrate(db, scripts, &error));
    assert_int_equal(integer_of(db, "SELECT n FROM t"), 1);
    assert_int_equal(integer_of(db, "SELECT max(version) FROM format"), 1);

    scripts[2].script = "UPDATE t SET n = n * 2";
    assert_true(database_migrate(db, scripts, &error) && database_migrate(db, scripts, &error));
    assert_int_equal(integer_of(db, "SELECT n FROM t"), 22);

    scripts[2].script = NULL;
    assert_false(database_migrate(db, scripts, &error));
    assert_non_null(strstr(error.message, "format version 3, and this dray knows only 2"));
    db_close(db);
}

static void test_a_secret_opens_only_unaltered_under_its_key_and_purpose(void **state) {
    (void)state;
    const SecretKey key = {{1}}, other = {{2}};
    Arena arena = {0};
    char *sealed = arena_string(&arena, secret_seal(&key, "a", "wJalr/K7MDENG", &arena));
    assert_string_equal(secret_open(&key, "a", sealed, &arena), "wJalr/K7MDENG");
    assert_string_not_equal(secret_seal(&key, "a", "wJalr/K7MDENG", &arena), sealed);
    assert_null(secret_open(&other, "a", sealed, &arena));
    assert_null(secret_open(&key, "b", sealed, &arena));
    assert_null(secret_open(&key, "a", "v1:AAAA", &arena));
    sealed[45] = sealed[45] == 'A' ? 'B' : 'A';
    assert_null(secret_open(&key, "a", sealed, &arena));
    arena_free(&arena);
}

static void test_an_allowed_url_covers_its_own_origin_and_the_paths_below_it(void **state) {
    (void)state;
    static const char *const ALLOWED = "https://hooks.example/team/, http://store.example:9000";
    static const char *const ADMITTED[] = {"https://hooks.example/team", "https://HOOKS.example:443/team/a?b=../c",
                                           "http://store.example:9000", "http://store.example:9000/any"};
    static const char *const REFUSED[] = {
        "http://hooks.example/team/a",
        "https://hooks.example/teams",
        "https://hooks.example/team/../a",
        "https://hooks.example/team/%2e%2E/a",
        "https://hooks.example/team/%252e/a",
        "https://hooks.example.other.example/team/a",
        "https://hooks.example:8443/team/a",
        "https://hooks.example@other.example/team/a",
        "https://u:p@hooks.example/team/a",
        "http://store.example:90001",
        "http://store.example",
        "store.example:9000",
        "file:///team",
        "https://hooks.example/team/a\r\nb",
    };
    Error error;
    assert_true(url_allowlist_check_list(ALLOWED, &error));
    assert_false(url_allowlist_check_list("https://a.example,b.example", &error));
    assert_false(url_allowlist_check_url(NULL, "It", ADMITTED[0], &error));
    for (size_t i = 0; i < COUNT_OF(ADMITTED); i++)
        assert_true(url_allowlist_check_url(ALLOWED, "It", ADMITTED[i], &error));
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        if (url_allowlist_check_url(ALLOWED, "It", REFUSED[i], &error))
            fail_msg("%s is allowed", REFUSED[i]);
        assert_null(strstr(error.message, "/team"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_migrations_run_once_in_order_and_wholly_or_not_at_all),
        cmocka_unit_test(test_a_secret_opens_only_unaltered_under_its_key_and_purpose),
        cmocka_unit_test(test_an_allowed_url_covers_its_own_origin_and_the_paths_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
