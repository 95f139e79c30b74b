/* What of a message is shown to someone who may not read the table's data. Any message may quote a value or a header,
 * from dray, a library or the warehouse. So all is withheld but the few beginnings that are known to quote none, and
 * a message that nobody thought of, or that an earlier dray stored, is safe. Any thread. */
#pragma once

#include "base/arena.h"

/* Gives the message itself if all of it is safe; else its safe beginning, if any, and a sentence about the rest. */
const char *withhold_data(const char *message, Arena *arena);
