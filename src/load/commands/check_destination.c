#include "load/commands/check_destination.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/uuid.h"
#include "dest/catalog.h"
#include "load/commands/open_table.h"
#include "load/load.h"

/* One load, of at most two files, and all that the table must then hold: values with | between, and ~ for null. */
typedef struct Step {
    const char *title, *table;
    const char *files[2]; /* NULL leaves one as it is */
    const char *params;
    const char *rows;
    uint64_t set_aside;
} Step;

#define LEAST                                                                                                          \
    "false|-9223372036854775808|-2.2250738585072014e-308|-99999999999999999999999999999.999999999|"                    \
    "-0.00000000000000000000000000000000000001|\\N|AP8KDVw=|0001-01-01|00:00:00|0001-01-01 00:00:00|0001-01-01 "       \
    "00:00:00+00\n"
#define MOST                                                                                                           \
    "true|9223372036854775807|1.7976931348623157e+308|0.000000001|99999999999999999999999999999999999999.5|"           \
    " 'é漢😀\\ |AA==|9999-12-31|23:59:59.999999|9999-12-31 23:59:59.999999|9999-12-31 23:59:59.999999+00\n"
#define NULLS "~|~|~|~|~||~|~|~|~|~\n"

static const Step STEPS[] = {
    {"Every type keeps its extremes",
     "types",
     {LEAST MOST NULLS, ""},
     "{\"field_delimiter\": \"|\", \"null_marker\": \"~\", \"skip_leading_rows\": 0, \"schema\": "
     "\"a:BOOL,b:INT64,c:FLOAT64,"
     "d:NUMERIC,e:BIGNUMERIC,f:STRING,g:BYTES,h:DATE,i:TIME,j:DATETIME,k:TIMESTAMP\"}",
     LEAST MOST NULLS,
     0},
    {"A table is made, with odd names", "t", {"select,Größe\n1,a\n", ""}, "{}", "1|a\n", 0},
    {"A second run loads only what is new, and the table grows",
     "t",
     {NULL, "select,more\n2.5,true\n"},
     "{}",
     "1|a|~\n2.5|~|true\n",
     0},
    {"A rewritten file replaces its rows, and a bad record is dropped",
     "t",
     {"select\n3\nx\n", NULL},
     "{\"write_disposition\": \"REPLACE_FILE\", \"max_bad_records\": 1}",
     "2.5|~|true\n3|~|~\n",
     0},
    {"A bad file keeps a truncation from erasing anything",
     "t",
     {"select\n6\n", "select\nx\n"},
     "{\"write_disposition\": \"WRITE_TRUNCATE\"}",
     "2.5|~|true\n3|~|~\n",
     1},
    {"A truncation replaces every row",
     "t",
     {"select\n4\n", "select\n5\n"},
     "{\"write_disposition\": \"WRITE_TRUNCATE\"}",
     "4|~|~\n5|~|~\n",
     0},
};

typedef struct Proof {
    const ProofRequest *request;
    const char *dataset, *folder, *paths[2];
    Destination *destination;
    Arena arena;
} Proof;

static bool write_file(const char *path, const char *text, Error *error) {
    FILE *file = fopen(path, "we");
    bool ok = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && ok) || FAIL_ERRNO(error, "Cannot write %s", path);
}

static bool load(Proof *proof, const Step *step, Error *error) {
    for (size_t i = 0; i < COUNT_OF(step->files); i++)
        if (step->files[i] && !write_file(proof->paths[i], step->files[i], error))
            return false;
    Params params = {0};
    LoadRequest request = {&params,
                           proof->dataset,
                           proof->request->destination_url,
                           .run_time = clock_now(),
                           .limits = USUAL_LIMITS,
                           .cancel = proof->request->cancel,
                           .progress = &(Progress){0}};
    LoadReport report;
    bool ok = params_set_from_json(&params, step->params, error) &&
              params_set(&params, PARAM_TABLE_TEMPLATE, step->table, error) &&
              params_set(&params, PARAM_DATA_PATH, arena_printf(&proof->arena, "%s/*", proof->folder), error) &&
              load_run(&request, &report, error) &&
              (load_report_failures(&report) == step->set_aside ||
               FAIL(error, ERROR_DESTINATION, "%ju files failed to load, and not %ju.",
                    (uintmax_t)load_report_failures(&report), (uintmax_t)step->set_aside));
    params_free(&params);
    return ok;
}

static Flow append_row(void *rows, const Text *values, size_t count, Error *error) {
    (void)error;
    for (size_t i = 0; i < count; i++)
        buffer_printf(rows, "%s%c", values[i].data ? values[i].data : "~", i + 1 < count ? '|' : '\n');
    return FLOW_CONTINUE;
}

