/* Learns about a new table's columns from the beginnings of a few objects. The run's thread. */
#pragma once

#include "load/read/group.h"
#include "load/schema/evolution.h"

/* Infers the columns if the evolving schema has none and, for a large new table, notes how their values are spread. An
 * object that fails here shapes nothing; the load proper will report it. */
MUST_CHECK bool sample_group(const LoadRun *run, Group *group, Evolution *evolution, Error *error);

/* Where the row that would name the table's columns shows nothing itself, the other objects that have been read may.
 * Returns whether they change how it is read. */
bool sample_hint_at_header(Group *group);
