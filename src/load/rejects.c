#include "load/rejects.h"

#include "base/memory.h"
#include "load/report.h"

char *stored_reject_uri(const StoredReject *reject) {
    return string_printf("%s%s%s%s", *reject->bucket ? "s3://" : "", reject->bucket, *reject->bucket ? "/" : "",
                         reject->entry.key);
}

json_t *stored_reject_to_json(const StoredReject *reject, const char *column, const char *reason) {
    char *uri = stored_reject_uri(reject);
    json_t *object = reject_to_json(
        "", uri, &(Reject){.line = reject->entry.line, .column = column, .reason = reason, .raw = reject->entry.raw});
    free(uri);
    return object;
}

bool reject_walk_covers(const RejectWalk *walk, const StoredReject *reject, bool *covers, Error *error) {
    const Selector *selector = &walk->run.selector;
    Object object = {.key = reject->entry.key, .modified = reject->modified};
    Selection selection = SELECTED;
    bool ok = !walk->has_source || selector_judge(selector, &object, &selection, error);
    *covers = selection == SELECTED && (!walk->has_source || strcmp(reject->bucket, selector->store.bucket) == 0);
    return ok;
}

static bool read_page(RejectWalk *walk, Error *error) {
    Run *run = &walk->run;
    if (!run_read_table(run, error))
        return false;
    if (run->table.exists && !run->table.was_dropped)
        return ledger_of(run->destination)
            ->read_rejects(run->destination, run->table.id, walk->file_id, walk->row, &walk->page, error);
    reject_page_free(&walk->page);
    return true;
}

static bool walk_table(RejectWalk *walk, const char *table_id, TakePage *take_page, void *context, Error *error) {
    const RejectPage *page = &walk->page;
    table_address_turn(&walk->run.address, table_id);
    for (walk->file_id = walk->row = 0; read_page(walk, error);) {
        if (!page->count)
            return !walk->end_table || walk->end_table(context, error);
        if (take_page(context, error)) {
            walk->file_id = page->rejects[page->count - 1].entry.file_id;
            walk->row = page->rejects[page->count - 1].entry.row;
        } else if (!run_await_turn(&walk->run, error)) {
            break;
        }
    }
    return false;
}

bool rejects_walk(RejectWalk *walk, DestinationAccess access, TakePage *take_page, void *context, Error *error) {
    Run *run = &walk->run;
    const Params *params = run->request->params;
    walk->has_source = params->values[PARAM_DATA_PATH] || params->values[PARAM_BUCKET];
    if ((walk->has_source && !(run_select(run, error) && selector_span_all_times(&run->selector, params, error))) ||
        !run_name_table(run, error) || !run_open_destination(run, access, error) || !run_read_table(run, error))
        return false;
    if (!run->table.exists && !run->address.name_template)
        return FAIL(error, ERROR_NOT_FOUND, "There is no table %s.", run->table.id);
    LedgerScope scope = run_scope(run);
    Buffer tables = {0};
    bool ok = ledger_of(run->destination)->list_tables_with_rejects(run->destination, &scope, &tables, error);
    for (size_t at = 0; ok && at < tables.size; at += strlen(tables.data + at) + 1)
        ok = walk_table(walk, tables.data + at, take_page, context, error);
    buffer_free(&tables);
    return ok;
}

void reject_walk_free(RejectWalk *walk) {
    reject_page_free(&walk->page);
    run_close(&walk->run);
}

typedef struct Lister {
    RejectWalk walk;
    bool (*visit)(void *context, const json_t *reject, Error *error);
    void *context;
} Lister;

static bool list_page(void *context, Error *error) {
    const Lister *lister = context;
    const RejectPage *page = &lister->walk.page;
    bool ok = true;
    for (const StoredReject *reject = page->rejects; ok && reject < page->rejects + page->count; reject++) {
        bool covers;
        json_t *object = stored_reject_to_json(reject, reject->entry.column, reject->entry.reason);
        ok = reject_walk_covers(&lister->walk, reject, &covers, error) &&
             (!covers || lister->visit(lister->context, object, error));
        json_decref(object);
    }
    return ok;
}

bool rejects_list(const LoadRequest *request, bool (*visit)(void *context, const json_t *reject, Error *error),
                  void *context, Error *error) {
    Lister lister = {.walk.run.request = request, .visit = visit, .context = context};
    bool ok = rejects_walk(&lister.walk, ACCESS_READ, list_page, &lister, error);
    reject_walk_free(&lister.walk);
    return ok;
}
