/* The limit on what an object's compression may stand for. Memory is bounded without it, but time and disk are not: a
 * few kilobytes, compressed twice, can stand for terabytes. Any thread. */
#pragma once

#include "format/io/stream.h"

/* One layer of an object: the output of a codec, or all the files of an archive. */
typedef struct Expansion {
    const char *name; /* the object's; borrowed */
    uint64_t object_size;
    _Atomic uint64_t size;
} Expansion;

/* Counts bytes, and returns whether the layer is still within the limit. */
MUST_CHECK bool expansion_admit(Expansion *expansion, size_t size);

/* Sets the ERROR_DATA of a layer that is not. Returns false. */
bool expansion_fail(const Expansion *expansion, Error *error);

/* Stacks on *stream a stream that counts its bytes, and fails at the limit. It borrows the expansion. */
void expansion_watch(Expansion *expansion, Stream **stream);
