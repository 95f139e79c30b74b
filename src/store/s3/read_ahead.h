/* Decides which ranges of a download's objects to fetch, and holds them until they are read. It does no I/O, and its
 * owner serialises all calls.
 *
 * 1. A reader that waits on an object without pieces gets one, whatever the budget. A piece has all its memory from
 *    the start, so no fetch ever waits for a reader. Hence no order of reading or releasing can deadlock.
 * 2. Every other piece fits in the budget. It goes to whichever holds least: one of the objects being read, or the
 *    unread objects taken together.
 * 3. Unread objects hold at most half of the budget, so readers that pass them by are not starved.
 * 4. An object that is read at offsets gets its footer and its beginning while it is unread, and nothing after. */
#pragma once

#include "store/store.h"

#define PIECE_SIZE (4 * MIB)
#define FIRST_HEAD_SIZE (256 * KIB)

/* A range of one object. */
typedef struct Piece {
    struct Piece *next;
    size_t index; /* of the object */
    uint64_t offset;
    size_t size;
    size_t filled;   /* bytes that may be read; they never change again */
    size_t consumed; /* bytes that have been read */
    Error *failure;  /* owned; why the piece will never be full */
    bool fetching;   /* from read_ahead_plan until read_ahead_settle */
    bool dropped;    /* nobody will read it, and it lives only until it is settled */
    char bytes[];
} Piece;

typedef enum StreamState { STREAM_UNREAD, STREAM_READING, STREAM_RANGED, STREAM_CLOSED } StreamState;

/* The pieces of one object, in order. */
typedef struct Stream {
    Piece *first, *last;
    uint64_t planned; /* where the next piece starts */
    size_t held;
    StreamState state;
    bool awaited; /* set by the owner while a reader waits */
} Stream;

typedef struct ReadAhead {
    DownloadOptions options;
    Stream *streams; /* one for each object */
    size_t *reading; /* the indexes of those in STREAM_READING */
    size_t reading_count, reading_capacity;
    size_t next_unread;
    size_t budget, held, held_by_unread;
    Piece *spares[2]; /* of the full size, kept since fresh memory costs a fault for each page */
    size_t spare_count;
} ReadAhead;

void read_ahead_init(ReadAhead *ahead, const DownloadOptions *options);

/* Every piece must have been settled. */
void read_ahead_free(ReadAhead *ahead);

/* The next piece to fetch, or NULL for now. It stays valid until it is settled. */
Piece *read_ahead_plan(ReadAhead *ahead);

/* Says that the piece's fetch is over, however it ended. */
void read_ahead_settle(ReadAhead *ahead, Piece *piece);

/* Says that the object is being read, if that is news. An object is closed as soon as it has no more to give. */
Stream *read_ahead_open(ReadAhead *ahead, size_t index);

/* Says that the object is being read at offsets. Returns the piece that has or will have that byte, or NULL. */
const Piece *read_ahead_find(ReadAhead *ahead, size_t index, uint64_t offset);

/* Says that bytes of the object's first piece were read. Returns whether that finished the piece. */
bool read_ahead_consume(ReadAhead *ahead, size_t index, size_t size);

/* Drops the object's pieces, and plans no more. */
void read_ahead_close(ReadAhead *ahead, size_t index);
