/* expectFileWithin: notices when a transfer's runs have found no new object for too long. Called on the connection's
 * thread.
 *
 *   awaited --its due time passes--> overdue --a run finds a new object--> awaited
 *
 * The state is in the transfer's row, and each step is one transaction with its notifications, so a restart neither
 * repeats nor loses one. */
#pragma once

#include "load/load.h"
#include "service/config/config.h"

/* Fails with ERROR_USAGE. */
MUST_CHECK bool freshness_check(const Config *config, Error *error);

/* In the transaction that saves the transfer. The wait begins anew if the edit concerns it. */
MUST_CHECK bool freshness_plan(Database *db, const Config *config, int64_t now, Error *error);

/* In the transaction that ends an attempt. `attempted` is the transfer as that attempt had it. */
MUST_CHECK bool freshness_note(Database *db, const Config *attempted, const LoadReport *report, int64_t now,
                               Error *error);

/* Marks the transfers that have become overdue, and says whether there were any. Makes its own transaction. */
MUST_CHECK bool freshness_watch(Database *db, int64_t now, bool *has_news, Error *error);
