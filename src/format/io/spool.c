#include "format/io/spool.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/scratch_file.h"

#define READ_SIZE (256 * KIB)

typedef struct Spool {
    Ranges ranges;
    Buffer bytes;
    FILE *file; /* NULL while they fit in memory */
} Spool;

static bool read_range(Ranges *ranges, uint64_t offset, void *bytes, size_t size, Error *error) {
    const Spool *spool = (Spool *)ranges;
    if (spool->file)
        return scratch_file_read(spool->file, offset, bytes, size, error);
    memcpy(bytes, spool->bytes.data + offset, size);
    return true;
}

static bool spill(Spool *spool, Error *error) {
    bool ok = (spool->file || scratch_file_open(&spool->file, error)) &&
              scratch_file_write(spool->file, buffer_text(&spool->bytes), error) &&
              scratch_file_flush(spool->file, error);
    buffer_clear(&spool->bytes);
    return ok;
}

static bool fill(Spool *spool, Stream *stream, Error *error) {
    for (size_t size = 1; size; spool->ranges.size += size) {
        if (!stream->read(stream, buffer_reserve(&spool->bytes, READ_SIZE), READ_SIZE, &size, error))
            return false;
        spool->bytes.size += size;
        if ((spool->file || spool->bytes.size > SPOOL_MEMORY) && !spill(spool, error))
            return false;
    }
    return true;
}

bool spool_open(Stream *stream, Ranges **spool, Error *error) {
    Spool *opened = NEW(Spool);
    opened->ranges.read = read_range;
    if (!fill(opened, stream, error)) {
        spool_close(&opened->ranges);
        return false;
    }
    if (opened->file)
        buffer_free(&opened->bytes);
    *spool = &opened->ranges;
    return true;
}

void spool_close(Ranges *spool) {
    Spool *self = (Spool *)spool;
    if (!self)
        return;
    if (self->file)
        fclose(self->file);
    buffer_free(&self->bytes);
    free(self);
}
