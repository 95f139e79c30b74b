/* Keeps a deletion from erasing rows that no run could load again: those of objects that dray deleted after loading,
 * and adopted ones. Both checks fail with ERROR_TABLE if there are any. The destination's thread. */
#pragma once

#include "load/commands/open_table.h"

/* Of the table, or of the partition that its address names. */
MUST_CHECK bool only_copy_check_table(const OpenTable *table, Error *error);

MUST_CHECK bool only_copy_check_dataset(Destination *destination, const char *dataset, Error *error);
