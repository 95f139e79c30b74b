#include "load/undo.h"

#include "data/json_tree.h"
#include "dest/ledger_commit.h"
#include "dest/sql.h"
#include "load/commit.h"
#include "load/presence.h"
#include "load/template.h"

#define LOADED_ENTRIES                                                                                                 \
    "SELECT file_id, table_id, name_template, run_id, bucket, key, row_count, merged_rows, overrides_rows,"            \
    " is_adopted, source_state, etag, size, load_id FROM _dray.files WHERE state = 'loaded'"

/* What is known of the entries to undo. Each is a count, and they are read as an array. */
typedef enum Fact { FILES, ROWS, DELETED_SOURCES, ADOPTED, OVERRIDING, ENDED, MERGED_AWAY, WILL_LOAD, FACT_COUNT } Fact;

typedef struct Undo {
    Run run;
    const UndoOptions *options;
    Buffer tables; /* a condition for the entries of the table that was named */
    Buffer scope;  /* the same, and of the partition if one was */
    Buffer run_id;
    Buffer chosen; /* a query for the entries */
    int64_t facts[FACT_COUNT];
    bool knows_store; /* WILL_LOAD counts only what is still there */
    Buffer run_time;  /* of the latest of their loads */
} Undo;

static const char *subject_of(Undo *undo) {
    return undo->options->uri ? undo->options->uri : "The run";
}

#define HAS_URI "CASE WHEN bucket = '' THEN key ELSE 's3://' || bucket || '/' || key END = %L"

/* A $ suffix counts only where it is not a runtime parameter's. */
static void build_scope(Undo *undo) {
    const Run *run = &undo->run;
    const TableAddress *address = &run->address;
    LedgerScope scope = run_scope(run);
    ledger_append_tables(&scope, &undo->tables);
    buffer_append_text(&undo->scope, buffer_text(&undo->tables));
    if (address->names_partition &&
        !template_has_parameters(text_of(run->request->params->values[PARAM_TABLE_TEMPLATE])))
        sql_append(&undo->scope, " AND partition_time = %Z", address->partition_time);
}

static bool choose_entries(Undo *undo, Error *error) {
    const UndoOptions *options = undo->options;
    const char *scope = buffer_string(&undo->scope);
    buffer_clear(&undo->chosen);
    buffer_clear(&undo->run_id);
    bool ok = true;
    if (options->run_id && strcmp(options->run_id, LAST_RUN) == 0)
        ok = sql_read_strings(
            undo->run.destination, &undo->run_id, error,
            "SELECT run_id FROM _dray.files WHERE %S GROUP BY run_id"
            " HAVING count(CASE WHEN state = 'loaded' THEN 1 END) > 0 ORDER BY min(file_id) DESC LIMIT 1",
            scope);
    else if (options->run_id)
        buffer_append_string(&undo->run_id, options->run_id);
    sql_append(&undo->chosen,
               options->uri ? LOADED_ENTRIES " AND %S AND " HAS_URI : LOADED_ENTRIES " AND %S AND run_id = %L", scope,
               options->uri ? options->uri : buffer_string(&undo->run_id));
    return ok;
}

/* The commit must be made on a table that has the rows, for its sequence number to guard them. */
static bool turn_to_their_table(Undo *undo, Error *error) {
    Run *run = &undo->run;
    Buffer id = {0};
    bool ok = sql_read_strings(run->destination, &id, error,
                               "SELECT table_id FROM (%S) AS chosen WHERE NOT is_adopted ORDER BY file_id DESC LIMIT 1",
                               buffer_string(&undo->chosen));
    if (ok && id.size && strcmp(id.data, run->table.id) != 0) {
        table_address_turn(&run->address, id.data);
        ok = run_read_table(run, error);
    }
    buffer_free(&id);
    return ok;
}

#define SAME_OBJECT                                                                                                    \
    "o.bucket = n.bucket AND o.key = n.key AND (o.table_id = n.table_id OR o.name_template = n.name_template)"

static bool count_ended(Undo *undo, Error *error) {
    Destination *destination = undo->run.destination;
    const char *run_id = buffer_string(&undo->run_id);
    /* One id may serve for runs into many tables and partitions. A truncation erases only in its own. */
    if (undo->options->run_id)
        return sql_read_integers(destination, &undo->facts[ENDED], 1, error,
                                 "SELECT count(*) FROM _dray.files WHERE ended_by = %L AND run_id <> %L"
                                 " AND (row_count > merged_rows OR is_adopted)"
                                 " AND ((state = 'retired' AND %S) OR (state IN ('replaced', 'removed') AND %S))",
                                 run_id, run_id, buffer_string(&undo->scope), buffer_string(&undo->tables));
    return sql_read_integers(destination, &undo->facts[ENDED], 1, error,
                             "SELECT count(*) FROM _dray.files o JOIN (%S) n ON " SAME_OBJECT
                             " WHERE o.ended_by = n.run_id AND o.state = 'replaced' AND o.row_count > 0",
                             buffer_string(&undo->chosen));
}

