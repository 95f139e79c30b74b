#include "load/run.h"

#include "base/memory.h"
#include "load/shard.h"

/* A conflict means that another run is making progress, so the limit is only a guard. */
#define MAX_CONFLICTS 10000
#define CONFLICT_PAUSE (20 * MICROS_PER_MILLISECOND)

bool run_name_table(Run *run, Error *error) {
    const LoadRequest *request = run->request;
    const char *table = request->params->values[PARAM_TABLE_TEMPLATE];
    run->id = uuid_new();
    run->time = request->run_time;
    if (request->run_id)
        snprintf(run->id.text, sizeof run->id.text, "%s", request->run_id);
    if (!table || !request->dataset) {
        error_set(error, ERROR_USAGE, "There is no table.");
        return ADVISE(error, "Name one with its dataset, like sales.orders.");
    }
    return destination_check_url(request->destination_url, error) &&
           (table_address_init(&run->address, request->dataset, table, request->run_time, error) ||
            BLAME_PARAMETER(error, PARAM_TABLE_TEMPLATE));
}

bool run_select(Run *run, Error *error) {
    bool ok = selector_init(&run->selector, run->request->params, run->request->run_time, error);
    run->selector.shard = run->request->shard;
    run->selector.store.external_id = run->request->external_id;
    run->selector.store.cancel = run->request->cancel;
    run->selector.store.requests = &run->requests;
    run->selector.store.log = run->request->log;
    return ok && periods_find(&run->periods, run->request->params, run->request->run_time, error);
}

bool run_enter_period(Run *run, size_t index, Error *error) {
    const LoadRequest *request = run->request;
    run->time = run->periods.times[index];
    table_state_free(&run->table);
    table_address_free(&run->address);
    run->has_ledger_template = false;
    return selector_move(&run->selector, request->params, run->time, error) &&
           (!request->dataset || table_address_init(&run->address, request->dataset,
                                                    request->params->values[PARAM_TABLE_TEMPLATE], run->time, error));
}

bool run_open_store(Run *run, Error *error) {
    return run->store || store_open(&run->selector.store, &run->store, error);
}

bool run_list(Run *run, Error *error) {
    const LoadRequest *request = run->request;
    return run_open_store(run, error) &&
           (request->announced
                ? inventory_take_keys(&run->inventory, run->store, &run->selector, *request->announced, error)
                : inventory_take(&run->inventory, run->store, &run->selector, run->left_out, request->progress, error));
}

/* One id may serve for loads into several tables. PostgreSQL keeps 63 bytes of it. */
static void name_holder(Run *run) {
    const LoadRequest *request = run->request;
    const char *template = request->params ? request->params->values[PARAM_TABLE_TEMPLATE] : NULL;
    char *table = string_printf("%s.%s", request->dataset ? request->dataset : "", template ? template : "");
    snprintf(run->holder, sizeof run->holder, "dray %.36s %d/%d %08x", request->run_id, (int)request->shard.index,
             (int)MAX(request->shard.count, 1), (unsigned)shard_hash(table));
    free(table);
}

static bool open_once(Run *run, DestinationAccess access, Destination **destination, Error *error) {
    const LoadRequest *request = run->request;
    if (*destination)
        return true;
    if (request->run_id)
        name_holder(run);
    DestinationOptions options = {request->destination_url,
                                  access == ACCESS_READ && request->is_served ? ACCESS_SERVE : access, request->cancel,
                                  request->log, request->run_id ? run->holder : NULL};
    if (!destination_open(&options, destination, error))
        return false;
    (*destination)->shard = request->shard;
    return true;
}

bool run_open_destination(Run *run, DestinationAccess access, Error *error) {
    run->may_write = access == ACCESS_LOAD;
    return open_once(run, access, &run->destination, error);
}

bool run_open_lane(Run *run, size_t lane, Error *error) {
    return open_once(run, ACCESS_LOAD, &run->more_connections[lane - 1], error);
}

bool run_read_table(Run *run, Error *error) {
    if (!run->destination->driver->read_state(run->destination, run->address.name, &run->table, error))
        return false;
    table_state_hide_reset(&run->table);
    if (!run->has_ledger_template && !identify_template(&run->address, run->destination, run->may_write, error))
        return false;
    run->has_ledger_template = true;
    if (!run->store || !run->store->address || run->store_identity.is_known)
        return true;
    LedgerScope scope = run_scope(run);
    return identify_store(&run->store_identity, run->store->address, run->request->params, run->destination, &scope,
                          run->may_write, error);
}

void run_close(Run *run) {
    for (size_t lane = 0; lane < MOST_LANES; lane++)
        destination_close(run_lane(run, lane));
    store_close(run->store);
    free(run->store_identity.address);
    journal_free(&run->journal);
    table_state_free(&run->table);
    inventory_free(&run->inventory);
    table_address_free(&run->address);
    selector_free(&run->selector);
    periods_free(&run->periods);
    settings_free(&run->settings);
}

LedgerScope run_scope(const Run *run) {
    return (LedgerScope){&run->table,
                         run->address.name_template,
                         run->selector.store.bucket,
                         run->selector.prefix ? run->selector.prefix : "",
                         run->request->announced,
                         run->store_identity.address};
}

bool run_await_turn(Run *run, Error *error) {
    run->conflicts++;
    return error->class == ERROR_CONFLICT && run->conflicts <= MAX_CONFLICTS &&
           cancel_sleep(run->request->cancel, MIN(run->conflicts * CONFLICT_PAUSE, MICROS_PER_SECOND), error);
}

bool run_outlast_conflicts(Run *run, bool (*attempt)(void *context, Error *error), void *context, Error *error) {
    while (!attempt(context, error))
        if (!run_await_turn(run, error))
            return false;
    return true;
}
