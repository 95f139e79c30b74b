/* Asks the store whether the objects of some of the ledger's entries are still there. The session's thread. */
#pragma once

#include "load/plan/ledger_diff.h"
#include "load/session.h"

/* Borrowed. */
typedef struct PresenceQuery {
    const FileSelection *files; /* of the session's tables */
    /* Whether an entry counts although that version has gone. May be NULL. */
    bool (*is_excused)(const void *context, const Standing *standing);
    const void *context;
    bool needs_reading; /* an archived object does not count */
} PresenceQuery;

/* It lists what their keys begin with, with the request's credentials, and fails with ERROR_USAGE if they lie in
 * several buckets, or in another than the request's source. */
MUST_CHECK bool count_present(const TableSession *session, const PresenceQuery *query, uint64_t *present, Error *error);
