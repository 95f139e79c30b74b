/* The tables of the schema _dray, and the version of their format. docs/architecture.md describes each column. */
#pragma once

#include "dest/destination.h"

#define LEDGER_DATASET "_dray"
#define LEDGER_VERSION 2
#define LEDGER_FILES ((TableName){LEDGER_DATASET, "files"})

/* What became of one version of one object. The names are stored. */
typedef enum FileState {
    FILE_LOADED,
    FILE_DROPPED,    /* loaded into a table that was dropped later */
    FILE_SET_ASIDE,  /* its content cannot be loaded */
    FILE_ARCHIVED,   /* it waits to be restored */
    FILE_UNREADABLE, /* the store refused it */
    FILE_SKIPPED,    /* one of the last three, or one that was undone, dismissed by the user */
    /* The rest are history, and no plan looks at them. */
    FILE_REPLACED, /* by a later version, under REPLACE_FILE */
    FILE_RETIRED,  /* its rows were erased, or a later entry stands for the key */
    FILE_GONE,     /* it was not loaded, and has left the store */
    FILE_REMOVED,  /* it left the store, and remove_deleted took its rows */
    FILE_UNDONE,   /* the user took its rows back */
    FILE_STATE_COUNT,
} FileState;

extern const char *const FILE_STATE_NAMES[FILE_STATE_COUNT];

/* Sets of states, for SQL. */
#define STATES_FAILED "('set_aside', 'archived', 'unreadable')"
#define STATES_NOT_LOADED "('set_aside', 'archived', 'unreadable', 'skipped')"
#define STATES_LIVE "('loaded', 'dropped', 'set_aside', 'archived', 'unreadable', 'skipped')"

/* The _src_file of rows that were in a table when it was adopted. */
#define ADOPTED_FILE_ID "0"

/* Values of `source_state`, which is otherwise null. */
#define SOURCE_DELETE_PENDING "delete_pending"
#define SOURCE_DELETED "deleted"

/* Values of `merge_state`, likewise: an object that had taken keys from this one has gone, and this one is yet to be
 * merged again, or cannot be. */
#define MERGE_DUE "due"
#define MERGE_LOST "lost"

/* `reload_state` has the same values: a column has become text, and this object is yet to be loaded again for the
 * spelling of its values, or cannot be. */
#define RELOAD_DUE MERGE_DUE

/* Fails with ERROR_USAGE on a name that dray keeps for itself. */
MUST_CHECK bool ledger_check_dataset(const char *dataset, Error *error);

/* Fails on a ledger of a later format. */
MUST_CHECK bool ledger_exists(Destination *destination, bool *exists, Error *error);

/* Sets *files to what stands for _dray.files after FROM, with an alias to follow. It has every column of this format,
 * even in a ledger that has only been read since an earlier dray wrote it. NULL when there is no ledger. */
MUST_CHECK bool ledger_files_source(Destination *destination, const char **files, Error *error);

/* Brings a ledger of an earlier format to this one. It may be cut off at any point, or run twice at once. */
MUST_CHECK bool ledger_migrate(Destination *destination, Error *error);

/* Creates what is missing of it. `more_sql` is the driver's own statements, each with its semicolon. */
MUST_CHECK bool ledger_create(Destination *destination, const char *more_sql, Error *error);

/* The table that batches of this kind are for. */
TableName stage_target(const Commit *commit, StageKind kind);

/* The columns of _dray.files and _dray.rejects, as they are staged. Each fills an empty schema. */
void ledger_files_schema(Schema *schema);
void ledger_rejects_schema(Schema *schema);

/* One row of _dray.files, apart from what its commit says. Strings are borrowed; those from `table_id` on may be NULL.
 */
typedef struct FileEntry {
    int64_t id;
    const char *bucket, *key, *etag;
    uint64_t size;
    int64_t modified;
    FileState state;
    int64_t partition_time; /* as it is read; one that is written takes its commit's */
    int64_t merge_time;     /* 0 unless it is later than `modified`, as that of an earlier version was */
    uint64_t rows, bad_records;
    uint64_t merged_rows; /* of its rows, those that lost to later ones */
    bool overrides_rows;  /* one of its rows won against another object's */
    bool is_adopted;      /* its rows are among those that were there before dray, and cannot be told apart */
    const char *table_id; /* NULL for the commit's */
    const char *reason, *remedy;
    const char *fingerprint; /* of the settings and the schema under which it was set aside */
    const char *source_state;
    const char *read_as; /* what was detected, in words */
    const char *digest;  /* of its bytes */
    const char *store;   /* its Store.address */
} FileEntry;

/* One row of _dray.rejects. `column` may be NULL. */
typedef struct RejectEntry {
    int64_t file_id;
    const char *key;
    uint64_t line;
    int64_t row;
    const char *column, *reason;
    Text raw;
    Text layout; /* how to read them again */
} RejectEntry;

void ledger_append_file(Batch *batch, const Commit *commit, const FileEntry *entry);
void ledger_append_reject(Batch *batch, const Commit *commit, const RejectEntry *entry);
