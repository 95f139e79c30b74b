#include "format/text/parallel.h"

#include <pthread.h>

#include "base/memory.h"
#include "format/text/text_follower.h"

/* In batches. It bounds the work that is thrown away on text that followers can never read. */
#define LONGEST_PAUSE 256

struct TextTeam {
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

TextTeam *text_team_new(TextDecoder *lead) {
    TextTeam *team = NEW(TextTeam);
    *team = (TextTeam){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, lead, .pause = 1, .alone = 1};
    return team;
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

static void dismiss_idle(TextTeam *team) {
    while (team->idle)
        follower_free(pop(&team->idle));
}

void text_team_free(TextTeam *team) {
    if (team)
        dismiss_idle(team);
    free(team);
}

/* Sets *taken to NULL if there is no chunk to be had. */
static bool take_chunk(TextTeam *team, size_t row_limit, Follower **taken, Error *error) {
    *taken = NULL;
    if (!team->is_shared || team->alone || !follower_may_follow(team->lead))
        return true;
    Follower *follower = team->idle ? pop(&team->idle) : follower_new(team->lead, team->out != NULL);
    bool ok = follower_take_chunk(follower, team->lead, row_limit, error);
    if (ok && follower_chunk(follower).size)
        push(&team->out, *taken = follower);
    else
        follower_free(follower);
    return ok;
}

/* The followers stay their threads'. */
static void put_chunks_back(TextTeam *team) {
    Buffer chunks = {0};
    Follower *in_order = NULL;
    while (team->out)
        push(&in_order, pop(&team->out));
    while (in_order)
        buffer_append_text(&chunks, follower_chunk(pop(&in_order)));
    window_put_back(&team->lead->input.window, buffer_text(&chunks));
    buffer_free(&chunks);
    team->alone = team->pause;
    team->pause = MIN(team->pause * 2, LONGEST_PAUSE);
}

/* Returns the link to the follower once its chunk is the earliest, or NULL if that has gone back. */
static Follower **await_turn(TextTeam *team, const Follower *follower) {
    for (;; pthread_cond_wait(&team->turn_passed, &team->lock)) {
        Follower **link = &team->out;
        while (*link && *link != follower)
            link = &(*link)->next;
        if (!*link || !follower->next)
            return *link ? link : NULL;
    }
}

/* Gives up the lock while it reads. The batch stays empty if the chunk does not count. */
static void read_chunk(TextTeam *team, Follower *follower, Batch *batch) {
    pthread_mutex_unlock(&team->lock);
    bool is_good = follower_read(follower, batch);
    pthread_mutex_lock(&team->lock);
    Follower **link = await_turn(team, follower);
    if (link && is_good && follower_hand_in(follower, team->lead, batch)) {
        push(&team->idle, pop(link));
        team->pause -= team->pause > 1;
    } else {
        if (link)
            put_chunks_back(team);
        follower_free(follower);
        batch_clear(batch);
    }
    pthread_cond_broadcast(&team->turn_passed);
}

static bool read_next(TextTeam *team, Batch *batch, Error *error) {
    Follower *follower;
    if (!take_chunk(team, batch->row_limit, &follower, error))
        return false;
    if (follower) {
        read_chunk(team, follower, batch);
    } else if (team->out) {
        pthread_cond_wait(&team->turn_passed, &team->lock);
    } else {
        dismiss_idle(team);
        team->alone -= team->alone > 0;
        return text_decoder_next(team->lead, batch, &team->ended, error);
    }
    return true;
}

bool text_team_next(TextTeam *team, Batch *batch, bool *ended, Error *error) {
    pthread_mutex_lock(&team->lock);
    team->first_batch = team->first_batch ? team->first_batch : batch;
    team->is_shared |= batch != team->first_batch;
    bool ok = team->failure.class == ERROR_NONE;
    if (!ok)
        *error = team->failure;
    else if (!team->ended && !(ok = read_next(team, batch, error)))
        team->failure = *error;
    *ended = team->ended;
    pthread_mutex_unlock(&team->lock);
    return ok;
}
