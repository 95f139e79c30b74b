/* The commit protocol, for every destination. The run's thread. */
#pragma once

#include "load/session.h"

/* It must stay where it is, since the commit borrows the id. */
typedef struct Transaction {
    Commit commit;
    Uuid load_id;
    Destination *destination;
} Transaction;

/* Whether the table must be altered to have this shape; and whether even what the ledger says of it stays as it is. */
bool commit_must_reshape(const TableSession *session, const TableShape *after);
bool commit_keeps_shape(const TableSession *session, const TableShape *after);

/* Begins a commit that will leave the session's table in this shape. Unless it is then published, it must be abandoned,
 * even when this fails. */
MUST_CHECK bool commit_begin_in_connection(const TableSession *session, size_t connection, const TableShape *after,
                                           Erasure erasure, Transaction *transaction, Error *error);

/* The same in the first connection. */
MUST_CHECK bool commit_begin(const TableSession *session, const TableShape *after, Erasure erasure,
                             Transaction *transaction, Error *error);

/* Succeeds when the commit is known to have happened. ERROR_CONFLICT means that the plan is stale. */
MUST_CHECK bool commit_publish(Transaction *transaction, const Change *changes, size_t change_count, Error *error);

/* In every connection. Harmless when there is nothing to abandon. */
void commit_abandon(const TableSession *session);

/* Whole commits that stage nothing. */
MUST_CHECK bool commit_shape(const TableSession *session, const TableShape *after, Erasure erasure, Error *error);
MUST_CHECK bool commit_change(const TableSession *session, const Change *change, Error *error);

/* Reads the table's state after a commit of this run. Fails with ERROR_CONFLICT if another has followed it, unless that
 * is a sibling. */
MUST_CHECK bool commit_catch_up(TableSession *session, Error *error);
