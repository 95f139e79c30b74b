/* SQL that comes through the API, and who may run it where only the warehouse's privileges can confine it. */
#pragma once

#include "base/error.h"

/* SQL from someone who may not touch the server. Borrowed. */
typedef struct UserQuery {
    const char *sql;
    const char *project;         /* which may begin a name in backticks */
    const char *default_dataset; /* of tables that are named without one; may be NULL */

    /* Asked for each table that it names. `dataset` is NULL for one that tells of all datasets. */
    bool (*may_read)(void *context, const char *dataset, Error *error);
    void *context;

    bool is_administrator; /* of the project, who may use the login with which dray loads */
} UserQuery;

/* What a statement reads cannot be told, so it takes the right to read the whole project; and an administrator, unless
 * the destination names a reader. `settings` are those that would name one. Fails with ERROR_DENIED. */
MUST_CHECK bool user_query_check_caller(const UserQuery *query, bool has_reader, const char *settings, Error *error);