static bool read_facts(Undo *undo, Error *error) {
    Destination *destination = undo->run.destination;
    const char *chosen = buffer_string(&undo->chosen);
    return sql_read_integers(
               destination, undo->facts, OVERRIDING + 1, error,
               "SELECT count(*), sum(row_count - merged_rows), count(source_state),"
               " count(CASE WHEN is_adopted THEN 1 END),"
               " count(CASE WHEN overrides_rows AND row_count > merged_rows THEN 1 END) FROM (%S) AS chosen",
               chosen) &&
           count_ended(undo, error) &&
           sql_read_integers(
               destination, &undo->facts[MERGED_AWAY], 1, error,
               "SELECT count(*) FROM _dray.files WHERE state = 'loaded' AND (merged_rows > 0 OR is_adopted)"
               " AND table_id IN (SELECT table_id FROM (%S) AS chosen)"
               " AND file_id NOT IN (SELECT file_id FROM (%S) AS chosen)",
               chosen, chosen) &&
           sql_read_integers(destination, &undo->facts[WILL_LOAD], 1, error,
                             "SELECT count(*) FROM (%S) n LEFT JOIN (" LOADED_ENTRIES ") o"
                             " ON " SAME_OBJECT " AND o.file_id > n.file_id"
                             " WHERE o.file_id IS NULL AND n.source_state IS NULL",
                             chosen);
}

/* Without an answer the undo can still be forced, since the store may be the very trouble. */
static bool ask_store(Undo *undo, Error *error) {
    uint64_t present;
    if ((undo->knows_store =
             count_present(&undo->run, &(PresenceQuery){.entries = buffer_string(&undo->chosen)}, &present, error)))
        undo->facts[WILL_LOAD] = MIN(undo->facts[WILL_LOAD], (int64_t)present);
    else if (error->class != ERROR_CANCELLED)
        log_printf(undo->run.request->log, LOG_WARNING, "Cannot tell whether the objects are still in the store. %s",
                   error->message);
    buffer_clear(&undo->run_time);
    return (undo->knows_store || error->class != ERROR_CANCELLED) &&
           sql_read_strings(
               undo->run.destination, &undo->run_time, error,
               "SELECT max(run_time) FROM _dray.commits WHERE load_id IN (SELECT load_id FROM (%S) AS chosen)",
               buffer_string(&undo->chosen));
}

static bool check_restorable(Undo *undo, Error *error) {
    const int64_t *facts = undo->facts;
    const char *subject = subject_of(undo), *remedy = "To remove its rows all the same, force it.";
    if (facts[DELETED_SOURCES]) {
        error_set(error, ERROR_PRECONDITION, "%s has the only copy of %jd object%s that dray deleted after loading.",
                  undo->run.table.id, (intmax_t)facts[DELETED_SOURCES], plural((uint64_t)facts[DELETED_SOURCES]));
    } else if (facts[ADOPTED]) {
        error_set(error, ERROR_PRECONDITION, "Adopted rows cannot be told apart, so they would stay and load again.");
        remedy = "If the rows are not in the table after all, force it.";
    } else if (facts[ENDED]) {
        error_set(error, ERROR_PRECONDITION,
                  "%s erased or replaced the rows of %jd earlier object%s, which cannot be restored.", subject,
                  (intmax_t)facts[ENDED], plural((uint64_t)facts[ENDED]));
    } else if (facts[OVERRIDING] && (facts[MERGED_AWAY] || undo->run.table.adopted_rows)) {
        error_set(error, ERROR_PRECONDITION, "%s was merged over earlier rows, which cannot be restored.", subject);
    } else if (!undo->options->skips && facts[WILL_LOAD] < facts[FILES]) {
        error_set(error, ERROR_PRECONDITION, "%s has the only copy of %jd version%s that the store no longer holds.",
                  undo->run.table.id, (intmax_t)(facts[FILES] - facts[WILL_LOAD]),
                  plural((uint64_t)(facts[FILES] - facts[WILL_LOAD])));
    } else if (!undo->options->skips && !undo->knows_store) {
        error_set(error, ERROR_PRECONDITION,
                  "%s may have the only copy of these rows: the store did not say what it holds.", undo->run.table.id);
    } else {
        return true;
    }
    return ADVISE(error, "%s", remedy) || BLAME(error, "force");
}

