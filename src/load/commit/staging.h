/* Brings a group's rows into one or more open commits. The run's thread, and one of its own for each further
 * connection. */
#pragma once

#include "load/commit/commit.h"
#include "load/read/reading.h"
#include "load/run.h"

/* It must stay where it is. */
typedef struct Connections {
    Transaction transactions[MAX_LOAD_CONNECTIONS];
    size_t count;
} Connections;

/* More than one only where each object may commit by itself, and the table already has this shape. */
size_t connections_wanted(const LoadRun *run, const Group *group, const TableShape *after);

/* Whether there would be more than one, here or in other shards, if only the table had this shape. */
bool connections_wait_for_shape(const LoadRun *run, const Group *group, const TableShape *after);

/* Begins a commit in each, or in fewer if the destination takes no more connections. */
MUST_CHECK bool connections_begin(LoadRun *run, size_t count, const TableShape *after, Erasure erasure,
                                  Connections *connections, Error *error);

/* When the pass must restart, it abandons the commits, and validates the rest. It fails with ERROR_DATA if the table
 * refuses rows; `one_by_one` then finds the objects that they are from, and sets those aside. */
MUST_CHECK bool stage_rows(Pass *pass, const Connections *connections, bool one_by_one, Error *error);
