/* One object of a download, as the stream and the ranges that a decoder takes. */
#pragma once

#include "base/arena.h"
#include "format/typed/typed.h"
#include "load/read/digest.h"
#include "load/report/progress.h"
#include "store/store.h"

/* The ranges of an object that have been read, so that reading them again costs no request. It has no bound, and is
 * for small reads by one thread. Zeroed is empty; its owner frees the arena. */
typedef struct KeptBytes {
    struct KeptRange *ranges;
    Arena arena;
} KeptBytes;

/* What one request for the beginning of an object fetches. */
#define HEAD_READ_SIZE (256 * KIB)

/* The caller fills in the members from `download` on, which are borrowed. It must then stay where it is. */
typedef struct ObjectBytes {
    Ranges ranges;
    struct ObjectStream {
        Stream stream; /* closing it releases the object */
        struct ObjectBytes *owner;
        uint64_t position, crc;
    } in_order;

    DigestBuilder digest; /* of what has been read at offsets */
    Download *download;
    size_t index;
    Progress *progress; /* may be NULL */
    KeptBytes *kept;    /* may be NULL */
} ObjectBytes;

void object_bytes_init(ObjectBytes *bytes, uint64_t size);
void object_bytes_free(ObjectBytes *bytes);

/* Once the decoder has ended, reads whatever it has passed over. Not where bytes are kept. */
MUST_CHECK bool object_bytes_digest(ObjectBytes *bytes, Digest *digest, Error *error);
