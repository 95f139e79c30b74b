/* The services that share one database. Each counts its beats there, once a second, and watches the others' counts. One
 * that stands still for a lease of the watcher's own beats is struck off, so no two clocks are ever compared.
 *
 * Being struck off by mistake costs only work: the ledger keeps two attempts at a run from doubling a row.
 * The scheduler's thread, apart from the last function. */
#pragma once

#include "base/cancel.h"
#include "base/uuid.h"
#include "service/service.h"

/* The caller fills in the first, and calls replica_leave in any case. */
typedef struct Replica {
    Service *service;
    Uuid id;
    char *place;       /* its host and home */
    int64_t beat_time; /* by clock_steady */
    json_t *watched;   /* for each other's id, its beats and for how many of ours those have stood still */
} Replica;

/* Takes the place of an earlier service on the same home, whose lock the caller holds. */
MUST_CHECK bool replica_join(Replica *replica, const Cancel *stop, Error *error);

/* To be called often. Joins again if it was struck off. */
MUST_CHECK bool replica_beat(Replica *replica, Database *db, Error *error);

void replica_leave(Replica *replica);

/* Fails if the destination is a file, and there are several replicas. */
MUST_CHECK bool replicas_check_destination(Database *db, const char *url, Error *error);
