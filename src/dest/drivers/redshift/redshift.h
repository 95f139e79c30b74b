/* The driver for Amazon Redshift: what its files share. The DestinationDriver and the StagedOperations say what each
 * function must do. */
#pragma once

#include "dest/drivers/postgres/link.h"
#include "dest/drivers/staged/bucket.h"

#define MAX_TEXT_BYTES 65535
#define TEXT_TYPE "VARCHAR(65535)" /* Redshift's TEXT is VARCHAR(256) */
#define BYTES_TYPE "VARBYTE(1024000)"

/* Of bytes, and of a JSON text. COPY takes a SUPER of 1 MB from CSV. */
#define MAX_VALUE_BYTES 1000000

/* COPY may take even a quoted field for its null marker, and the usual \N is a text that files do hold. */
#define NULL_MARKER "~dray~null~"

/* A URL, read. Its owner calls redshift_address_free. */
typedef struct RedshiftAddress {
    PgLogins logins;
    const char *iam_role; /* NULL if COPY uses the staging keys */
    StagingBucket bucket; /* whose arena has the strings */
} RedshiftAddress;

typedef struct Redshift {
    Staged staged;
    RedshiftAddress address;
    PgLink link;
    bool only_reads;
} Redshift;

MUST_CHECK bool redshift_address_read(const char *url, RedshiftAddress *address, Error *error);
void redshift_address_free(RedshiftAddress *address);
bool redshift_inspect(const char *url, Arena *arena, AddressFacts *facts, Error *error);

/* The link, watching the Cancel of the moment. */
static inline PgLink *redshift_link(Redshift *redshift) {
    redshift->link.cancel = redshift->staged.cancel;
    return &redshift->link;
}

bool redshift_query(Destination *destination, const char *sql, const RowSink *sink, Error *error);
bool redshift_select(Destination *destination, const UserQuery *query, Schema *columns, const RowSink *sink,
                     Error *error);
CommitOutcome redshift_transact(Staged *staged, const GuardedScript *script, Error *error);

/* After a failure: waits and returns true if it may pass, and `*attempts`, which starts at 0, allows another. */
bool redshift_tries_again(Redshift *redshift, int *attempts, Error *error);

bool redshift_describe(Destination *destination, TableName name, CatalogEntry *entry, Error *error);
void redshift_append_type(const Field *field, Buffer *sql);
bool redshift_is_decimal(const Field *field); /* stored as one, and not as text */
bool redshift_holds(const Column *column, size_t row, Buffer *why);

bool redshift_can_retype(const Field *from, const Field *to);
bool redshift_change_if(Staged *staged, const GuardedScript *script, Error *error);
bool redshift_reshape(Staged *staged, const Commit *commit, const Reshaping *reshaping, bool is_empty, Error *error);

extern const StagedOperations REDSHIFT_OPERATIONS;
