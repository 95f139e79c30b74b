#include "load/commands/reset.h"

#include "dest/ledger/ledger_batch.h"
#include "load/commit/commit.h"
#include "load/plan/ledger_diff.h"
#include "load/session.h"

typedef struct Lister {
    const char *root;
    const StatusSink *sink;
} Lister;

static bool list_object(void *context, const Standing *standing, Error *error) {
    const Lister *lister = context;
    ObjectState state = standing_state(standing);
    ObjectStatus status = {.root = lister->root, .object = &standing->object, .state = state};
    if (state == OBJECT_LOADED || state == OBJECT_EMPTY)
        status.rows = &standing->loaded.rows;
    else if (state != OBJECT_ADOPTED && standing_is_noted(standing, standing->note.state))
        status.reason = standing->note.reason;
    return !standing->is_listed || lister->sink->visit(lister->sink->context, &status, error);
}

/* Without a table, the session is zeroed. */
static bool list_period(Source *source, TableSession *session, size_t index, const StatusSink *sink, Error *error) {
    if (!source_enter_period(source, index, error) || !source_list(source, error))
        return false;
    LedgerScope scope = {0};
    if (session->request) {
        if (!session_enter_period(session, source->periods.times[index], error) ||
            !session_open(session, ACCESS_READ, error) || !session_read_table(session, error))
            return false;
        scope = session_scope(session);
    }
    return ledger_diff(&source->listing, &source->selector, session->destination, &scope,
                       &(StandingSink){list_object, &(Lister){source->selector.root, sink}}, error);
}

bool list_objects(const LoadRequest *request, const StatusSink *sink, Error *error) {
    Source source = {0};
    TableSession session = {.source = &source};
    bool ok = source_select(&source, request, error) && (!request->dataset || session_init(&session, request, error));
    uint64_t selected = 0;
    for (size_t i = 0; ok && i < source.periods.count; i++) {
        ok = list_period(&source, &session, i, sink, error);
        selected += source.listing.counts[SELECTED];
    }
    if (ok && !selected)
        source_listing_warn_of_no_match(&source.listing, &source.selector, request->log);
    session_close(&session);
    source_close(&source);
    return ok;
}

typedef struct Skipper {
    const Source *source;
    MarkBatch skipped;
    uint64_t count;
} Skipper;

static bool skip_if_failed(void *context, const Standing *standing, Error *error) {
    Skipper *skipper = context;
    const FileEntry *note = &standing->note;
    if (!note->id || note->state == FILE_SKIPPED)
        return true;
    skipper->count++;
    log_printf(skipper->source->request->log, LOG_INFO, "Skipping %s%s", skipper->source->selector.root, note->key);
    return mark_batch_add(&skipper->skipped, note->id, error);
}

/* The ledger alone says what failed, so the store is not asked. */
static bool skip(Source *source, const TableSession *session, uint64_t *count, Error *error) {
    source->listing.objects = sorter_new(SORTER_MEMORY);
    Skipper skipper = {source, {session->destination, .mark = {MARK_STATE, .state = FILE_SKIPPED}}, 0};
    LedgerScope scope = session_scope(session);
    bool ok = ledger_diff(&source->listing, &source->selector, session->destination, &scope,
                          &(StandingSink){skip_if_failed, &skipper}, error);
    *count = skipper.count;
    if (!mark_batch_end(&skipper.skipped, ok, error))
        return false;
    if (*count)
        return true;
    error_set(error, ERROR_NOT_FOUND, "No object that matches %s%s is set aside for %s.", source->selector.root,
              source->selector.pattern, session->table.id);
    return ADVISE(error, "See what is with: dray ls SOURCE %s", session->table.id);
}

bool skip_failed_objects(const LoadRequest *request, uint64_t *count, Error *error) {
    Source source = {0};
    TableSession session = {.source = &source};
    bool ok = source_select(&source, request, error) && session_init(&session, request, error) &&
              session_open(&session, ACCESS_LOAD, error) && session_read_table(&session, error) &&
              skip(&source, &session, count, error);
    session_close(&session);
    source_close(&source);
    return ok;
}

bool load_recount(const LoadRequest *request, LoadReport *report, Error *error) {
    TableSession session = {.request = request};
    RunTotals totals;
    bool ok = session_open(&session, ACCESS_LOAD, error) &&
              ledger_of(session.destination)->sum_run(session.destination, request->run_id, &totals, error);
    session_close(&session);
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
static bool plan_reset(const TableSession *session, ResetPlan *plan, Error *error) {
    const TableState *table = &session->table;
    if (session->address.names_partition)
        return FAIL(error, ERROR_USAGE, "dray resets whole tables. Replace one partition with WRITE_TRUNCATE.");
    if (!table->sequence)
        return FAIL(error, ERROR_NOT_FOUND, "dray has loaded nothing into %s.", table->id);
    *plan =
        (ResetPlan){table->id, table->has_rows ? table->loaded_rows + table->adopted_rows : 0,
                    table->has_rows ? table->deleted_sources : 0, table->has_rows ? table->adopted_rows : 0,
                    table->shape.is_declared || session->destination->driver->has_grants ? RESET_EMPTIES : RESET_DROPS};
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

bool reset_table(const LoadRequest *request, bool (*confirm)(void *context, const ResetPlan *plan, Error *error),
                 void *context, Error *error) {
    TableSession session = {0};
    ResetPlan plan;
    bool ok = session_init(&session, request, error) && session_open(&session, ACCESS_LOAD, error) &&
              session_read_table(&session, error) && plan_reset(&session, &plan, error) &&
              confirm(context, &plan, error);
    TableShape shape = session.table.shape;
    shape.bad_records = 0;
    ok = ok && commit_shape(&session, &shape, erasure_of(&plan, &shape), error) &&
         ledger_of(session.destination)->forget_failures(session.destination, &session.table, error);
    session_close(&session);
    return ok;
}
