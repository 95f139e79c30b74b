/* Holds the ledger's counts against the rows of its tables. Called on the destination's thread. */
#pragma once

#include "dest/ledger.h"

/* A loaded object of which a table has more or fewer rows than it should; or, without a key, its adopted rows. Borrowed
 * for the call. */
typedef struct Miscount {
    int64_t file_id;
    const char *table_id, *bucket, *key;
    uint64_t expected, found;

    /* How it was loaded. */
    const char *run_id, *settings;
    int64_t run_time, partition_time;
} Miscount;

typedef struct RowCheck {
    bool (*miscount)(void *context, const Miscount *miscount, Error *error);
    void *context;

    uint64_t tables;     /* that were checked: those that still exist, and have lineage */
    uint64_t stray_rows; /* of no loaded object, and not adopted */
} RowCheck;

/* Checks the scope's table, and the others that its template named. Each is one statement, and so one moment. */
MUST_CHECK bool ledger_check_rows(Destination *destination, const LedgerScope *scope, RowCheck *check, Error *error);

/* Gives the scope's entries that are due by a column, merge_state or reload_state: each as a miscount without its
 * counts, and as its object was listed. */
typedef struct DueSink {
    bool (*due)(void *context, const Miscount *origin, const FileEntry *entry, Error *error);
    void *context;
} DueSink;

MUST_CHECK bool ledger_read_due(Destination *destination, const LedgerScope *scope, const char *column, DueSink *sink,
                                Error *error);
