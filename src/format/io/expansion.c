#include "format/io/expansion.h"

#include "base/memory.h"

/* Up to this size anything passes, however well it compresses. */
#define FREE_SIZE UINT64_C(1000000000)

/* Deflate reaches 1,032 at most, so no plain gzip or zip is ever refused. */
#define MAX_RATIO 2000

typedef struct Watcher {
    Stream stream;
    Stream *source;
    Expansion *expansion;
} Watcher;

bool expansion_admit(Expansion *expansion, size_t size) {
    uint64_t total = expansion->size += size;
    return total <= FREE_SIZE || total / MAX_RATIO <= expansion->object_size;
}

bool expansion_fail(const Expansion *expansion, Error *error) {
    error_set(error, ERROR_DATA, "%s decompresses to more than %s and %s times its size, as a decompression bomb does.",
              expansion->name, figure_bytes(FREE_SIZE).text, figure_count(MAX_RATIO).text);
    return ADVISE(error, "If it is sound, split it, or compress it once with gzip or deflate, which never reach that.");
}

static bool watcher_read(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    Watcher *self = (Watcher *)stream;
    return self->source->read(self->source, bytes, capacity, size, error) &&
           (expansion_admit(self->expansion, *size) || expansion_fail(self->expansion, error));
}

static void watcher_close(Stream *stream) {
    Watcher *self = (Watcher *)stream;
    self->source->close(self->source);
    free(self);
}

void expansion_watch(Expansion *expansion, Stream **stream) {
    Watcher *self = NEW(Watcher);
    *self = (Watcher){{watcher_read, watcher_close}, *stream, expansion};
    *stream = &self->stream;
}
