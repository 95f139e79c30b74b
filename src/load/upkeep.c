#include "load/upkeep.h"

#include "dest/ledger_batch.h"
#include "load/commit.h"
#include "load/comparison.h"

typedef struct Lister {
    const Run *run;
    const StatusSink *sink;
} Lister;

static bool list_object(void *context, const Standing *standing, Error *error) {
    const Lister *lister = context;
    ObjectStatus status = {.root = lister->run->selector.root, .object = &standing->object};
    if (standing_is_loaded(standing)) {
        status.state = standing->loaded.is_adopted ? "adopted" : standing->loaded.rows ? "loaded" : "empty";
        status.rows = standing->loaded.is_adopted ? NULL : &standing->loaded.rows;
    } else if (standing_is_noted(standing, standing->note.state)) {
        status.state = FILE_STATE_NAMES[standing->note.state];
        status.reason = standing->note.reason;
    } else {
        status.state = standing->object.archived ? "archived" : standing_is_rewritten(standing) ? "rewritten" : "new";
    }
    return !standing->is_listed || lister->sink->visit(lister->sink->context, &status, error);
}

static bool list_period(Run *run, size_t index, const StatusSink *sink, Error *error) {
    if (!run_enter_period(run, index, error) || !run_list(run, error) ||
        (run->request->dataset && !(run_open_destination(run, ACCESS_READ, error) && run_read_table(run, error))))
        return false;
    LedgerScope scope = run_scope(run);
    return compare_with_ledger(&run->inventory, &run->selector, run->destination, &scope,
                               &(StandingSink){list_object, &(Lister){run, sink}}, error);
}

bool upkeep_list(const LoadRequest *request, const StatusSink *sink, Error *error) {
    Run run = {.request = request};
    bool ok = run_select(&run, error) && (!request->dataset || run_name_table(&run, error));
    uint64_t selected = 0;
    for (size_t i = 0; ok && i < run.periods.count; i++) {
        ok = list_period(&run, i, sink, error);
        selected += run.inventory.counts[SELECTED];
    }
    if (ok && !selected)
        inventory_warn_of_no_match(&run.inventory, &run.selector, request->log);
    run_close(&run);
    return ok;
}

typedef struct Skipper {
    const Run *run;
    MarkBatch skipped;
    uint64_t count;
} Skipper;

static bool skip_if_failed(void *context, const Standing *standing, Error *error) {
    Skipper *skipper = context;
    const FileEntry *note = &standing->note;
    if (!note->id || note->state == FILE_SKIPPED)
        return true;
    skipper->count++;
    log_printf(skipper->run->request->log, LOG_INFO, "Skipping %s%s", skipper->run->selector.root, note->key);
    return mark_batch_add(&skipper->skipped, note->id, error);
}

/* The ledger alone says what failed, so the store is not asked. */
static bool skip(Run *run, uint64_t *count, Error *error) {
    run->inventory.objects = sorter_new(SORTER_MEMORY);
    Skipper skipper = {run, {run->destination, .mark = {MARK_STATE, .state = FILE_SKIPPED}}, 0};
    LedgerScope scope = run_scope(run);
    bool ok = compare_with_ledger(&run->inventory, &run->selector, run->destination, &scope,
                                  &(StandingSink){skip_if_failed, &skipper}, error);
    *count = skipper.count;
    if (!mark_batch_end(&skipper.skipped, ok, error))
        return false;
    if (*count)
        return true;
    error_set(error, ERROR_NOT_FOUND, "No object that matches %s%s is set aside for %s.", run->selector.root,
              run->selector.pattern, run->table.id);
    return ADVISE(error, "See what is with: dray ls SOURCE %s", run->table.id);
}

bool upkeep_skip(const LoadRequest *request, uint64_t *count, Error *error) {
    Run run = {.request = request};
    bool ok = run_select(&run, error) && run_name_table(&run, error) &&
              run_open_destination(&run, ACCESS_LOAD, error) && run_read_table(&run, error) && skip(&run, count, error);
    run_close(&run);
    return ok;
}

