/* Keeps a local file's entries with the file when links change. A key is a path with the source's folder resolved, so
 * it changes when that folder becomes a link, or its link is repointed. An entry's `store` therefore holds the path by
 * which the source named the file, where that is not its key. The destination's thread. */
#pragma once

#include "dest/ledger/ledger.h"
#include "load/plan/selector.h"

/* As the ledger's scan_files, but each entry has the key under which this source now lists its file. */
MUST_CHECK bool local_keys_scan(Destination *destination, const LedgerScope *scope, const Selector *selector,
                                const EntrySink *sink, Error *error);

/* Writes those keys to the ledger, for a run that is about to commit. It may be cut off at any point. */
MUST_CHECK bool local_keys_update(Destination *destination, const LedgerScope *scope, const Selector *selector,
                                  Error *error);
