#include "format/avro/block.h"

#include <isa-l/crc.h>
#include <snappy-c.h>

#include "format/io/codec.h"

#define SNAPPY_MAX_RATIO 22 /* three bytes copy at most 64 */
#define MIN_ROOM (64 * KIB)

struct AvroCodec {
    const char *name;
    AvroFault (*expand)(AvroExpander *expander, Text block);
    const Codec *inner;
};

static AvroFault expand_snappy(AvroExpander *expander, Text block) {
    uint32_t checksum;
    size_t size;
    if (block.size < sizeof checksum)
        return AVRO_BAD_COMPRESSION;
    block.size -= sizeof checksum;
    memcpy(&checksum, block.data + block.size, sizeof checksum);
    if (snappy_uncompressed_length(block.data, block.size, &size) != SNAPPY_OK || size > block.size * SNAPPY_MAX_RATIO)
        return AVRO_BAD_COMPRESSION;
    if (size > AVRO_MAX_BLOCK_SIZE)
        return AVRO_BLOCK_TOO_LARGE;
    char *plain = buffer_reserve(&expander->plain, size);
    if (snappy_uncompress(block.data, block.size, plain, &size) != SNAPPY_OK)
        return AVRO_BAD_COMPRESSION;
    expander->plain.size = size;
    return crc32_gzip_refl(0, (const uint8_t *)plain, size) == be32toh(checksum) ? AVRO_FINE : AVRO_BAD_CHECKSUM;
}

static AvroFault expand_member(AvroExpander *expander, Text *block) {
    const Codec *codec = expander->codec->inner;
    Buffer *plain = &expander->plain;
    codec->begin_member(&expander->state);
    for (CodecStep step = CODEC_MORE; step != CODEC_MEMBER_ENDED;) {
        char *room = buffer_reserve(plain, MIN_ROOM);
        size_t capacity = MIN(plain->capacity, AVRO_MAX_BLOCK_SIZE + MIN_ROOM) - plain->size;
        size_t offered = block->size, size;
        step = codec->step(expander->state, block, room, capacity, &size);
        plain->size += size;
        if (step == CODEC_CORRUPT || (step == CODEC_MORE && !size && block->size == offered))
            return AVRO_BAD_COMPRESSION;
        if (step == CODEC_TOO_LARGE)
            return AVRO_WINDOW_TOO_LARGE;
        if (plain->size > AVRO_MAX_BLOCK_SIZE)
            return AVRO_BLOCK_TOO_LARGE;
    }
    return AVRO_FINE;
}

/* Python's writers leave some of zlib's checksum after the deflated data. */
static AvroFault expand_deflate(AvroExpander *expander, Text block) {
    return expand_member(expander, &block);
}

static AvroFault expand_members(AvroExpander *expander, Text block) {
    AvroFault fault = AVRO_FINE;
    while (block.size && !fault)
        fault = expand_member(expander, &block);
    return fault;
}

static const AvroCodec AVRO_CODECS[] = {
    {"null", NULL, NULL},
    {"deflate", expand_deflate, &DEFLATE_CODEC},
    {"snappy", expand_snappy, NULL},
    {"zstandard", expand_members, &ZSTD_CODEC},
    {"bzip2", expand_members, &BZIP2_CODEC},
    {"xz", expand_members, &XZ_CODEC},
};

const AvroCodec *avro_codec_find(Text name) {
    for (size_t i = 0; i < COUNT_OF(AVRO_CODECS); i++)
        if (text_equals(name, text_of(AVRO_CODECS[i].name)))
            return &AVRO_CODECS[i];
    return NULL;
}

AvroFault avro_expand(AvroExpander *expander, Text *block) {
    if (!expander->codec->expand || !block->size)
        return AVRO_FINE;
    buffer_clear(&expander->plain);
    AvroFault fault = expander->codec->expand(expander, *block);
    *block = buffer_text(&expander->plain);
    return fault;
}

void avro_expander_free(AvroExpander *expander) {
    if (expander->state)
        expander->codec->inner->free(expander->state);
    buffer_free(&expander->plain);
}
