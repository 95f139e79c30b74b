/* Reads dropped records for another try, and takes those that load out of the ledger. The destination's thread. */
#pragma once

#include "dest/ledger.h"

typedef struct StoredReject {
    RejectEntry entry;
    const char *bucket;
    int64_t modified, partition_time;
    bool is_covered; /* by the source that was asked for */
    bool is_replayed;
} StoredReject;

/* Some of a table's rejects, in the order of their objects and rows, that one run read under the same settings. Zeroed
 * is before the first. Its owner calls reject_page_free. */
typedef struct RejectPage {
    StoredReject *rejects;
    size_t count, capacity;
    size_t files, bytes;
    const char *run_id, *settings;
    Arena arena;
} RejectPage;

/* The ids of the scope's tables that have rejects, each with a NUL after it. */
MUST_CHECK bool ledger_tables_with_rejects(Destination *destination, const LedgerScope *scope, Buffer *ids,
                                           Error *error);

/* Replaces the page with the rejects after that row of that object. It is empty after the last. A page is at most
 * twice as long as the one before, so that little is read in vain. */
MUST_CHECK bool reject_page_read(Destination *destination, const char *table_id, int64_t file_id, int64_t row,
                                 RejectPage *page, Error *error);
void reject_page_free(RejectPage *page);

/* A page's commit names either the rejects that are replayed or those that stay. Its owner cuts the page short once
 * there are so many of both. */
#define MAX_NAMED_REJECTS 10000

/* An Amendment, whose context is a page: those of its rejects that are replayed now count as rows of their objects,
 * and are merged as such. */
MUST_CHECK bool reject_page_settle(Destination *destination, const Commit *commit, void *context, Error *error);
