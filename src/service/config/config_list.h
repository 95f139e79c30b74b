/* Transfers as the API shows them, with the state of their runs. Called on the connection's thread. */
#pragma once

#include "service/config/config.h"

/* Which transfers to show. Borrowed. */
typedef struct ConfigQuery {
    const char *project;
    const char *location; /* NULL for any */
    const char *id;       /* NULL for all */
    const char *after;    /* the page token; NULL at first */
    int64_t limit;
    bool hides_implied; /* leaves out a disposition that was not given */
} ConfigQuery;

/* Appends transfers as the API shows them, by their ids, with commas between. *next is NULL after the last page. */
MUST_CHECK bool configs_append(Database *db, const ConfigQuery *query, Buffer *out, Arena *arena, const char **next,
                               Error *error);
