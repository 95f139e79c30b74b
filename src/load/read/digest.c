#include "load/read/digest.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>

#include "base/memory.h"

/* ECMA-182's, with its bits reflected. The highest bit of such a polynomial is x^0. */
#define POLYNOMIAL UINT64_C(0xC96C5795D7870F42)
#define X_TO_THE(power) (UINT64_C(1) << (63 - (power)))

/* Reading so much again, between two gaps, costs less than another request. */
#define MAX_READ_TWICE (256 * KIB)

uint64_t digest_extend(uint64_t crc, const void *bytes, size_t size) {
    return crc64_ecma_refl(crc, bytes, size);
}

Digest digest_of_crc(uint64_t crc) {
    Digest digest;
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64, crc);
    return digest;
}

static uint64_t multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; a; a <<= 1) {
        product ^= a & X_TO_THE(0) ? b : 0;
        b = (b >> 1) ^ (b & 1 ? POLYNOMIAL : 0);
    }
    return product;
}

/* A CRC is linear: that of the whole is the sum of those of its pieces, each times x to the bits that follow it. */
static uint64_t shift(uint64_t crc, uint64_t bytes_after) {
    for (uint64_t power = X_TO_THE(8); bytes_after; bytes_after >>= 1, power = multiply(power, power))
        if (bytes_after & 1)
            crc = multiply(crc, power);
    return crc;
}

void digest_builder_init(DigestBuilder *builder, uint64_t size) {
    *builder = (DigestBuilder){.size = size, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void digest_builder_free(DigestBuilder *builder) {
    free(builder->locked.ranges);
    pthread_mutex_destroy(&builder->lock);
}

/* The first range that reaches the offset or lies after it. */
static size_t find_range(const DigestBuilder *builder, uint64_t offset) {
    size_t low = 0, high = builder->locked.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (builder->locked.ranges[middle].end < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts one range in the place of those from `first` up to `last`. */
static void replace_ranges(DigestBuilder *builder, size_t first, size_t last, Range range) {
    size_t count = builder->locked.count;
    Range *ranges = memory_grow(builder->locked.ranges, &builder->locked.capacity, count + 1, sizeof(Range));
    memmove(ranges + first + 1, ranges + last, (count - last) * sizeof(Range));
    ranges[first] = range;
    builder->locked.ranges = ranges;
    builder->locked.count = count - (last - first) + 1;
}

static void add_piece(DigestBuilder *builder, Range piece, uint64_t offset, const char *bytes) {
    if (piece.start < piece.end)
        builder->locked.crc ^=
            shift(digest_extend(0, bytes + (piece.start - offset), piece.end - piece.start), builder->size - piece.end);
}

void digest_add(DigestBuilder *builder, uint64_t offset, const void *bytes, size_t size) {
    if (!size)
        return;
    pthread_mutex_lock(&builder->lock);
    Range rest = {offset, offset + size}, joined = rest;
    size_t first = find_range(builder, offset), last = first;
    for (; last < builder->locked.count && builder->locked.ranges[last].start <= rest.end; last++) {
        Range known = builder->locked.ranges[last];
        add_piece(builder, (Range){rest.start, known.start}, offset, bytes);
        rest.start = known.end;
        joined = (Range){MIN(joined.start, known.start), MAX(joined.end, known.end)};
    }
    add_piece(builder, rest, offset, bytes);
    replace_ranges(builder, first, last, joined);
    pthread_mutex_unlock(&builder->lock);
}

void digest_add_head(DigestBuilder *builder, uint64_t crc, uint64_t size) {
    pthread_mutex_lock(&builder->lock);
    if (size && !builder->locked.count) {
        builder->locked.crc = shift(crc, builder->size - size);
        replace_ranges(builder, 0, 0, (Range){0, size});
    }
    pthread_mutex_unlock(&builder->lock);
}

bool digest_find_missing(DigestBuilder *builder, uint64_t limit, Range *missing, Digest *digest) {
    pthread_mutex_lock(&builder->lock);
    const Range *ranges = builder->locked.ranges;
    size_t count = builder->locked.count, next = count && ranges[0].start == 0;
    uint64_t start = next ? ranges[0].end : 0;
    while (next < count && ranges[next].end - ranges[next].start < MAX_READ_TWICE && ranges[next].end - start < limit)
        next++;
    uint64_t end = next < count ? ranges[next].start : builder->size;
    *missing = (Range){start, start + MIN(limit, end - start)};
    if (start == builder->size)
        *digest = digest_of_crc(builder->locked.crc);
    pthread_mutex_unlock(&builder->lock);
    return start < builder->size;
}
