/* A table that a command or a call looks at or changes, outside any run. The destination's thread. */
#pragma once

#include <jansson.h>

#include "dest/destination.h"
#include "load/params/table_address.h"

/* Start from zeroed, fill in the first two members, and close it even after a failure. */
typedef struct OpenTable {
    TableAddress address;
    Destination *destination;
    TableState state;
} OpenTable;

/* Both read the state. The second fails with ERROR_NOT_FOUND unless the table exists. */
MUST_CHECK bool table_read(OpenTable *table, Error *error);
MUST_CHECK bool table_find(OpenTable *table, Error *error);

void table_close(OpenTable *table);

/* That of its $ suffix, or NULL. */
static inline const int64_t *table_partition(const OpenTable *table) {
    return table->address.names_partition ? &table->address.partition_time : NULL;
}

/* A new object, as dray show prints it. */
MUST_CHECK bool table_describe(const OpenTable *table, json_t **facts, Error *error);

/* Makes a commit that loads nothing, and reads the state anew. It needs ACCESS_LOAD, as does the next. */
MUST_CHECK bool table_commit(OpenTable *table, const TableShape *after, Erasure erasure, int64_t now, Error *error);

/* Drops the table or view, or erases the partition that is named, so that its objects load afresh. */
MUST_CHECK bool table_drop(OpenTable *table, int64_t now, Error *error);
