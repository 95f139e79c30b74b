#include "load/cleanup/reload.h"

#include "base/memory.h"
#include "dest/ledger/ledger_batch.h"
#include "load/cleanup/repair.h"
#include "load/params/origin.h"
#include "load/plan/ledger_diff.h"

typedef struct Due {
    ReloadReason reason;
    Sorter *repairs, *ids;
    uint64_t count;
    char *bucket; /* of the first */
    Repaired repaired;
} Due;

static bool keep_due(void *context, const Miscount *origin, const FileEntry *entry, Error *error) {
    Due *due = context;
    Object object = entry_object(entry);
    if (!due->bucket)
        due->bucket = string_copy(entry->bucket);
    if (strcmp(due->bucket, entry->bucket) != 0)
        return true;
    due->count++;
    return repairs_add(due->repairs, origin, &object, error) &&
           sorter_add(due->ids, (Text){(const char *)&entry->id, sizeof entry->id}, error);
}

static bool read_due(Due *due, const LoadRun *run, const LedgerScope *scope, Error *error) {
    due->repairs = sorter_new(SORTER_MEMORY);
    due->ids = sorter_new(SORTER_MEMORY);
    return ledger_of(run->session.destination)
        ->scan_due(run->session.destination, scope, due->reason, &(DueSink){keep_due, due}, error);
}

static void free_due(Due *due) {
    sorter_free(due->repairs);
    sorter_free(due->ids);
    free(due->bucket);
}

/* Those that were loaded again have new entries, so this only bears on the others. */
static bool give_up(const LoadRun *run, const Due *due, Error *error) {
    MarkBatch marker = {run->session.destination, .mark = {MARK_LOST, .reload = due->reason}};
    Text record = {0};
    bool ok = sorter_rewind(due->ids, error);
    while (ok && (ok = sorter_next(due->ids, &record, error)) && record.data) {
        int64_t id;
        memcpy(&id, record.data, sizeof id);
        ok = mark_batch_add(&marker, id, error);
    }
    return mark_batch_end(&marker, ok, error);
}

/* Each is read with the settings of its own load. `path` takes the place of the run's source, unless it is NULL. */
static bool repair_due(const LoadRun *run, Due *due, const char *path, Error *error) {
    Params source = origin_source_params(run->request->params, path);
    LoadRequest request = *run->request;
    request.params = &source;
    request.shard = (Shard){0};
    request.announced = NULL;
    return repairs_make(due->repairs, &request, &due->repaired, error);
}

static bool merge_again(const LoadRun *run, Due *due, Error *error) {
    const Log *log = run->request->log;
    log_printf(log, LOG_INFO, "Merging %s object%s again, for the keys that deleted objects had taken.",
               figure_count(due->count).text, plural(due->count));
    if (!repair_due(run, due, NULL, error))
        return false;
    if (due->repaired.failures)
        return FAIL(error, ERROR_TABLE, "%s of them could not be read again, and may lack keys. Every run tries again.",
                    figure_count(due->repaired.failures).text);
    if (due->repaired.files >= due->count)
        return true;
    log_printf(log, LOG_WARNING, "%s of them cannot win keys back, since that version has left the store.",
               figure_count(due->count - due->repaired.files).text);
    return give_up(run, due, error);
}

bool reload_for_merge(LoadRun *run, Error *error) {
    Due due = {.reason = RELOAD_FOR_MERGE};
    Selector selector;
    bool ok = selector_init(&selector, run->request->params, run->session.time, error) &&
              selector_span_all_times(&selector, run->request->params, error);
    LedgerScope scope = session_scope(&run->session);
    scope.prefix = selector.prefix;
    ok = ok && read_due(&due, run, &scope, error) && (!due.count || merge_again(run, &due, error));
    selector_free(&selector);
    free_due(&due);
    return ok;
}

/* Another run may have loaded them meanwhile, so the ledger says how many are left. */
static bool check_none_lost(const LoadRun *run, const LedgerScope *scope, Error *error) {
    Due left = {.reason = RELOAD_FOR_SPELLING};
    bool ok = read_due(&left, run, scope, error);
    if (ok && left.count && (ok = give_up(run, &left, error))) {
        error_set(error, ERROR_TABLE,
                  "%s object%s could not be loaded again, so some text in %s is not spelled as it was in the store.",
                  figure_count(left.count).text, plural(left.count), run->session.table.id);
        ok = ADVISE(error, "The values are the same, as 1.1 is for 1.10. In _dray.files their reload_state is lost.");
    }
    free_due(&left);
    return ok;
}

static bool respell(const LoadRun *run, Due *due, const LedgerScope *scope, Error *error) {
    log_printf(run->request->log, LOG_INFO, "Loading %s object%s again, so that text keeps its own spelling.",
               figure_count(due->count).text, plural(due->count));
    char *everything = origin_whole_bucket(due->bucket);
    bool ok = repair_due(run, due, everything, error);
    free(everything);
    if (ok && due->repaired.failures > due->repaired.misread)
        return FAIL(error, ERROR_TABLE, "%s of them could not be read again. Every run tries again.",
                    figure_count(due->repaired.failures).text);
    return ok && (due->repaired.files >= due->count || check_none_lost(run, scope, error));
}

bool reload_for_spelling(LoadRun *run, Error *error) {
    if (!run->session.table.files_to_reload)
        return true;
    Due due = {.reason = RELOAD_FOR_SPELLING};
    LedgerScope scope = session_scope(&run->session);
    scope.prefix = "";
    scope.keys = NULL;
    bool ok = read_due(&due, run, &scope, error) && (!due.count || respell(run, &due, &scope, error));
    free_due(&due);
    return ok;
}
