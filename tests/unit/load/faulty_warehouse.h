/* A DuckDB table d.t that holds a few objects, and a session on it in which any one statement can be made to fail. */
#pragma once

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/memory.h"
#include "dest/ledger/ledger.h"
#include "dest/sql/sql.h"
#include "load/commit/commit.h"
#include "load/load.h"

#define FILES 3
#define FAULT "The warehouse has failed."

typedef struct Warehouse {
    char folder[32];
    Arena arena;
    Params params;
    Progress progress;
    Cancel cancel;
    LoadRequest request;
    LoadReport report;
    TableSession session;
    Error error;

    const DestinationDriver *real;
    DestinationDriver faulty; /* the session's driver */
    int countdown;            /* to the statement that fails; 0 for none */
    bool loses_reply;         /* that statement takes effect all the same */
} Warehouse;

/* A driver's operations have no context of their own. */
static Warehouse warehouse;

static inline bool is_fault_due(void) {
    if (!warehouse.countdown)
        return false;
    warehouse.countdown--;
    return warehouse.countdown == 0;
}

static inline bool faulty_query(Destination *destination, const char *sql, const RowSink *sink, Error *error) {
    if (!is_fault_due())
        return warehouse.real->query(destination, sql, sink, error);
    if (warehouse.loses_reply)
        assert_true(warehouse.real->query(destination, sql, NULL, error));
    else if (strcmp(sql, "COMMIT") == 0 || strcmp(sql, "ROLLBACK") == 0) /* these end a transaction even so */
        assert_true(warehouse.real->query(destination, "ROLLBACK", NULL, error));
    return FAIL(error, ERROR_DESTINATION, FAULT);
}

static inline bool faulty_describe(Destination *destination, TableName name, CatalogEntry *entry, Error *error) {
    if (is_fault_due())
        return FAIL(error, ERROR_DESTINATION, FAULT);
    return warehouse.real->describe(destination, name, entry, error);
}

static inline void put_file(int number, const char *content) {
    FILE *file = fopen(arena_printf(&warehouse.arena, "%s/%d.csv", warehouse.folder, number), "we");
    assert_non_null(file);
    fputs(content, file);
    fclose(file);
}

static inline void load_folder(void) {
    if (!load_run(&warehouse.request, &warehouse.report, &warehouse.error))
        fail_msg("%s", warehouse.error.message);
}

static inline void read_table(void) {
    assert_true(session_read_table(&warehouse.session, &warehouse.error));
}

static inline void execute(const char *sql) {
    assert_true(sql_run(warehouse.session.destination, &warehouse.error, "%S", sql));
}

static inline int64_t ask(const char *sql) {
    int64_t answer;
    assert_true(sql_read_integers(warehouse.session.destination, &answer, 1, &warehouse.error, "%S", sql));
    return answer;
}

/* Changes with any row of the ledger, and with the number of rows in d.t. */
static inline int64_t checksum(void) {
    return ask("SELECT (sum(h) % 1000000007)::BIGINT FROM (SELECT hash(f) AS h FROM _dray.files f"
               " UNION ALL SELECT hash(t) FROM _dray.tables t UNION ALL SELECT hash(c) FROM _dray.commits c"
               " UNION ALL SELECT hash(r) FROM _dray.rejects r UNION ALL SELECT count(*) FROM d.t)");
}

/* Fails each statement of the operation in turn. Each time it must report that failure and change nothing. The last
 * attempt meets no fault, and must succeed. */
static inline void fail_each_statement(bool (*operation)(void)) {
    int64_t before = checksum();
    for (int statement = 1;; statement++) {
        warehouse.error = (Error){0};
        warehouse.countdown = statement;
        bool ok = operation(), has_met_fault = warehouse.countdown == 0;
        warehouse.countdown = 0;
        if (!has_met_fault) {
            if (!ok)
                fail_msg("%s", warehouse.error.message);
            assert_true(statement > 1);
            return;
        }
        if (ok || !strstr(warehouse.error.message, FAULT))
            fail_msg("The failure of statement %d was not reported. %s", statement, warehouse.error.message);
        assert_int_equal(checksum(), before);
    }
}

/* Each object has one row, and one record that is dropped. */
static inline int set_up(void **state) {
    (void)state;
    warehouse = (Warehouse){.folder = "/tmp/dray-test-XXXXXX"};
    assert_non_null(mkdtemp(warehouse.folder));
    for (int i = 0; i < FILES; i++)
        put_file(i, arena_printf(&warehouse.arena, "n\n%d\nbad\n", i));
    const char **values = warehouse.params.values;
    values[PARAM_DATA_PATH] = arena_printf(&warehouse.arena, "%s/*.csv", warehouse.folder);
    values[PARAM_TABLE_TEMPLATE] = "t";
    values[PARAM_SCHEMA] = "n:INT64";
    values[PARAM_MAX_BAD_RECORDS] = "100";
    warehouse.request = (LoadRequest){
        .params = &warehouse.params,
        .dataset = "d",
        .destination_url = arena_printf(&warehouse.arena, "duckdb:%s/db", warehouse.folder),
        .limits = DEFAULT_LIMITS,
        .progress = &warehouse.progress,
        .cancel = &warehouse.cancel,
    };
    assert_true(session_init(&warehouse.session, &warehouse.request, &warehouse.error));
    assert_true(session_open(&warehouse.session, ACCESS_LOAD, &warehouse.error));
    load_folder();
    read_table();
    warehouse.real = warehouse.session.destination->driver;
    warehouse.faulty = *warehouse.real;
    warehouse.faulty.query = faulty_query;
    warehouse.faulty.describe = faulty_describe;
    warehouse.session.destination->driver = &warehouse.faulty;
    return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline int tear_down(void **state) {
    (void)state;
    session_close(&warehouse.session);
    nftw(warehouse.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&warehouse.arena);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
