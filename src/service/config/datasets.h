/* Datasets: the schemas of a project's warehouse, and what the service's database knows of them besides. One that a
 * load created is known to the warehouse alone. Called on the connection's thread. */
#pragma once

#include "dest/destination.h"
#include "service/service.h"

#define DEFAULT_LOCATION "us"

/* A location is only a label here. Gives its one spelling, such as us, europe or asia-east1. Fails with ERROR_USAGE. */
MUST_CHECK bool location_parse(const char *text, Arena *arena, const char **location, Error *error);

/* Opens a warehouse for a call. While another process has it, waits until `limit` is requested, and then fails with
 * ERROR_BUSY. The destination borrows the limit and the arena. In a service, ACCESS_READ means ACCESS_SERVE. */
MUST_CHECK bool warehouse_open(Service *service, const char *url, DestinationAccess access, const Cancel *limit,
                               Arena *arena, Destination **destination, Error *error);

/* Both fail with ERROR_NOT_FOUND. */
MUST_CHECK bool dataset_require(Destination *destination, const char *project, const char *dataset, Error *error);
MUST_CHECK bool dataset_locate(Service *service, Database *db, const char *project, const char *dataset,
                               const Cancel *limit, Arena *arena, const char **location, Error *error);

/* A record is what clients have set on a dataset, which a name without a table stands for, or on a table. Loading gives
 * a new object, even on failure, and an empty one where there is no record. */
MUST_CHECK bool record_load(Database *db, const char *project, TableName name, json_t **document, Error *error);
MUST_CHECK bool record_save(Database *db, const char *project, TableName name, const json_t *document, Error *error);

/* A dataset takes along the records of its tables, and the roles that were granted on it. */
MUST_CHECK bool record_remove(Database *db, const char *project, TableName name, Error *error);

/* Of a dataset, as location_parse spells it. */
MUST_CHECK bool record_location(const json_t *document, Arena *arena, const char **location, Error *error);
