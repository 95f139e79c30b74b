#include "format/text/parallel.h"

#include <pthread.h>

#include "base/memory.h"
#include "format/text/text_follower.h"

/* In batches. It bounds the work that is thrown away on text that followers can never read. */
#define LONGEST_PAUSE 256

struct ParallelText {
    pthread_mutex_t lock; /* of the lead, and all below */
    pthread_cond_t turn_passed;
    TextDecoder *lead;
    const Batch *first_batch;
    bool is_shared, ended;
    Error failure; /* ERROR_NONE until then */

    Follower *out;       /* those that hold a chunk, the latest first */
    Follower *idle;      /* in step with the lead */
    size_t pause, alone; /* how many batches the lead reads after a chunk has gone back, and how many are left */
};

ParallelText *parallel_text_new(TextDecoder *lead) {
    ParallelText *parallel = NEW(ParallelText);
    *parallel = (ParallelText){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, lead, .pause = 1, .alone = 1};
    return parallel;
}

static void push(Follower **list, Follower *follower) {
    follower->next = *list;
    *list = follower;
}

static Follower *pop(Follower **list) {
    Follower *follower = *list;
    *list = follower->next;
    return follower;
}

static void dismiss_idle(ParallelText *parallel) {
    while (parallel->idle)
        follower_free(pop(&parallel->idle));
}

void parallel_text_free(ParallelText *parallel) {
    if (parallel)
        dismiss_idle(parallel);
    free(parallel);
}

/* Sets *taken to NULL if there is no chunk to be had. */
static bool take_chunk(ParallelText *parallel, size_t row_limit, Follower **taken, Error *error) {
    *taken = NULL;
    if (!parallel->is_shared || parallel->alone || !follower_may_follow(parallel->lead))
        return true;
    Follower *follower = parallel->idle ? pop(&parallel->idle) : follower_new(parallel->lead, parallel->out != NULL);
    bool ok = follower_take_chunk(follower, parallel->lead, row_limit, error);
    if (ok && follower_chunk(follower).size)
        push(&parallel->out, *taken = follower);
    else
        follower_free(follower);
    return ok;
}

/* The followers stay their threads'. */
static void put_chunks_back(ParallelText *parallel) {
    Buffer chunks = {0};
    Follower *in_order = NULL;
    while (parallel->out)
        push(&in_order, pop(&parallel->out));
    while (in_order)
        buffer_append_text(&chunks, follower_chunk(pop(&in_order)));
    window_put_back(&parallel->lead->input.window, buffer_text(&chunks));
    buffer_free(&chunks);
    parallel->alone = parallel->pause;
    parallel->pause = MIN(parallel->pause * 2, LONGEST_PAUSE);
}

/* Returns the link to the follower once its chunk is the earliest, or NULL if that has gone back. */
static Follower **await_turn(ParallelText *parallel, const Follower *follower) {
    for (;; pthread_cond_wait(&parallel->turn_passed, &parallel->lock)) {
        Follower **link = &parallel->out;
        while (*link && *link != follower)
            link = &(*link)->next;
        if (!*link || !follower->next)
            return *link ? link : NULL;
    }
}

/* Gives up the lock while it reads. The batch stays empty if the chunk does not count. */
static void read_chunk(ParallelText *parallel, Follower *follower, Batch *batch) {
    pthread_mutex_unlock(&parallel->lock);
    bool is_good = follower_read(follower, batch);
    pthread_mutex_lock(&parallel->lock);
    Follower **link = await_turn(parallel, follower);
    if (link && is_good && follower_hand_in(follower, parallel->lead, batch)) {
        push(&parallel->idle, pop(link));
        parallel->pause -= parallel->pause > 1;
    } else {
        if (link)
            put_chunks_back(parallel);
        follower_free(follower);
        batch_clear(batch);
    }
    pthread_cond_broadcast(&parallel->turn_passed);
}

static bool read_next(ParallelText *parallel, Batch *batch, Error *error) {
    Follower *follower;
    if (!take_chunk(parallel, batch->row_limit, &follower, error))
        return false;
    if (follower) {
        read_chunk(parallel, follower, batch);
    } else if (parallel->out) {
        pthread_cond_wait(&parallel->turn_passed, &parallel->lock);
    } else {
        dismiss_idle(parallel);
        parallel->alone -= parallel->alone > 0;
        return text_decoder_next(parallel->lead, batch, &parallel->ended, error);
    }
    return true;
}

bool parallel_text_next(ParallelText *parallel, Batch *batch, bool *ended, Error *error) {
    pthread_mutex_lock(&parallel->lock);
    parallel->first_batch = parallel->first_batch ? parallel->first_batch : batch;
    parallel->is_shared |= batch != parallel->first_batch;
    bool ok = parallel->failure.class == ERROR_NONE;
    if (!ok)
        *error = parallel->failure;
    else if (!parallel->ended && !(ok = read_next(parallel, batch, error)))
        parallel->failure = *error;
    *ended = parallel->ended;
    pthread_mutex_unlock(&parallel->lock);
    return ok;
}