bool upkeep_recount(const LoadRequest *request, LoadReport *report, Error *error) {
    Run run = {.request = request};
    RunTotals totals;
    bool ok = run_open_destination(&run, ACCESS_LOAD, error) &&
              ledger_of(run.destination)->sum_run(run.destination, request->run_id, &totals, error);
    run_close(&run);
    if (ok && totals.files > report->files) {
        /* What others committed was listed as already loaded, unless they deleted it. */
        uint64_t others = totals.files - report->files;
        uint64_t unlisted = totals.deleted_sources - MIN(totals.deleted_sources, report->deleted_sources);
        report->already_loaded -= MIN(report->already_loaded, others - MIN(others, unlisted));
        report->deleted_sources += unlisted;
        report->files = totals.files;
        report->rows = totals.rows;
        report->bytes = totals.bytes;
        report->empty_files = totals.empty_files;
        report->bad_records = totals.bad_records;
    }
    return ok;
}

/* Rows that dray did not load are never its to erase. An inferred table is inferred afresh, for which it is
 * dropped, unless its grants would go with it. */
static bool plan_reset(const Run *run, ResetPlan *plan, Error *error) {
    const TableState *table = &run->table;
    if (run->address.names_partition)
        return FAIL(error, ERROR_USAGE, "dray resets whole tables. Replace one partition with WRITE_TRUNCATE.");
    if (!table->sequence)
        return FAIL(error, ERROR_NOT_FOUND, "dray has loaded nothing into %s.", table->id);
    *plan = (ResetPlan){table->id, table->has_rows ? table->loaded_rows + table->adopted_rows : 0,
                        table->has_rows ? table->deleted_sources : 0, table->has_rows ? table->adopted_rows : 0,
                        table->shape.is_declared || run->destination->driver->has_grants ? RESET_EMPTIES : RESET_DROPS};
    if (!table->shape.has_lineage)
        *plan = (ResetPlan){.table = table->id, .action = RESET_FORGETS};
    else if (table->has_foreign_rows)
        return FAIL(error, ERROR_TABLE,
                    "%s holds rows that dray did not load (their _src_file is null), and a reset would erase them.",
                    table->id);
    return true;
}

bool reset_check_sources(const ResetPlan *plan, Error *error) {
    if (plan->adopted_rows)
        return FAIL(error, ERROR_TABLE, "%s holds %s adopted row%s, whose objects may no longer be in the store.",
                    plan->table, figure_count(plan->adopted_rows).text, plural(plan->adopted_rows));
    return !plan->deleted_sources ||
           FAIL(error, ERROR_TABLE, "%s holds the only copy of %s object%s that dray deleted after loading.",
                plan->table, figure_count(plan->deleted_sources).text, plural(plan->deleted_sources));
}

static Erasure erasure_of(const ResetPlan *plan, const TableShape *shape) {
    if (plan->action == RESET_EMPTIES)
        return shape->is_declared ? ERASE_ROWS : ERASE_COLUMNS;
    return plan->action == RESET_DROPS ? ERASE_TABLE : ERASE_LEDGER;
}

bool upkeep_reset(const LoadRequest *request, bool (*confirm)(void *context, const ResetPlan *plan, Error *error),
                  void *context, Error *error) {
    Run run = {.request = request};
    ResetPlan plan;
    bool ok = run_name_table(&run, error) && run_open_destination(&run, ACCESS_LOAD, error) &&
              run_read_table(&run, error) && plan_reset(&run, &plan, error) && confirm(context, &plan, error);
    TableShape shape = run.table.shape;
    shape.bad_records = 0;
    ok = ok && commit_shape(&run, &shape, erasure_of(&plan, &shape), error) &&
         ledger_of(run.destination)->forget_failures(run.destination, &run.table, error);
    run_close(&run);
    return ok;
}
