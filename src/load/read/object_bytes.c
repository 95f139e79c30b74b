#include "load/read/object_bytes.h"

#include "base/buffer.h"

#define GAP_READ_SIZE (8 * MIB)

typedef struct KeptRange {
    struct KeptRange *next;
    uint64_t offset;
    Text bytes;
} KeptRange;

static void count_progress(const ObjectBytes *object, size_t size) {
    if (object->progress)
        object->progress->bytes += size;
}

static bool read_range(Ranges *ranges, uint64_t offset, void *bytes, size_t size, Error *error) {
    ObjectBytes *object = (ObjectBytes *)ranges;
    if (!download_read_at(object->download, object->index, offset, bytes, size, error))
        return false;
    digest_add(&object->digest, offset, bytes, size);
    count_progress(object, size);
    return true;
}

static bool read_stream(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    struct ObjectStream *self = (struct ObjectStream *)stream;
    if (!download_read(self->owner->download, self->owner->index, bytes, capacity, size, error))
        return false;
    self->crc = digest_extend(self->crc, bytes, *size);
    self->position += *size;
    count_progress(self->owner, *size);
    return true;
}

static void close_stream(Stream *stream) {
    const ObjectBytes *object = ((struct ObjectStream *)stream)->owner;
    download_release(object->download, object->index);
}

/* Sets *found to what is kept from the offset on. If that is less than `least` bytes, it first fetches `wanted`. */
static bool find_kept(ObjectBytes *object, uint64_t offset, size_t least, size_t wanted, Text *found, Error *error) {
    KeptBytes *kept = object->kept;
    for (const KeptRange *range = kept->ranges; range; range = range->next) {
        if (offset >= range->offset && offset + least <= range->offset + range->bytes.size) {
            *found = text_after(range->bytes, offset - range->offset);
            return true;
        }
    }
    char *bytes = arena_alloc(&kept->arena, wanted);
    if (!read_range(&object->ranges, offset, bytes, wanted, error))
        return false;
    KeptRange *range = arena_alloc(&kept->arena, sizeof *range);
    *range = (KeptRange){kept->ranges, offset, {bytes, wanted}};
    kept->ranges = range;
    *found = range->bytes;
    return true;
}

static bool read_kept_range(Ranges *ranges, uint64_t offset, void *bytes, size_t size, Error *error) {
    Text found;
    if (!find_kept((ObjectBytes *)ranges, offset, size, size, &found, error))
        return false;
    memcpy(bytes, found.data, size);
    return true;
}

static bool read_kept_stream(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    struct ObjectStream *self = (struct ObjectStream *)stream;
    size_t wanted = MIN(MAX(self->position, HEAD_READ_SIZE), self->owner->ranges.size - self->position);
    Text found;
    if (!find_kept(self->owner, self->position, MIN(wanted, 1), wanted, &found, error))
        return false;
    *size = MIN(found.size, capacity);
    memcpy(bytes, found.data, *size);
    self->position += *size;
    return true;
}

void object_bytes_init(ObjectBytes *bytes, uint64_t size) {
    bytes->ranges = (Ranges){.size = size, .read = bytes->kept ? read_kept_range : read_range};
    bytes->in_order = (struct ObjectStream){{bytes->kept ? read_kept_stream : read_stream, close_stream}, bytes, 0, 0};
    digest_builder_init(&bytes->digest, size);
}

void object_bytes_free(ObjectBytes *bytes) {
    digest_builder_free(&bytes->digest);
}

bool object_bytes_digest(ObjectBytes *bytes, Digest *digest, Error *error) {
    digest_add_head(&bytes->digest, bytes->in_order.crc, bytes->in_order.position);
    Buffer room = {0};
    bool ok = true;
    for (Range gap; ok && digest_find_missing(&bytes->digest, GAP_READ_SIZE, &gap, digest);)
        ok = read_range(&bytes->ranges, gap.start, buffer_reserve(&room, gap.end - gap.start), gap.end - gap.start,
                        error);
    buffer_free(&room);
    return ok;
}
