/* Columns whose type something of the user's keeps from changing, such as a view or a policy. The objects that call for
 * such a change are set aside, and every run tries them again. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/schema/evolution.h"

/* Zeroed is none. */
typedef struct BlockedColumns {
    struct BlockedColumn *first;
    Arena arena;
} BlockedColumns;

void blocked_columns_free(BlockedColumns *blocked);

/* After a change of the table has failed with `error`, tries each new type by itself, and commits none. Returns whether
 * that has shown a column to be blocked which was not known to be. No commit may be open. */
bool blocked_columns_find(BlockedColumns *blocked, const Evolution *evolution, const Error *error);

/* Fails the members that have been read, and call for another type in a blocked column. Accepts NULL. */
void blocked_columns_refuse(const BlockedColumns *blocked, const Evolution *evolution, Group *group);
