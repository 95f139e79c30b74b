#include "load/read/batch_source.h"

#include "base/memory.h"
#include "base/resources.h"
#include "base/thread.h"

/* Below these, more threads gain nothing, and one keeps the rows in their order. */
#define BYTES_PER_THREAD MIB
#define FILES_PER_THREAD 256

/* A member that calls for another schema keeps its findings in memory: so much, and evidence for each column. */
#define FINDINGS_MEMORY (16 * KIB)
#define MAX_SURVEY_MEMORY (64 * MIB)

typedef struct Slot {
    Reading *reading; /* NULL while the slot is free */
    size_t index;
    size_t users;
    const Batch *last_batch; /* tells which thread had it last */
} Slot;

typedef struct Lane {
    Feed *feed;
    size_t index; /* also of its slot */
    BatchReader reader;
} Lane;

struct Feed {
    Pass *pass;
    const Commit *commit;
    Schema schema;
    BatchReader reader;
    Lane lanes[MOST_LANES];

    pthread_mutex_t lock;
    struct {
        Slot *slots; /* one for each thread */
        size_t next; /* the first member that has not been started */
        bool is_surprised, is_surveying;
        bool goes_one_by_one;
        size_t survey_memory; /* of the members that called for another schema */
        Error failure;        /* of the whole run; ERROR_NONE until then */
    } locked;
};

static bool start_next_member(Feed *feed, Slot *slot) {
    const Group *group = feed->pass->group;
    size_t *next = &feed->locked.next;
    while (*next < group->count && group->members[*next].is_excluded)
        ++*next;
    if (*next == group->count || feed->locked.survey_memory >= MAX_SURVEY_MEMORY)
        return false;
    *slot = (Slot){.reading = reading_new(feed->pass, *next), .index = *next};
    ++*next;
    return true;
}

/* Returns NULL when every object has ended. */
static Slot *choose_slot(Feed *feed, const Batch *batch) {
    Slot *quietest = NULL, *vacant = NULL;
    for (Slot *slot = feed->locked.slots; slot < feed->locked.slots + feed->reader.parallelism; slot++) {
        if (!slot->reading)
            vacant = slot;
        else if (feed->pass->group->members[slot->index].is_read)
            continue;
        else if (slot->last_batch == batch)
            return slot;
        else if (!quietest || slot->users < quietest->users)
            quietest = slot;
    }
    return vacant && start_next_member(feed, vacant) ? vacant : quietest;
}

static Slot *choose_lane_slot(Feed *feed, size_t lane) {
    Slot *slot = &feed->locked.slots[lane];
    if (!slot->reading && (feed->locked.goes_one_by_one || !start_next_member(feed, slot)))
        return NULL;
    feed->pass->group->members[slot->index].lane = lane;
    return slot;
}

static bool may_go_on(const Feed *feed, Error *error) {
    if (feed->locked.failure.class != ERROR_NONE) {
        *error = feed->locked.failure;
        return false;
    }
    return !feed->locked.is_surprised || feed->locked.is_surveying ||
           FAIL(error, ERROR_DATA, "The group must be loaded again.");
}

/* Sets *slot to NULL at the end. */
static bool take_slot(Feed *feed, const Lane *lane, const Batch *batch, Slot **slot, Error *error) {
    pthread_mutex_lock(&feed->lock);
    bool ok = may_go_on(feed, error);
    if (ok && (*slot = lane ? choose_lane_slot(feed, lane->index) : choose_slot(feed, batch))) {
        (*slot)->users++;
        (*slot)->last_batch = batch;
    }
    pthread_mutex_unlock(&feed->lock);
    return ok;
}

static size_t findings_memory(const Findings *findings) {
    return FINDINGS_MEMORY + findings->evidence_count * sizeof(Evidence) + findings->new_columns.count * sizeof(Field);
}

/* An object that fails before it has given a row is no surprise: the others' rows stand. */
static void release_slot(Feed *feed, Slot *slot, const Error *failure) {
    const Member *member = &feed->pass->group->members[slot->index];
    pthread_mutex_lock(&feed->lock);
    bool has_failed = member->state != FILE_LOADED, changes_schema = !has_failed && member->findings.needs_other_schema;
    Reading *ended = --slot->users == 0 && member->is_read ? slot->reading : NULL;
    if (failure && feed->locked.failure.class == ERROR_NONE)
        feed->locked.failure = *failure;
    feed->locked.is_surprised |= changes_schema || (has_failed && member->gave_rows);
    if (ended) {
        if (changes_schema)
            feed->locked.survey_memory += findings_memory(&member->findings);
        feed->pass->run->request->progress->files++;
        slot->reading = NULL;
    }
    pthread_mutex_unlock(&feed->lock);
    if (ended)
        reading_free(ended);
}