/* The caller frees what it holds, but for the destination, either way. */
static bool find_table(const Proof *proof, const char *name, OpenTable *table, Error *error) {
    *table = (OpenTable){.destination = proof->destination};
    return table_address_init(&table->address, proof->dataset, name, clock_now(), error) && table_find(table, error);
}

static void leave_table(OpenTable *table) {
    table->destination = NULL;
    table_close(table);
}

static bool check_rows(const Proof *proof, const Step *step, Error *error) {
    OpenTable table;
    Buffer rows = {0};
    bool ok =
        find_table(proof, step->table, &table, error) &&
        catalog_read_rows(proof->destination, &table.state, &(RowRange){&table.state.shape.schema, NULL, 0, INT32_MAX},
                          &(RowSink){.row = append_row, .context = &rows}, error) &&
        (strcmp(buffer_string(&rows), step->rows) == 0 ||
         FAIL(error, ERROR_DESTINATION, "The table should hold\n%sand it holds\n%s", step->rows, buffer_string(&rows)));
    leave_table(&table);
    buffer_free(&rows);
    return ok;
}

/* Plans an erasure as of before the table's last commit. */
static bool check_guard(const Proof *proof, Error *error) {
    const Step *last = &STEPS[COUNT_OF(STEPS) - 1];
    OpenTable table;
    bool ok = find_table(proof, last->table, &table, error);
    table.state.sequence--;
    ok = ok && (table_commit(&table, &table.state.shape, ERASE_ROWS, clock_now(), error)
                    ? FAIL(error, ERROR_DESTINATION, "It was committed.")
                    : error->class == ERROR_CONFLICT);
    leave_table(&table);
    return ok && check_rows(proof, last, error);
}

static bool conclude(const Proof *proof, const char *title, bool ok, Error *error) {
    if (ok)
        proof->request->report(proof->request->context, title);
    return ok || LOCATE(error, "Failed: %s. ", title);
}

static bool take_steps(Proof *proof, Error *error) {
    bool ok = true;
    for (const Step *step = STEPS; ok && step < STEPS + COUNT_OF(STEPS); step++)
        ok = conclude(proof, step->title, load(proof, step, error) && check_rows(proof, step, error), error);
    return ok && conclude(proof, "A commit that another has overtaken is refused", check_guard(proof, error), error);
}

/* On a connection of its own, since the other may have been stopped. */
static bool clean_up(const Proof *proof, Error *error) {
    Destination *destination = NULL;
    bool exists;
    bool ok = destination_open(&(DestinationOptions){proof->request->destination_url, ACCESS_LOAD, NULL, NULL, NULL},
                               &destination, error) &&
              catalog_has_dataset(destination, proof->dataset, &exists, error) &&
              (!exists || catalog_drop_dataset(destination, proof->dataset, true, error));
    destination_close(destination);
    return ok || LOCATE(error, "Cannot remove the dataset %s. ", proof->dataset);
}

static bool prove_in_folder(Proof *proof, Error *error) {
    const ProofRequest *request = proof->request;
    DestinationOptions options = {request->destination_url, ACCESS_LOAD, request->cancel, request->log, NULL};
    if (!conclude(proof, "dray signs in, and has its ledger", destination_open(&options, &proof->destination, error),
                  error))
        return false;
    bool ok = take_steps(proof, error);
    destination_close(proof->destination);
    Error later;
    if (!ok && !clean_up(proof, &later))
        log_printf(request->log, LOG_WARNING, "%s", later.message);
    return ok && conclude(proof, "The dataset is removed", clean_up(proof, error), error);
}

bool proof_run(const ProofRequest *request, Error *error) {
    Proof proof = {.request = request};
    proof.dataset = arena_printf(&proof.arena, "dray_check_%.8s", uuid_new().text);
    proof.folder = mkdtemp(arena_printf(&proof.arena, "%s/dray-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp"));
    bool ok = proof.folder || FAIL_ERRNO(error, "Cannot make a temporary folder");
    if (ok) {
        for (size_t i = 0; i < COUNT_OF(proof.paths); i++)
            proof.paths[i] = arena_printf(&proof.arena, "%s/%zu.csv", proof.folder, i);
        ok = prove_in_folder(&proof, error);
        for (size_t i = 0; i < COUNT_OF(proof.paths); i++)
            unlink(proof.paths[i]);
        rmdir(proof.folder);
    }
    arena_free(&proof.arena);
    return ok;
}
