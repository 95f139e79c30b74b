/* Finds out how many requests to have under way at once. Where the time of a reply is mostly distance, twice as many
 * take no longer, so it doubles them. Where they only queue, it stops. When the server says to slow down, it halves
 * them, and from then on adds one at a time. It does no I/O. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEFAULT_REQUESTS 32
#define MAX_REQUESTS 256

/* Times are by clock_steady. */
typedef struct Pace {
    size_t limit, most;
    int64_t changed_at; /* an attempt that started earlier says nothing of the present limit */
    bool was_throttled;

    /* A round is as many replies as the limit. */
    size_t replies;
    int64_t total_wait, best_mean_wait;
    bool was_reached; /* set by the owner whenever the limit holds a request back */
} Pace;

Pace pace_start(size_t most);

/* A good reply began to arrive. */
void pace_note_reply(Pace *pace, int64_t started, int64_t now);

/* The server refused an attempt for the rate of requests, while `running` were under way. */
void pace_note_throttling(Pace *pace, int64_t started, int64_t now, size_t running);