static void count_keyless(const Feed *feed, Member *member, const Batch *batch) {
    const Schema *keys = &feed->pass->run->settings.merge_keys;
    uint64_t has_key[BATCH_MAX_ROWS / 64], count = 0;
    memset(has_key, 0xFF, sizeof has_key);
    for (size_t i = 0; i < keys->count; i++) {
        size_t column = schema_find(&feed->schema, keys->fields[i].name);
        for (size_t word = 0; column != NOT_FOUND && word * 64 < batch->rows; word++)
            has_key[word] &= batch->columns[column].validity[word];
    }
    for (size_t row = 0; keys->count && row < batch->rows; row++)
        count += !bit_is_set(has_key, row);
    member->keyless_rows += count;
}

static bool fill_batch(Feed *feed, const Lane *lane, Batch *batch, Error *error) {
    for (;;) {
        batch_clear(batch);
        Slot *slot;
        if (!take_slot(feed, lane, batch, &slot, error))
            return false;
        if (!slot)
            return true;
        size_t index = slot->index;
        Member *member = &feed->pass->group->members[index];
        bool ok = reading_step(slot->reading, batch, error);
        bool has_rows = ok && batch->rows && !member->findings.needs_other_schema;
        if (has_rows)
            member->gave_rows = true;
        release_slot(feed, slot, ok ? NULL : error);
        if (has_rows) {
            const Group *group = feed->pass->group;
            table_append_lineage(feed->commit->after, group->first_id + (int64_t)index, group->objects[index].key,
                                 feed->commit->partition_time, batch);
            count_keyless(feed, member, batch);
            return true;
        }
    }
}

static bool next_batch(void *feed, Batch *batch, Error *error) {
    return fill_batch(feed, NULL, batch, error);
}

static bool next_lane_batch(void *context, Batch *batch, Error *error) {
    const Lane *lane = context;
    return fill_batch(lane->feed, lane, batch, error);
}

bool feed_start(Pass *pass, const Commit *commit, size_t lanes, Feed **feed, Error *error) {
    size_t wanted = 1 + pass->group->bytes / BYTES_PER_THREAD + pass->group->count / FILES_PER_THREAD;
    size_t threads = MAX(MIN(wanted, resources_threads()), lanes);
    if (!pass_start(pass, DOWNLOAD_WHOLE, threads, error))
        return false;
    Feed *started = *feed = NEW(Feed);
    *started = (Feed){.pass = pass, .commit = commit, .reader = {&started->schema, threads, next_batch, started}};
    schema_assign(&started->schema, &commit->after->schema);
    table_add_own_columns(commit->after, &started->schema);
    for (size_t i = 0; i < lanes; i++)
        started->lanes[i] = (Lane){started, i, {&started->schema, 1, next_lane_batch, &started->lanes[i]}};
    started->locked.slots = NEW_ARRAY(Slot, threads);
    pthread_mutex_init(&started->lock, NULL);
    return true;
}

void feed_stop(Feed *feed) {
    for (size_t i = 0; i < feed->reader.parallelism; i++)
        if (feed->locked.slots[i].reading)
            reading_free(feed->locked.slots[i].reading);
    pass_stop(feed->pass);
    pthread_mutex_destroy(&feed->lock);
    schema_free(&feed->schema);
    free(feed->locked.slots);
    free(feed);
}

const BatchReader *feed_reader(const Feed *feed) {
    return &feed->reader;
}

const BatchReader *feed_lane_reader(const Feed *feed, size_t lane) {
    return &feed->lanes[lane].reader;
}

void feed_fail(Feed *feed, const Error *error) {
    pthread_mutex_lock(&feed->lock);
    if (feed->locked.failure.class == ERROR_NONE && !feed->locked.is_surprised)
        feed->locked.failure = *error;
    pthread_mutex_unlock(&feed->lock);
}

size_t feed_start_alone(Feed *feed) {
    feed->locked.goes_one_by_one = true;
    return start_next_member(feed, feed->locked.slots) ? feed->locked.slots->index : NOT_FOUND;
}

bool feed_is_surprised(const Feed *feed) {
    return feed->locked.is_surprised;
}

/* A failure is left in the feed. */
static void *drain(void *context) {
    Feed *feed = context;
    Batch batch;
    Error error;
    batch_init(&batch, &feed->schema);
    while (next_batch(feed, &batch, &error) && batch.rows)
        continue;
    batch_free(&batch);
    return NULL;
}

bool feed_survey(Feed *feed, Error *error) {
    feed->locked.is_surveying = true;
    pthread_t *helpers = NEW_ARRAY(pthread_t, feed->reader.parallelism);
    size_t started = 0;
    while (started + 1 < feed->reader.parallelism && thread_start(&helpers[started], drain, feed, error))
        started++;
    drain(feed);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return may_go_on(feed, error);
}
