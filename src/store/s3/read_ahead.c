#include "store/s3/read_ahead.h"

#include "base/memory.h"
#include "base/resources.h"

/* At 50 ms a reply and 80 MB/s a connection, this brings each reader 200 MB/s. */
#define BUDGET_PER_READER (6 * PIECE_SIZE)
#define SMALLEST_BUDGET (2 * BUDGET_PER_READER)

/* Enough of an unread object to keep its reader busy while the rest is asked for. */
#define HEAD_START (2 * PIECE_SIZE)

void read_ahead_init(ReadAhead *ahead, const DownloadOptions *options) {
    *ahead = (ReadAhead){.options = *options, .streams = NEW_ARRAY(Stream, options->count)};
    if (options->mode == DOWNLOAD_WHOLE)
        ahead->budget = MIN(MAX(SMALLEST_BUDGET, options->readers * BUDGET_PER_READER), resources_for_read_ahead());
    for (size_t i = 0; i < options->count; i++)
        if (options->objects[i].size == 0 || (options->is_unwanted && options->is_unwanted[i]))
            ahead->streams[i].state = STREAM_CLOSED;
}

void read_ahead_free(ReadAhead *ahead) {
    for (size_t i = 0; i < ahead->options.count; i++)
        read_ahead_close(ahead, i);
    while (ahead->spare_count)
        free(ahead->spares[--ahead->spare_count]);
    free(ahead->streams);
    free(ahead->reading);
}

/* The most memory that a piece can come to own. */
static size_t cost(size_t size) {
    return sizeof(Piece) + size + sizeof(Error);
}

static bool is_ranged(const ReadAhead *ahead, size_t index) {
    return ahead->options.is_ranged && ahead->options.is_ranged[index];
}

static bool lacks_footer(const ReadAhead *ahead, size_t index) {
    return is_ranged(ahead, index) && !ahead->streams[index].first;
}

static uint64_t unplanned(const ReadAhead *ahead, size_t index) {
    return ahead->options.objects[index].size - ahead->streams[index].planned;
}

/* A head that turns out to be long is fetched in doubling pieces. */
static size_t next_size(const ReadAhead *ahead, size_t index) {
    if (lacks_footer(ahead, index))
        return MIN(FOOTER_SIZE, unplanned(ahead, index));
    uint64_t planned = ahead->streams[index].planned;
    uint64_t size = ahead->options.mode == DOWNLOAD_HEADS ? MAX(planned, FIRST_HEAD_SIZE) : PIECE_SIZE;
    return MIN(MIN(size, PIECE_SIZE), unplanned(ahead, index));
}

static Piece *add_piece(ReadAhead *ahead, size_t index) {
    Stream *stream = &ahead->streams[index];
    size_t size = next_size(ahead, index);
    Piece *piece = size == PIECE_SIZE && ahead->spare_count ? ahead->spares[--ahead->spare_count]
                                                            : memory_alloc(sizeof *piece + size);
    *piece = (Piece){.index = index, .offset = stream->planned, .size = size, .fetching = true};
    if (lacks_footer(ahead, index))
        piece->offset = ahead->options.objects[index].size - size;
    else
        stream->planned += size;
    *(stream->first ? &stream->last->next : &stream->first) = piece;
    stream->last = piece;
    stream->held += cost(size);
    ahead->held += cost(size);
    if (stream->state == STREAM_UNREAD)
        ahead->held_by_unread += cost(size);
    return piece;
}

static void free_piece(ReadAhead *ahead, Piece *piece) {
    ahead->held -= cost(piece->size);
    free(piece->failure);
    if (piece->size == PIECE_SIZE && ahead->spare_count < COUNT_OF(ahead->spares))
        ahead->spares[ahead->spare_count++] = piece;
    else
        free(piece);
}

static void drop_first_piece(ReadAhead *ahead, Stream *stream) {
    Piece *piece = stream->first;
    stream->first = piece->next;
    stream->held -= cost(piece->size);
    piece->dropped = true;
    if (!piece->fetching)
        free_piece(ahead, piece);
}

