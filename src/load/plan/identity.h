/* Finds a load's entries in the ledger when its table's template is spelled otherwise than it was, or its bucket has
 * another endpoint. The destination's thread. */
#pragma once

#include "dest/ledger/ledger.h"
#include "load/params/parameters.h"
#include "load/params/table_address.h"

/* Gives the address the ledger's spelling of its template. If the ledger has several and `may_write`, they become one.
 */
MUST_CHECK bool identify_template(TableAddress *address, Destination *destination, bool may_write, Error *error);

/* Zeroed is not yet known. */
typedef struct StoreIdentity {
    char *address;   /* that the store's entries have; its owner frees it */
    bool is_known;   /* the ledger has such entries, so this need not be asked again */
    bool has_others; /* the table also has objects from another bucket of this name */
} StoreIdentity;

/* `address` is the store's. Fails with ERROR_TABLE where the table has objects of this bucket's name only from other
 * stores, unless moved_from says what that means. If the bucket has moved and `may_write`, its entries follow it. */
MUST_CHECK bool identify_store(StoreIdentity *identity, const char *address, const Params *params,
                               Destination *destination, const LedgerScope *scope, bool may_write, Error *error);
