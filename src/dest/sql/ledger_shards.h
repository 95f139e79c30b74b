/* How the shards of a run pass each other. A plan goes stale when the table's sequence number moves, unless every step
 * was a sibling: a commit that only adds, by another shard of as many. Those share no key with it, and change no
 * column. Called on the destination's thread. */
#pragma once

#include "dest/ledger/ledger.h"

/* The member of LedgerOperations of that name, as is the last. */
MUST_CHECK bool ledger_check_steps(Destination *destination, const char *table_id, Shard shard, int64_t planned,
                                   int64_t reached, Error *error);

/* Appends an expression for the sequence number at which a commit that only adds may now be made. */
void ledger_append_passed_sequence(const Destination *destination, const Commit *commit, Buffer *sql);

MUST_CHECK bool ledger_count_dropped(Destination *destination, const char *table_id, const char *run_id,
                                     const int64_t *run_time, Shard shard, uint64_t *count, Error *error);
