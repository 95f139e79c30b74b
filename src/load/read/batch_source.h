/* Hands a group's rows, with their lineage, to the destination's threads as they ask for them.
 *
 * A thread keeps to an object of its own while there are objects enough, and then joins the others' until all end.
 *
 * Once the pass must restart, the reader fails, so that the write is abandoned. batch_source_validate then reads on. */
#pragma once

#include "load/read/reading.h"

typedef struct BatchSource BatchSource;

/* Starts the pass. It borrows both until batch_source_stop. */
MUST_CHECK bool batch_source_start(Pass *pass, const Commit *commit, size_t connections, BatchSource **batches,
                                   Error *error);
void batch_source_stop(BatchSource *batches);

/* Its columns are the target's, and then dray's own. */
const BatchReader *batch_source_reader(const BatchSource *batches);

/* In place of that, a reader for one thread, which keeps to whole objects and notes them as its connection's. */
const BatchReader *batch_source_connection_reader(const BatchSource *batches, size_t connection);

/* Makes every reader fail with this error, unless they fail already. Any thread. */
void batch_source_fail(BatchSource *batches, const Error *error);

/* Starts the next object in the first connection, whose reader then ends with it. NOT_FOUND after the last. */
size_t batch_source_start_alone(BatchSource *batches);

/* Whether the rows given so far are not those that should be committed. No thread may be reading. */
bool batch_source_needs_restart(const BatchSource *batches);

/* Reads the rest, or enough of it to make progress, only for its observations. No other thread may be reading. */
MUST_CHECK bool batch_source_validate(BatchSource *batches, Error *error);
