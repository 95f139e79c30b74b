#include "load/commit/staging.h"

#include "base/memory.h"
#include "base/resources.h"
#include "base/thread.h"
#include "load/read/batch_source.h"

/* Below this, another connection and commit cost more than they gain. */
#define BYTES_PER_LANE (2 * MIB)

static size_t lanes_of_use(const LoadRun *run, const Group *group) {
    if (!run->session.destination->driver->gains_from_connections ||
        (run->session.table.exists && !run->session.table.takes_commits_side_by_side) || run->settings.is_one_commit ||
        (run->settings.disposition != APPEND_NEW && run->settings.disposition != WRITE_APPEND))
        return 1;
    return MIN(MIN(resources_threads(), MOST_LANES), MIN(group->count, 1 + group->bytes / BYTES_PER_LANE));
}

size_t lanes_wanted(const LoadRun *run, const Group *group, const TableShape *after) {
    return !run->session.table.exists || commit_must_reshape(&run->session, after) ? 1 : lanes_of_use(run, group);
}

bool lanes_wait_for_shape(const LoadRun *run, const Group *group, const TableShape *after) {
    return (lanes_of_use(run, group) > 1 || run->request->shard.count) && commit_must_reshape(&run->session, after);
}

bool lanes_begin(LoadRun *run, size_t count, const TableShape *after, Erasure erasure, Lanes *lanes, Error *error) {
    Error ignored; /* the first connection works, and is enough */
    for (lanes->count = 0; lanes->count < count; lanes->count++) {
        if (lanes->count && !session_open_lane(&run->session, lanes->count, &ignored))
            break;
        if (!commit_begin_in_lane(&run->session, lanes->count, after, erasure, &lanes->transactions[lanes->count],
                                  error))
            return false;
    }
    return true;
}

static bool stage(const Transaction *transaction, const BatchReader *reader, Error *error) {
    Destination *destination = transaction->destination;
    return destination->driver->stage(destination, &transaction->commit, STAGE_ROWS, reader, error);
}

typedef struct LaneWork {
    Feed *feed;
    const Transaction *transaction;
    size_t lane;
    pthread_t thread;
    bool ok;
    Error error;
} LaneWork;

static void *work_lane(void *context) {
    LaneWork *work = context;
    work->ok = stage(work->transaction, feed_lane_reader(work->feed, work->lane), &work->error);
    if (!work->ok)
        feed_fail(work->feed, &work->error);
    return NULL;
}

static bool stage_side_by_side(Feed *feed, const Lanes *lanes, Error *error) {
    LaneWork *work = NEW_ARRAY(LaneWork, lanes->count);
    size_t started = 1;
    for (size_t i = 0; i < lanes->count; i++)
        work[i] = (LaneWork){feed, &lanes->transactions[i], i, .ok = true};
    while (started < lanes->count && thread_start(&work[started].thread, work_lane, &work[started], error))
        started++;
    work_lane(work);
    bool ok = true;
    for (size_t i = 0; i < started; i++) {
        if (i)
            pthread_join(work[i].thread, NULL);
        if (ok && !(ok = work[i].ok))
            *error = work[i].error;
    }
    free(work);
    return ok;
}

static bool read_to_end(const BatchReader *reader, Error *error) {
    Batch batch;
    batch_init(&batch, reader->schema);
    bool ok;
    while ((ok = reader->next(reader->context, &batch, error)) && batch.rows)
        continue;
    batch_free(&batch);
    return ok;
}

static void set_aside_as_refused(Pass *pass, size_t index, const Error *error) {
    Member *member = &pass->group->members[index];
    char *reason =
        string_printf("%s%s: %s", pass->run->source.selector.root, pass->group->objects[index].key, error->message);
    member_fail(member, FILE_SET_ASIDE, reason, error->remedy);
    member->is_refused = true;
    /* Nothing of it is staged. */
    member->gave_rows = false;
    free(reason);
}

static bool stage_one_by_one(Feed *feed, Pass *pass, const Transaction *transaction, Error *error) {
    const BatchReader *reader = feed_lane_reader(feed, 0);
    for (size_t index; (index = feed_start_alone(feed)) != NOT_FOUND;) {
        if (stage(transaction, reader, error))
            continue;
        Error refusal = *error;
        if (error->class != ERROR_DATA || feed_is_surprised(feed) || !read_to_end(reader, error))
            return false;
        set_aside_as_refused(pass, index, &refusal);
    }
    return true;
}

bool stage_rows(Pass *pass, const Lanes *lanes, bool one_by_one, Error *error) {
    const Transaction *first = lanes->transactions;
    Feed *feed;
    if (!feed_start(pass, &first->commit, lanes->count, &feed, error))
        return false;
    bool has_columns = first->commit.after->schema.count > 0;
    bool ok = !has_columns || (lanes->count > 1 ? stage_side_by_side(feed, lanes, error)
                               : one_by_one     ? stage_one_by_one(feed, pass, first, error)
                                                : stage(first, feed_reader(feed), error));
    if (feed_is_surprised(feed)) {
        commit_abandon(&pass->run->session);
        pass->run->request->progress->phase = PHASE_SURVEYING;
    }
    if (feed_is_surprised(feed) || !has_columns)
        ok = feed_survey(feed, error);
    feed_stop(feed);
    return ok;
}
