/* Takes the rows of one run or one object out of their tables, in one commit, or in one for each table that
 * path_pattern has chosen. Runs on the caller's thread. */
#pragma once

#include <jansson.h>

#include "load/load.h"

#define LAST_RUN "last"

/* One of the first two is set. Borrowed. */
typedef struct UndoOptions {
    const char *run_id; /* or LAST_RUN, for the latest that still has objects in the table */
    const char *uri;    /* all of its versions */
    bool skips;         /* the objects are dismissed, and do not load again until they are rewritten */
    bool is_forced;
    bool is_dry;

    /* NULL unless the request is that of a transfer with a dated path. It is called before the rows go, in case the
     * process dies, and again afterwards, in case a run went over the periods in between. */
    const PeriodSink *periods;
} UndoOptions;

/* The request needs only its table, and credentials to see whether the objects are still there. Gives a new object:
 * `files`, `rows`, `will_load_again`, the `run_times` under which those had loaded, and a `message`. Unless it is
 * forced, fails with ERROR_PRECONDITION where the table would not be as it was, or rows would be lost for good. */
MUST_CHECK bool undo_run(const LoadRequest *request, const UndoOptions *options, json_t **report, Error *error);
