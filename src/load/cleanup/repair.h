/* Loads objects again whose rows are not all there, or are there more than once. Each replaces its own rows, in one
 * commit, with the table, partition, run id and settings of its first load. Runs on the caller's thread. */
#pragma once

#include "base/buffer.h"
#include "base/sorter.h"
#include "dest/ledger/ledger.h"
#include "load/load.h"
#include "store/store.h"

/* What one load shared. At the front of records, it makes that load's objects sort together. */
void pack_origin(Buffer *record, const Miscount *miscount);
Miscount unpack_origin(Text *record);

/* Without its bucket and key. Unpacked strings are borrowed from the record. */
void pack_miscount(Buffer *record, const Miscount *miscount);
Miscount unpack_miscount(Text *record);

MUST_CHECK bool repairs_add(Sorter *repairs, const Miscount *miscount, const Object *object, Error *error);

typedef struct Repaired {
    uint64_t files;
    uint64_t failures; /* other than of versions that have left the store */
    uint64_t misread;  /* those of them that were read, and no longer fit the table */
} Repaired;

/* Parameters that the request gives take the place of the stored ones. An object that fails is logged, and left. */
MUST_CHECK bool repairs_make(Sorter *repairs, const LoadRequest *request, Repaired *repaired, Error *error);

/* The parameters by which a run reaches its store, with `path` in place of its source unless that is NULL. They borrow
 * from both. */
Params repair_source_params(const Params *params, const char *path);

/* The path of all objects in an entry's bucket, for the caller to free. */
char *repair_whole_bucket(const char *bucket);
