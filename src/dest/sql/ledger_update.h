/* The changes to the ledger that are part of no commit, in SQL. Called on the destination's thread. */
#pragma once

#include "dest/sql/ledger_format.h"

/* These are the LedgerOperations of like names. */
MUST_CHECK bool ledger_mark_files(Destination *destination, const FileSelection *files, Mark mark, Error *error);
MUST_CHECK bool ledger_set_etags(Destination *destination, const NewEtag *etags, size_t count, Error *error);
MUST_CHECK bool ledger_set_keys(Destination *destination, const NewKey *keys, size_t count, Error *error);
MUST_CHECK bool ledger_move_store(Destination *destination, const LedgerScope *scope, const char *from, const char *to,
                                  Error *error);
MUST_CHECK bool ledger_rename_template(Destination *destination, const char *from, const char *to, Error *error);
MUST_CHECK bool ledger_forget_failures(Destination *destination, const TableState *table, Error *error);

/* Retires all entries of a dataset's tables, and makes the plans of their runs stale. Within a transaction. */
MUST_CHECK bool ledger_forget_dataset(Destination *destination, const char *dataset, Error *error);
