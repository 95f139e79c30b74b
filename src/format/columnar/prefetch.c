#include "format/columnar/prefetch.h"

#include <math.h>

#include "base/memory.h"
#include "base/resources.h"
#include "base/thread.h"

/* Fetching a gap this small costs less than another request. */
#define MAX_GAP (4 * KIB)

/* An expected extent, and the stretch of it that is held. */
typedef struct Lane {
    uint64_t start, end;
    size_t capacity;
    Extent held;
    char *bytes;
} Lane;

static bool fetch(Prefetch *prefetch, uint64_t offset, void *bytes, size_t size) {
    return prefetch->error.class == ERROR_NONE &&
           prefetch->ranges->read(prefetch->ranges, offset, bytes, size, &prefetch->error);
}

static bool is_whole(const Lane *lane) {
    return lane->capacity == lane->end - lane->start;
}

static bool refill(Prefetch *prefetch, Lane *lane, uint64_t offset) {
    uint64_t start = is_whole(lane) ? lane->start : offset;
    size_t size = MIN(lane->capacity, lane->end - start);
    if (!lane->bytes)
        lane->bytes = memory_alloc(lane->capacity);
    bool ok = fetch(prefetch, start, lane->bytes, size);
    lane->held = (Extent){start, ok ? size : 0};
    return ok;
}

/* The first lane that ends after the offset, or NULL. */
static Lane *lane_from(const Prefetch *prefetch, uint64_t offset) {
    size_t low = 0, high = prefetch->lane_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (prefetch->lanes[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < prefetch->lane_count ? &prefetch->lanes[low] : NULL;
}

/* Returns how many of the bytes it read, or 0 on failure. */
static size_t read_some(Prefetch *prefetch, uint64_t offset, char *bytes, size_t size) {
    Lane *lane = lane_from(prefetch, offset);
    if (!lane || offset < lane->start) {
        size = lane ? MIN(size, lane->start - offset) : size;
        return fetch(prefetch, offset, bytes, size) ? size : 0;
    }
    if (offset < lane->held.offset || offset >= lane->held.offset + lane->held.size) {
        if (size >= lane->capacity && !is_whole(lane))
            return fetch(prefetch, offset, bytes, size) ? size : 0;
        if (!refill(prefetch, lane, offset))
            return 0;
    }
    size_t skipped = offset - lane->held.offset;
    size = MIN(size, lane->held.size - skipped);
    memcpy(bytes, lane->bytes + skipped, size);
    return size;
}

static void catch_up(Prefetch *prefetch) {
    if (prefetch->is_ahead)
        pthread_join(prefetch->thread, NULL);
    prefetch->is_ahead = false;
}

static bool read_all(Source *source, uint64_t offset, void *bytes, size_t size) {
    catch_up((Prefetch *)source);
    for (size_t done = 0, got; done < size; done += got)
        if (!(got = read_some((Prefetch *)source, offset + done, (char *)bytes + done, size - done)))
            return false;
    return true;
}

static int compare_lanes(const void *a, const void *b) {
    const Lane *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

/* Makes a lane of each extent that lies within the object and apart from those before it. */
static size_t lay_out(Lane *lanes, const Extent *extents, size_t count, uint64_t object_size) {
    for (size_t i = 0; i < count; i++) {
        uint64_t start = MIN(extents[i].offset, object_size);
        lanes[i] = (Lane){.start = start, .end = start + MIN(extents[i].size, object_size - start)};
    }
    qsort(lanes, count, sizeof(Lane), compare_lanes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].end > lanes[i].start && (!kept || lanes[i].start >= lanes[kept - 1].end))
            lanes[kept++] = lanes[i];
    return kept;
}

/* Shares in proportion to the square roots of the sizes make for the fewest requests. */
static void share_budget(Lane *lanes, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += sqrt((double)(lanes[i].end - lanes[i].start));
    for (size_t i = 0; i < count; i++) {
        uint64_t size = lanes[i].end - lanes[i].start;
        lanes[i].capacity = MIN(size, (uint64_t)(SOURCE_BUDGET * sqrt((double)size) / total) + 1);
    }
}

static void join(Lane *lane, const Lane *last) {
    lane->end = last->end;
    lane->capacity = lane->end - lane->start;
}

static size_t join_whole_neighbours(Lane *lanes, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && is_whole(&lanes[kept - 1]) && is_whole(&lanes[i]) && lanes[i].start - lanes[kept - 1].end < MAX_GAP)
            join(&lanes[kept - 1], &lanes[i]);
        else
            lanes[kept++] = lanes[i];
    }
    return kept;
}

static bool holds_all(const Prefetch *prefetch, const Extent *extents, size_t count) {
    Extent held = prefetch->lane_count == 1 ? prefetch->lanes->held : (Extent){0};
    for (size_t i = 0; i < count; i++)
        if (extents[i].offset - held.offset > held.size ||
            extents[i].size > held.size - (extents[i].offset - held.offset))
            return false;
    return true;
}

static void expect(Source *source, const Extent *extents, size_t count) {
    Prefetch *prefetch = (Prefetch *)source;
    catch_up(prefetch);
    if (holds_all(prefetch, extents, count))
        return;
    prefetch_free(prefetch);
    Lane *lanes = prefetch->lanes = NEW_ARRAY(Lane, count);
    count = lay_out(lanes, extents, count, source->size);
    if (count && lanes[count - 1].end - lanes[0].start <= SOURCE_BUDGET) {
        join(&lanes[0], &lanes[count - 1]);
        prefetch->lane_count = 1;
    } else {
        share_budget(lanes, count);
        prefetch->lane_count = join_whole_neighbours(lanes, count);
    }
}

void prefetch_init(Prefetch *prefetch, Ranges *ranges) {
    *prefetch = (Prefetch){.source = {ranges->size, read_all, expect}, .ranges = ranges};
}

/* A failure stays in the prefetch, for the first read. */
static void *fill_first_lane(void *context) {
    Prefetch *prefetch = context;
    refill(prefetch, prefetch->lanes, prefetch->lanes->start);
    return NULL;
}

void prefetch_ahead(Prefetch *prefetch, Extent extent) {
    Error ignored; /* it is then fetched when it is read */
    if (extent.size > MIN(SOURCE_BUDGET, resources_for_read_ahead() / 2))
        return;
    expect(&prefetch->source, &extent, 1);
    prefetch->is_ahead = prefetch->lane_count && thread_start(&prefetch->thread, fill_first_lane, prefetch, &ignored);
}

void prefetch_free(Prefetch *prefetch) {
    catch_up(prefetch);
    for (size_t i = 0; i < prefetch->lane_count; i++)
        free(prefetch->lanes[i].bytes);
    free(prefetch->lanes);
    prefetch->lanes = NULL;
    prefetch->lane_count = 0;
}