void read_ahead_settle(ReadAhead *ahead, Piece *piece) {
    piece->fetching = false;
    if (piece->dropped)
        free_piece(ahead, piece);
}

static bool choose_starved(const ReadAhead *ahead, size_t *index) {
    for (size_t i = 0; i < ahead->reading_count; i++) {
        *index = ahead->reading[i];
        if (ahead->streams[*index].awaited && !ahead->streams[*index].first)
            return true;
    }
    return false;
}

static bool choose_unread(ReadAhead *ahead, size_t *index) {
    for (; ahead->next_unread < ahead->options.count; ahead->next_unread++) {
        *index = ahead->next_unread;
        const Stream *stream = &ahead->streams[*index];
        if (stream->state == STREAM_UNREAD && stream->planned < HEAD_START && unplanned(ahead, *index))
            return ahead->held_by_unread + cost(next_size(ahead, *index)) <= ahead->budget / 2;
    }
    return false;
}

static bool choose_poorest(ReadAhead *ahead, size_t *index) {
    size_t least = choose_unread(ahead, index) ? ahead->held_by_unread : SIZE_MAX;
    for (size_t i = 0; i < ahead->reading_count; i++) {
        size_t candidate = ahead->reading[i];
        if (unplanned(ahead, candidate) && ahead->streams[candidate].held <= least) {
            least = ahead->streams[candidate].held;
            *index = candidate;
        }
    }
    return least != SIZE_MAX && ahead->held + cost(next_size(ahead, *index)) <= ahead->budget;
}

static bool choose_head(ReadAhead *ahead, size_t *index) {
    while (ahead->next_unread < MIN(ahead->options.sure_heads, ahead->options.count)) {
        *index = ahead->next_unread++;
        if (ahead->streams[*index].state == STREAM_UNREAD)
            return true;
    }
    return false;
}

Piece *read_ahead_plan(ReadAhead *ahead) {
    size_t index = 0;
    bool are_heads = ahead->options.mode == DOWNLOAD_HEADS;
    return choose_starved(ahead, &index) || (are_heads ? choose_head : choose_poorest)(ahead, &index)
               ? add_piece(ahead, index)
               : NULL;
}

Stream *read_ahead_open(ReadAhead *ahead, size_t index) {
    Stream *stream = &ahead->streams[index];
    if (stream->state == STREAM_UNREAD) {
        stream->state = STREAM_READING;
        ahead->held_by_unread -= stream->held;
        ahead->reading =
            memory_grow(ahead->reading, &ahead->reading_capacity, ahead->reading_count + 1, sizeof *ahead->reading);
        ahead->reading[ahead->reading_count++] = index;
    }
    return stream;
}

const Piece *read_ahead_find(ReadAhead *ahead, size_t index, uint64_t offset) {
    Stream *stream = &ahead->streams[index];
    if (!is_ranged(ahead, index))
        return NULL;
    if (stream->state == STREAM_UNREAD) {
        stream->state = STREAM_RANGED;
        ahead->held_by_unread -= stream->held;
    }
    const Piece *piece = stream->first;
    while (piece && !(offset - piece->offset < piece->size && !piece->failure))
        piece = piece->next;
    return piece;
}

bool read_ahead_consume(ReadAhead *ahead, size_t index, size_t size) {
    Stream *stream = &ahead->streams[index];
    stream->first->consumed += size;
    if (stream->first->consumed < stream->first->size)
        return false;
    drop_first_piece(ahead, stream);
    if (!stream->first && !unplanned(ahead, index))
        read_ahead_close(ahead, index);
    return true;
}

void read_ahead_close(ReadAhead *ahead, size_t index) {
    Stream *stream = &ahead->streams[index];
    if (stream->state == STREAM_UNREAD)
        ahead->held_by_unread -= stream->held;
    for (size_t i = 0; i < ahead->reading_count; i++)
        if (ahead->reading[i] == index)
            ahead->reading[i] = ahead->reading[--ahead->reading_count];
    while (stream->first)
        drop_first_piece(ahead, stream);
    stream->state = STREAM_CLOSED;
}
