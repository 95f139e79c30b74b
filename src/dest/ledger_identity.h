/* Keeps the ledger's entries matched with their objects and tables when those come by another name: a new ETag for the
 * same bytes, a new address for a store, another spelling of a template. Each change records a fact that no commit can
 * make untrue, so none is part of a commit. Called on the destination's thread. */
#pragma once

#include "dest/ledger.h"

/* Gives entries the ETag under which the store now has their bytes, and their digest, some hundreds at a time. Start
 * from the destination. */
typedef struct EtagUpdate {
    Destination *destination;
    Buffer ids, etags, digests;
} EtagUpdate;

MUST_CHECK bool ledger_update_etag(EtagUpdate *update, int64_t file_id, const char *etag, const char *digest,
                                   Error *error);

/* Writes the rest if `ok`, frees the update, and returns whether all went well. */
MUST_CHECK bool ledger_update_etag_end(EtagUpdate *update, bool ok, Error *error);

/* The stores from which the scope's tables have objects of its bucket, each with a NUL after it. */
MUST_CHECK bool ledger_list_stores(Destination *destination, const LedgerScope *scope, Buffer *stores, Error *error);

MUST_CHECK bool ledger_move_store(Destination *destination, const LedgerScope *scope, const char *from, const char *to,
                                  Error *error);

/* The name templates that live entries have, each with a NUL after it. */
MUST_CHECK bool ledger_list_templates(Destination *destination, Buffer *templates, Error *error);

MUST_CHECK bool ledger_rename_template(Destination *destination, const char *from, const char *to, Error *error);
