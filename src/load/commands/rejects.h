/* Goes through the dropped records of a table, and of the others that its template named. Runs on the caller's thread.
 */
#pragma once

#include <jansson.h>

#include "dest/ledger/ledger.h"
#include "load/session.h"

/* Start from the first two members, which are zeroed parts that it borrows and makes ready. If the request has a
 * source, only its objects count. */
typedef struct RejectWalk {
    Source *source;
    TableSession *session; /* its table's state is from before the page was read, so a commit on it finds the rejects
                              still there */
    RejectPage page;
    bool (*end_table)(void *context, Error *error); /* after its last page; may be NULL */
    int64_t file_id, row;                           /* of the last reject before the page */
} RejectWalk;

typedef Flow TakePage(void *context, Error *error);

/* After a conflict the page is read and taken anew.  */
MUST_CHECK bool rejects_walk(RejectWalk *walk, const LoadRequest *request, DestinationAccess access,
                             TakePage *take_page, void *context, Error *error);

MUST_CHECK bool reject_walk_covers(const RejectWalk *walk, const StoredReject *reject, bool *covers, Error *error);

/* For the caller to free. */
char *stored_reject_uri(const StoredReject *reject);

/* As reject_to_json. */
json_t *stored_reject_to_json(const StoredReject *reject, const char *column, const char *reason);

/* Gives each as such an object, which is borrowed for the call. */
MUST_CHECK bool rejects_list(const LoadRequest *request,
                             Flow (*visit)(void *context, const json_t *reject, Error *error), void *context,
                             Error *error);
