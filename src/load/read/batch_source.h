/* Hands a group's rows, with their lineage, to the destination's threads as they ask for them.
 *
 * A thread keeps to an object of its own while there are objects enough, and then joins the others' until all end.
 *
 * At the first surprise the reader fails, so that the write is abandoned. feed_survey then reads on. */
#pragma once

#include "load/read/reading.h"

typedef struct Feed Feed;

/* Starts the pass. It borrows both until feed_stop. */
MUST_CHECK bool feed_start(Pass *pass, const Commit *commit, size_t lanes, Feed **feed, Error *error);
void feed_stop(Feed *feed);

/* Its columns are the target's, and then dray's own. */
const BatchReader *feed_reader(const Feed *feed);

/* In place of that, a reader for one thread, which keeps to whole objects and notes them as its lane's. */
const BatchReader *feed_lane_reader(const Feed *feed, size_t lane);

/* Makes every reader fail with this error, unless they fail already. Any thread. */
void feed_fail(Feed *feed, const Error *error);

/* Starts the next object in the first lane, whose reader then ends with it. NOT_FOUND after the last. */
size_t feed_start_alone(Feed *feed);

/* Whether the rows given so far are not those that should be committed. No thread may be reading. */
bool feed_is_surprised(const Feed *feed);

/* Reads the rest, or enough of it to make progress, only for its findings. No other thread may be reading. */
MUST_CHECK bool feed_survey(Feed *feed, Error *error);
