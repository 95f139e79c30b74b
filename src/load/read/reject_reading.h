/* Reads dropped records again, from the bytes that the ledger kept. One thread at a time. */
#pragma once

#include "dest/ledger/ledger.h"
#include "format/decoder.h"
#include "load/run.h"

/* The caller fills in the first two, and frees the target. */
typedef struct RejectReading {
    const LoadRun *run;
    Target target;
    Observations observations;
    Buffer column, reason; /* why the first bad record of the latest reading is so */
} RejectReading;

/* Whether `next` can be read in one go with `first`, which is many times faster. */
bool reject_can_join(const RejectReading *reading, const StoredReject *first, const StoredReject *next);

/* Reads up to a batch of records that can be joined, and replaces the observations. The good ones become the batch's
 * rows, with their places among the records as ordinals, unless the observations call for another schema. Returns false
 * unless each was one record, good or bad. */
bool rejects_read(RejectReading *reading, StoredReject *const *rejects, size_t count, Batch *batch);

void reject_reading_free(RejectReading *reading);
