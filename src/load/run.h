/* What the steps of one run share. It belongs to the run's thread; the threads that decode only read it. */
#pragma once

#include "base/uuid.h"
#include "dest/ledger.h"
#include "load/identity.h"
#include "load/inventory.h"
#include "load/journal.h"
#include "load/load.h"
#include "load/periods.h"
#include "load/settings.h"
#include "load/table_address.h"

/* How many commits of one run may be open at once. */
#define MOST_LANES 4

typedef struct Run {
    const LoadRequest *request;
    Uuid id;
    Settings settings;
    Periods periods;
    int64_t time; /* of the period in hand, to which all below but the store and the destination belongs */
    Selector selector;
    TableAddress address;

    bool has_ledger_template; /* the address has the ledger's spelling of it */
    StoreIdentity store_identity;
    bool is_repair; /* its inventory is not a listing, but the objects to load again */
    LeftOutSink left_out;

    Store *store;
    _Atomic uint64_t requests; /* to the store */
    int64_t conflicts;
    Inventory inventory;
    char holder[80];
    Destination *destination;
    bool may_write;
    Destination *more_connections[MOST_LANES - 1]; /* opened as lanes need them */
    TableState table;                              /* as of the plan, or of this run's latest commit */

    Journal journal;
    uint64_t bad_records; /* dropped so far, by this run and by one that it resumes */
    struct {
        uint64_t files, bytes, bad_records;
    } earlier; /* of the periods that are done */
} Run;

/* Each of these makes one part ready. The caller starts from {.request = ...}, and calls run_close in any case. */
MUST_CHECK bool run_name_table(Run *run, Error *error);
MUST_CHECK bool run_select(Run *run, Error *error);
MUST_CHECK bool run_open_store(Run *run, Error *error); /* after run_select; it makes no request */
MUST_CHECK bool run_list(Run *run, Error *error);       /* after run_select, and as often as needed */
MUST_CHECK bool run_open_destination(Run *run, DestinationAccess access, Error *error);
MUST_CHECK bool run_open_lane(Run *run, size_t lane, Error *error); /* from 1 */
MUST_CHECK bool run_read_table(Run *run, Error *error); /* and finds under which names the ledger has its entries */
void run_close(Run *run);

/* Turns the selector, and the address if there is one, to one of the periods that run_select found. */
MUST_CHECK bool run_enter_period(Run *run, size_t index, Error *error);

/* After a failure: if that was a conflict, pauses and returns true, for another attempt. */
MUST_CHECK bool run_await_turn(Run *run, Error *error);

/* Makes attempts until one ends in anything but a conflict. */
MUST_CHECK bool run_outlast_conflicts(Run *run, bool (*attempt)(void *context, Error *error), void *context,
                                      Error *error);

static inline Destination *run_lane(const Run *run, size_t lane) {
    return lane ? run->more_connections[lane - 1] : run->destination;
}

/* The ledger's entries that bear on the run. */
LedgerScope run_scope(const Run *run);

/* How many more records the run may drop. */
static inline uint64_t run_allowance(const Run *run, uint64_t also_dropped) {
    uint64_t dropped = run->earlier.bad_records + run->bad_records + also_dropped;
    return run->settings.max_bad_records - MIN(run->settings.max_bad_records, dropped);
}