static bool check_possible(Undo *undo, Error *error) {
    const TableState *table = &undo->run.table;
    if (!undo->facts[FILES] || table->was_dropped) {
        error_set(error, ERROR_NOT_FOUND, "%s has nothing in %s.", subject_of(undo), table->id);
        return ADVISE(error, "It was never loaded there, or has been replaced or undone.");
    }
    if (!table->shape.has_lineage && undo->facts[ROWS])
        return FAIL(error, ERROR_PRECONDITION, "%s has no lineage, so dray cannot tell which rows came from where.",
                    table->id);
    return (undo->options->skips || ask_store(undo, error)) &&
           (undo->options->is_forced || check_restorable(undo, error));
}

/* An object without rows may have been dismissed, which is then what is undone. */
static bool take_back_skip(Undo *undo, Error *error) {
    const UndoOptions *options = undo->options;
    Destination *destination = undo->run.destination;
    const char *scope = buffer_string(&undo->scope);
    return !options->uri || options->skips || undo->facts[FILES] ||
           (sql_read_integers(destination, &undo->facts[WILL_LOAD], 1, error,
                              "SELECT 1 FROM _dray.files WHERE state = 'skipped' AND %S AND " HAS_URI, scope,
                              options->uri) &&
            (!undo->facts[WILL_LOAD] || options->is_dry ||
             sql_run(destination, error,
                     "UPDATE _dray.files SET state = 'retired' WHERE state = 'skipped' AND %S AND " HAS_URI, scope,
                     options->uri)));
}

static bool attempt(void *context, Error *error) {
    Undo *undo = context;
    Run *run = &undo->run;
    bool has_ledger;
    if (!run_read_table(run, error) || !ledger_exists(run->destination, &has_ledger, error))
        return false;
    if (!undo->scope.size)
        build_scope(undo);
    if (has_ledger && !(choose_entries(undo, error) && turn_to_their_table(undo, error) && read_facts(undo, error) &&
                        take_back_skip(undo, error)))
        return false;
    if (!undo->facts[FILES] && undo->facts[WILL_LOAD])
        return true;
    Removal removal = {buffer_string(&undo->chosen), undo->options->skips ? FILE_SKIPPED : FILE_UNDONE};
    return check_possible(undo, error) &&
           (undo->options->is_dry ||
            commit_amendment(run, &run->table.shape, (Amendment){ledger_remove, &removal}, error));
}

static void describe_future(Undo *undo, uint64_t will_load, Buffer *words) {
    if (!will_load)
        buffer_printf(words, "Nothing will load again%s.",
                      undo->options->skips ? " unless it is rewritten" : ": those versions have left the store");
    else
        buffer_printf(words, "The next run loads %s object%s again%s.", figure_count(will_load).text, plural(will_load),
                      undo->knows_store ? "" : ", if still in the store");
    if (will_load && undo->run_time.size)
        buffer_printf(words, " Under a dated path, that takes a run with the run time %s.", undo->run_time.data);
}

static json_t *describe(Undo *undo) {
    const UndoOptions *options = undo->options;
    uint64_t files = (uint64_t)undo->facts[FILES], rows = (uint64_t)undo->facts[ROWS];
    uint64_t will_load = options->skips ? 0 : (uint64_t)undo->facts[WILL_LOAD];
    Buffer words = {0};
    buffer_printf(&words, "%s %s row%s of %s file%s from %s. ", options->is_dry ? "This would remove" : "Removed",
                  figure_count(rows).text, plural(rows), figure_count(files).text, plural(files), undo->run.table.id);
    describe_future(undo, will_load, &words);
    json_t *report = json_pack("{so so? sI sI sI so}", "table", tree_string(undo->run.table.id), "run_id",
                               options->run_id ? tree_string(buffer_string(&undo->run_id)) : NULL, "files",
                               (json_int_t)files, "rows", (json_int_t)rows, "will_load_again", (json_int_t)will_load,
                               "message", tree_string(buffer_string(&words)));
    buffer_free(&words);
    return report;
}

bool undo_run(const LoadRequest *request, const UndoOptions *options, json_t **report, Error *error) {
    Undo undo = {{.request = request}, .options = options};
    bool ok = run_name_table(&undo.run, error) &&
              run_open_destination(&undo.run, options->is_dry ? ACCESS_READ : ACCESS_LOAD, error) &&
              run_outlast_conflicts(&undo.run, attempt, &undo, error);
    *report = ok ? describe(&undo) : NULL;
    buffer_free(&undo.tables);
    buffer_free(&undo.scope);
    buffer_free(&undo.run_time);
    buffer_free(&undo.chosen);
    buffer_free(&undo.run_id);
    run_close(&undo.run);
    return ok;
}
