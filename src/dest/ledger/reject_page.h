/* Dropped records, as the ledger gives them for another try. */
#pragma once

#include "dest/ledger/ledger_entry.h"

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

void reject_page_free(RejectPage *page);

/* A page's commit names either the rejects that are replayed or those that stay. Its owner cuts the page short once
 * there are so many of both. */
#define MAX_NAMED_REJECTS 10000
