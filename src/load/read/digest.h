/* The digest by which the ledger knows an object's bytes: their CRC-64/XZ. It can be put together from ranges that come
 * in any order, so it costs no second reading of a Parquet, ORC or zip file. It is only ever compared between versions
 * of one key that have the same size. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/text.h"

typedef struct Digest {
    char text[17];
} Digest;

/* Continues the CRC of the bytes before these, which for none is 0. */
uint64_t digest_extend(uint64_t crc, const void *bytes, size_t size);

Digest digest_of_crc(uint64_t crc);

typedef struct Range {
    uint64_t start, end;
} Range;

/* Any threads may use it at once. */
typedef struct DigestBuilder {
    uint64_t size;
    pthread_mutex_t lock;
    struct {
        uint64_t crc;
        Range *ranges; /* that have been added: in order, and apart */
        size_t count, capacity;
    } locked;
} DigestBuilder;

void digest_builder_init(DigestBuilder *builder, uint64_t size);
void digest_builder_free(DigestBuilder *builder);

/* Bytes that it has had before are passed over. */
void digest_add(DigestBuilder *builder, uint64_t offset, const void *bytes, size_t size);

/* Adds the object's beginning by its CRC, unless anything has been added. */
void digest_add_head(DigestBuilder *builder, uint64_t crc, uint64_t size);

/* Returns false, and sets the digest, once every byte has been added. Else sets *missing to the next range to add, of
 * at most `limit` bytes, which may cover several gaps. */
bool digest_find_missing(DigestBuilder *builder, uint64_t limit, Range *missing, Digest *digest);
