/* Gives a stream's bytes in any order, by keeping all of them: in memory, or in a nameless file if they are many. */
#pragma once

#include "format/typed/typed.h"

#define SPOOL_MEMORY (16 * MIB)

/* Reads the stream to its end. */
MUST_CHECK bool spool_open(Stream *stream, Ranges **spool, Error *error);

/* Accepts NULL. */
void spool_close(Ranges *spool);
