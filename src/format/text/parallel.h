/* Lets many threads read one stream of text, with the very rows, numbers, rejects and observations that one would get.
 *
 * 1. Under the lock, a thread cuts the next chunk off at what is probably the end of a record.
 * 2. It reads the chunk with a follower of its own, while others do the same.
 * 3. Chunks are handed in in their order. One counts only if all before it did, so it began where a record does.
 * 4. At the first that does not count, it and all later ones go back, and the lead reads on alone for a while.
 *
 * The lead reads only while no chunk is out. So whatever is unusual is met by it, and in order. */
#pragma once

#include "format/text/text_decoder.h"

typedef struct ParallelText ParallelText;

/* Borrows the lead until it is freed. */
ParallelText *parallel_text_new(TextDecoder *lead);

/* As decoder_next. Chunks are cut only once it has been called with a second batch, which stands for a second thread.
 */
MUST_CHECK bool parallel_text_next(ParallelText *parallel, Batch *batch, bool *ended, Error *error);

/* Accepts NULL. */
void parallel_text_free(ParallelText *parallel);
