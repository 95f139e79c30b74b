/* How commands reach a warehouse: directly, or through the service that has it. The main thread. */
#pragma once

#include "cli/client.h"
#include "cli/output/output.h"
#include "cli/place.h"
#include "load/params/table_address.h"

/* Two ways to print the same. Neither may print before it knows that it will not be refused. */
typedef struct Look {
    bool (*directly)(Invocation *invocation, Destination *destination, void *context, Error *error);
    bool (*by_service)(Invocation *invocation, void *context, Error *error);
    void *context;
    Subject subject;
} Look;

/* Asks the service with --api. Otherwise opens the warehouse for reading; while that is taken, asks the home's service
 * if one runs, and waits only for what that refuses. */
MUST_CHECK bool look_at_warehouse(Invocation *invocation, const Look *look, Error *error);

/* The name in --destination, or NULL, for a call that passes it on. Any other call refuses the flag. */
const char *take_destination(Invocation *invocation);

/* The name in a word, without PROJECT: before it, which becomes the invocation's project. */
const char *take_project(Invocation *invocation, const char *word);

/* Reads the command's one word. The caller frees the address either way. */
MUST_CHECK bool address_from_word(Invocation *invocation, TableAddress *address, Error *error);

/* Gives API/projects/PROJECT, and then /datasets/NAME and /tables/NAME as far as those are not NULL. */
MUST_CHECK bool warehouse_target(Invocation *invocation, const char *api, TableName name, const char **target,
                                 Error *error);

#define BIGQUERY_API "/bigquery/v2"
#define OWN_API "/dray/v1"

/* The name with its $ suffix, if it has one. */
TableName address_with_suffix(Invocation *invocation, const TableAddress *address);

/* Prints the columns and rows that a call gives. Takes the body, which may be NULL. */
MUST_CHECK bool print_grid(Invocation *invocation, const char *target, json_t *body, Error *error);
