/* What a load or a command is asked to do, and the report of a load. */
#pragma once

#include "base/cancel.h"
#include "base/log.h"
#include "base/uuid.h"
#include "dest/table.h"
#include "load/params/parameters.h"
#include "load/report/progress.h"
#include "store/store.h"

typedef struct LoadLimits {
    uint64_t files, bytes; /* the most that a run may find new */
    uint64_t group_bytes;  /* as stored */
    size_t group_files;
} LoadLimits;

#define DEFAULT_LIMITS ((LoadLimits){10000000, UINT64_C(15) << 40, GIB, 100000})

/* How many objects or records of one kind a report names, unless it is asked for more. */
#define DEFAULT_LISTED 100

/* Has a transfer cover the periods of these run times. Any thread may call it. */
typedef struct PeriodSink {
    bool (*reopen)(void *context, const int64_t *run_times, size_t count, Error *error);
    void *context;
} PeriodSink;

/* Everything is borrowed for the call. */
typedef struct LoadRequest {
    const Params *params;
    const char *dataset;
    const char *destination_url;
    const char *run_id;      /* for the ledger; NULL to make one up */
    const char *external_id; /* the project's, for role_arn */
    int64_t run_time;
    LoadLimits limits;
    const Cancel *cancel;
    const Log *log;
    Progress *progress;
    Shard shard;
    const Keys *announced; /* the only keys to look at, in place of a listing; or NULL */
    uint64_t
        hands_over_above;   /* with more new bytes than this, it stops with ERROR_LIMIT for shards to take over; or 0 */
    bool takes_over;        /* from a process that had the same run_id and shard, and may be frozen */
    bool is_served;         /* this process may be loading the destination meanwhile */
    bool is_earlier_period; /* of a transfer, whose later ones have had their turn */
    bool follows_resync;    /* in the same run, which therefore has loaded something */
    bool is_typed_anew;     /* its parameters are a command's, so one that is missing may have been forgotten */
    json_t *table_reports;  /* an array that gets the report of each table that a load routes to; or NULL */
    struct ColumnStats *column_stats; /* or NULL */
    const PeriodSink *erased_periods; /* gets those of a dated path that a table held until it was erased; or NULL */

    /* What the tables of one such load share; else NULL. See routing/router.h. */
    struct TableListing *listing;
    struct ConnectionPool *connections;
    bool is_beside_others; /* other tables are being loaded meanwhile */
} LoadRequest;

typedef struct LoadReport {
    char table[2064]; /* dataset.table, with its runtime parameters expanded */
    Uuid run_id;

    /* What this run committed. */
    uint64_t files, rows, bytes;
    uint64_t empty_files;                               /* of those, the ones without rows */
    uint64_t inserted_rows, updated_rows, deleted_rows; /* what MERGE did to keys */
    uint64_t bad_records;
    uint64_t deleted_sources;
    uint64_t removed_files;   /* that had left the store, and whose rows went */
    uint64_t replaced_files;  /* whose rows went for a newer delivery's */
    uint64_t duplicate_files; /* of `files`, those whose content the table has from another key */

    /* What it left, and why. */
    uint64_t waiting, unlisted, superseded, duplicates;
    uint64_t already_loaded, skipped, filtered_out, markers;
    uint64_t set_aside, archived, unreadable, changing;
    uint64_t held_back; /* good objects of a run that loads all or nothing */

    uint64_t handed_files, handed_bytes; /* see hands_over_above */

    uint64_t tables,
        failed_tables; /* of a load that routes: those that took files; and, if it came to its end, those that failed */

    int64_t latest_modified; /* of the objects that matched, or 0 */
} LoadReport;

static inline uint64_t load_report_failures(const LoadReport *report) {
    return report->set_aside + report->archived + report->unreadable + report->changing;
}
