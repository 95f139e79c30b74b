/* Reads a chunk of an object's text beside the decoder that leads, knowing what that one knew when it was made. Its
 * rows count only if it met nothing that would have changed the lead, or been told to the user with its place.
 *
 * Calls that take the lead need the lead's lock. One thread at a time. */
#pragma once

#include "format/text/text_decoder.h"

typedef struct Follower {
    struct Follower *next; /* for its owner's lists */
    TextDecoder decoder;
    DecodeJob job;
    Observations observations;
    uint64_t lines; /* of the chunk that it has read */
} Follower;

/* Whether the lead has read enough, and found little enough, to be followed. */
bool follower_may_follow(const TextDecoder *lead);

/* `is_behind_others` says that other chunks lie between the lead's latest record and its first. */
Follower *follower_new(const TextDecoder *lead, bool is_behind_others);
void follower_free(Follower *follower);

/* Moves what are probably whole records, fewer than `row_limit`, out of the lead's window. There may be none. */
MUST_CHECK bool follower_take_chunk(Follower *follower, TextDecoder *lead, size_t row_limit, Error *error);

static inline Text follower_chunk(const Follower *follower) {
    return (Text){follower->decoder.input.window.data, follower->decoder.input.window.size};
}

/* Fills an empty batch. Returns whether the chunk was whole records, all of them good. */
bool follower_read(Follower *follower, Batch *batch);

/* Once all earlier chunks have been handed in: numbers the rows, and counts them as the lead's. Returns false, and does
 * nothing, if the lead must read the chunk itself. */
bool follower_hand_in(Follower *follower, TextDecoder *lead, Batch *batch);
