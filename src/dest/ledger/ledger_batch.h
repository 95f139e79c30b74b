/* Gathers changes to any number of the ledger's entries, and makes them a batch at a time. The destination's thread. */
#pragma once

#include "dest/ledger/ledger.h"

/* Start from the first two members. */
typedef struct MarkBatch {
    Destination *destination;
    Mark mark;
    int64_t *ids;
    size_t count;
} MarkBatch;

/* Start from the destination. */
typedef struct EtagBatch {
    Destination *destination;
    NewEtag *etags;
    size_t count;
    Arena arena;
} EtagBatch;

MUST_CHECK bool mark_batch_add(MarkBatch *batch, int64_t file_id, Error *error);
MUST_CHECK bool etag_batch_add(EtagBatch *batch, int64_t file_id, const char *etag, const char *digest, Error *error);

/* These write the rest if `ok`, free the batch, and return whether all went well. */
MUST_CHECK bool mark_batch_end(MarkBatch *batch, bool ok, Error *error);
MUST_CHECK bool etag_batch_end(EtagBatch *batch, bool ok, Error *error);
