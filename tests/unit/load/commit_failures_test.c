/* A commit happens whole or not at all, whichever of its statements fails, and its outcome is never guessed. */
#include "faulty_warehouse.h"

static bool erase(Erasure erasure) {
    return commit_shape(&warehouse.session, &warehouse.session.table.shape, erasure, &warehouse.error);
}

static bool erase_rows(void) {
    return erase(ERASE_ROWS);
}

static void a_truncation_is_atomic(void **state) {
    (void)state;
    fail_each_statement(erase_rows);
    assert_int_equal(ask("SELECT count(*) FROM d.t"), 0);
    assert_int_equal(ask("SELECT count(*) FROM _dray.files WHERE state = 'retired'"), FILES);
    assert_int_equal(ask("SELECT count(*) FROM _dray.rejects"), 0);
}

static bool erase_partition(void) {
    return erase(ERASE_PARTITION);
}

static void a_partition_s_truncation_is_atomic(void **state) {
    (void)state;
    warehouse.session.time = ask("SELECT epoch_us(max(partition_time)) FROM _dray.files");
    fail_each_statement(erase_partition);
    assert_int_equal(ask("SELECT count(*) FROM d.t"), 0);
    assert_int_equal(ask("SELECT count(*) FROM _dray.files WHERE state = 'retired'"), FILES);
}

static bool erase_nothing(void) {
    return erase(ERASE_NOTHING);
}

static void entries_of_a_dropped_table_change_only_with_a_commit(void **state) {
    (void)state;
    execute("DROP TABLE d.t; CREATE TABLE d.t (n BIGINT)");
    read_table();
    fail_each_statement(erase_nothing);
    assert_int_equal(ask("SELECT count(*) FROM _dray.files WHERE state = 'dropped'"), FILES);
}

static bool drop_table(void) {
    return erase(ERASE_TABLE);
}

static void a_drop_is_atomic(void **state) {
    (void)state;
    fail_each_statement(drop_table);
    read_table();
    assert_false(warehouse.session.table.exists);
    assert_int_equal(ask("SELECT count(*) FROM _dray.files WHERE state = 'loaded'"), 0);
}

static bool remove_first_file(void) {
    static const int64_t ID = 1;
    Change change = {
        .kind = CHANGE_REMOVE, .files = {.kind = FILES_WITH_IDS, .ids = &ID, .id_count = 1}, .state = FILE_REMOVED};
    return commit_change(&warehouse.session, &change, &warehouse.error);
}

static void a_removal_is_atomic(void **state) {
    (void)state;
    fail_each_statement(remove_first_file);
    assert_int_equal(ask("SELECT count(*) FROM d.t"), FILES - 1);
    assert_int_equal(ask("SELECT count(*) FROM _dray.rejects"), FILES - 1);
    assert_int_equal(ask("SELECT file_id FROM _dray.files WHERE state = 'removed'"), 1);
}

static bool adopt(void) {
    return commit_change(&warehouse.session, &(Change){.kind = CHANGE_ADOPT}, &warehouse.error);
}

static void an_adoption_is_atomic(void **state) {
    (void)state;
    execute("INSERT INTO d.t (n) VALUES (7), (8)");
    read_table();
    fail_each_statement(adopt);
    assert_int_equal(ask("SELECT adopted_rows FROM _dray.tables"), 2);
}

/* The connection is lost with the commit's reply, so the next statement fails too. */
static CommitOutcome lose_the_connection(Destination *destination, const Commit *commit, Error *error) {
    assert_int_equal(warehouse.real->publish(destination, commit, error), COMMIT_DONE);
    warehouse.countdown = 1;
    error_set(error, ERROR_NETWORK, "Cut.");
    error->retry = true;
    return COMMIT_UNKNOWN;
}

static void an_outcome_that_cannot_be_looked_up_is_left_to_the_next_run(void **state) {
    (void)state;
    warehouse.faulty.publish = lose_the_connection;
    assert_false(erase_rows());
    assert_string_equal(warehouse.error.message, "It is not known whether the last commit happened. Cut.");
    assert_non_null(strstr(warehouse.error.remedy, "Run again"));
    assert_false(warehouse.error.retry);
    assert_false(session_await_turn(&warehouse.session, &warehouse.error));
    load_folder();
    assert_int_equal(ask("SELECT count(*) FROM d.t"), FILES);
}

static void a_cancelled_run_begins_no_commit(void **state) {
    (void)state;
    int64_t before = checksum();
    cancel_request(&warehouse.cancel);
    assert_false(erase_rows());
    assert_int_equal(warehouse.error.class, ERROR_CANCELLED);
    atomic_store(&warehouse.cancel.requested, false);
    assert_int_equal(checksum(), before);
}

static void a_run_notices_a_commit_that_followed_its_own(void **state) {
    (void)state;
    assert_true(erase(ERASE_NOTHING));
    assert_true(commit_catch_up(&warehouse.session, &warehouse.error));
    assert_true(erase(ERASE_NOTHING));
    put_file(FILES, "n\n9\n");
    load_folder();
    assert_false(commit_catch_up(&warehouse.session, &warehouse.error));
    assert_int_equal(warehouse.error.class, ERROR_CONFLICT);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_truncation_is_atomic),
                                       TEST(a_partition_s_truncation_is_atomic),
                                       TEST(entries_of_a_dropped_table_change_only_with_a_commit),
                                       TEST(a_drop_is_atomic),
                                       TEST(a_removal_is_atomic),
                                       TEST(an_adoption_is_atomic),
                                       TEST(an_outcome_that_cannot_be_looked_up_is_left_to_the_next_run),
                                       TEST(a_cancelled_run_begins_no_commit),
                                       TEST(a_run_notices_a_commit_that_followed_its_own)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
