/* Reads dropped records for another try, and takes those that load out of the ledger. The destination's thread. */
#pragma once

#include "dest/sql/ledger_format.h"

/* These are the LedgerOperations of like names. */
MUST_CHECK bool ledger_list_tables_with_rejects(Destination *destination, const LedgerScope *scope, Buffer *ids,
                                                Error *error);
MUST_CHECK bool ledger_read_rejects(Destination *destination, const char *table_id, int64_t file_id, int64_t row,
                                    RejectPage *page, Error *error);

/* CHANGE_REPLAY. */
MUST_CHECK bool ledger_settle_rejects(Destination *destination, const Commit *commit, const RejectPage *page,
                                      Error *error);
