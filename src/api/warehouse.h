/* What the routes that touch a project's warehouse share. The call's thread. */
#pragma once

#include "api/call.h"
#include "load/commands/open_table.h"

#define BIGQUERY_DATASET BIGQUERY_PROJECT "/datasets/{dataset}"
#define BIGQUERY_TABLE BIGQUERY_DATASET "/tables/{table}"
#define OWN_TABLE OWN_PROJECT "/datasets/{dataset}/tables/{table}"

#define BIGQUERY_PAGING "maxResults# pageToken"

/* In each of these, the caller closes what it passes even after a failure. */
MUST_CHECK bool call_open_warehouse(Call *call, DestinationAccess access, Destination **destination, Error *error);

/* The call's destination; else the one that holds its dataset, or its transfer's; else the embedded one. */
MUST_CHECK bool call_find_warehouse(Call *call, const char **url, Error *error);

/* Takes the body's `destination`, if it has one and the caller may use it. */
MUST_CHECK bool call_choose_destination(Call *call, Error *error);

/* Fails with ERROR_USAGE unless call->dataset could be a user's. */
MUST_CHECK bool call_check_dataset(Call *call, Error *error);

/* The same, and fails with ERROR_NOT_FOUND unless it exists. */
MUST_CHECK bool call_open_dataset(Call *call, DestinationAccess access, Destination **destination, Error *error);

/* Reads call->table, which may have a $ suffix, into an address. */
MUST_CHECK bool call_address_table(Call *call, TableAddress *address, Error *error);

/* Fails with ERROR_NOT_FOUND, and on a suffix that is not one of the table's partitions by its form. */
MUST_CHECK bool call_open_table(Call *call, DestinationAccess access, OpenTable *table, Error *error);

/* Runs the user's SQL as the driver's `select` does, with the caller's permissions and the call's time limit. */
MUST_CHECK bool call_select(Call *call, const char *sql, const char *default_dataset, Schema *columns,
                            const RowSink *sink, Error *error);

/* Returns false. */
bool call_fail_too_large(Call *call, uint64_t limit, Error *error);

/* A whole number of the body, which may be written as a string. Leaves *count alone when it is absent. */
MUST_CHECK bool call_body_count(const Call *call, const char *path, int64_t *count, Error *error);

/* Whether a parameter of the query is true. */
bool call_switch(const Call *call, const char *name);

/* Fails if the body has a value, other than an empty one, at one of the paths. These end with NULL. */
MUST_CHECK bool call_refuse_fields(const Call *call, const char *const *paths, Error *error);
