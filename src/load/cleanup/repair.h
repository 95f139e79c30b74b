/* Loads objects again whose rows are not all there, or are there more than once. Each replaces its own rows, in one
 * commit, with the table, partition, run id and settings of its first load. Runs on the caller's thread. */
#pragma once

#include "base/buffer.h"
#include "base/sorter.h"
#include "dest/ledger/ledger.h"
#include "load/request.h"
#include "store/store.h"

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
