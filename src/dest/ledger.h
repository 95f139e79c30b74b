/* Reads the ledger, and makes the changes to it that move no rows. Called on the destination's thread. */
#pragma once

#include "dest/ledger_format.h"
#include "store/store.h"

/* In place of the columns of a table that was reset. */
#define COLUMNS_RESET "reset"

/* Completes a state whose id, and whatever the catalog knows, are filled in. */
MUST_CHECK bool ledger_read_table(Destination *destination, TableState *state, Error *error);

/* 0 for a table that the ledger does not know. */
MUST_CHECK bool ledger_read_sequence(Destination *destination, const char *table_id, int64_t *sequence, Error *error);

/* Describes the table that an entry names, with its `name` complete. It may be gone, or be another of that name. */
MUST_CHECK bool ledger_find_table(Destination *destination, const char *table_id, CatalogEntry *table,
                                  bool *has_lineage, Error *error);

/* Which entries bear on a run. Borrowed. */
typedef struct LedgerScope {
    const TableState *table;
    const char *name_template; /* as in Commit */
    const char *bucket;        /* NULL for all */
    const char *prefix;
    const Keys *keys;  /* NULL for all */
    const char *store; /* NULL for all. An entry that names none is of every store */
} LedgerScope;

/* Appends a condition on the rows of _dray.files: that they are of the scope's table, or of another of its template. */
void ledger_append_tables(const LedgerScope *scope, Buffer *sql);

/* The same, and that they are of its objects. */
void ledger_append_scope(const LedgerScope *scope, Buffer *sql);

typedef struct EntrySink {
    /* The entry is borrowed for the call. `is_in_table` is false if it only shares the template. */
    bool (*entry)(void *context, const FileEntry *entry, bool is_in_table, Error *error);
    void *context;
} EntrySink;

/* Gives the live entries in no particular order, and none when there is no ledger. */
MUST_CHECK bool ledger_read_files(Destination *destination, const LedgerScope *scope, const EntrySink *sink,
                                  Error *error);

/* Whether any table has had a commit since then, by the clock of whoever made it. */
MUST_CHECK bool ledger_changed_since(Destination *destination, int64_t time, bool *changed, Error *error);

typedef struct RunTotals {
    uint64_t files, rows, bytes, empty_files, bad_records, deleted_sources;
} RunTotals;

/* What a run has loaded, into any table, and is still there. */
MUST_CHECK bool ledger_sum_run(Destination *destination, const char *run_id, RunTotals *totals, Error *error);

/* Retires the table's entries for objects that were not loaded, so that they are read again. */
MUST_CHECK bool ledger_forget_failures(Destination *destination, const TableState *table, Error *error);

/* Retires all entries of a dataset's tables, and makes the plans of their runs stale. Within a transaction. */
MUST_CHECK bool ledger_forget_dataset(Destination *destination, const char *dataset, Error *error);

/* Sets one column of entries, such as `state` or `source_state`, a few thousand at a time. Start from the first three
 * members. */
typedef struct LedgerMarker {
    Destination *destination;
    const char *column, *value;
    Buffer ids;
} LedgerMarker;

MUST_CHECK bool ledger_mark(LedgerMarker *marker, int64_t file_id, Error *error);

/* Writes the rest if `ok`, frees the marker, and returns whether all went well. */
MUST_CHECK bool ledger_mark_end(LedgerMarker *marker, bool ok, Error *error);
