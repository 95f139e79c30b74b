/* What a snowflake:// URL says, and signing in by it. One thread at a time. */
#pragma once

#include "base/http.h"
#include "data/jwt.h"
#include "dest/drivers/staged/bucket.h"

/* Who signs in, and how. What is not given is NULL. */
typedef struct Login {
    const char *user;
    const char *role; /* as it is stored */
    const char *token, *private_key, *private_key_file, *passphrase;
} Login;

typedef struct Account {
    const char *name;     /* as it stands in the host's name */
    const char *endpoint; /* SCHEME://HOST[:PORT] */
    Login login;
    Login reader;                     /* for SQL through the API; zeroed if there is none */
    const char *database, *warehouse; /* as they are stored; the second may be NULL */
    const char *stage;                /* safe to put in SQL */
    UrlSettings settings;
    StagingBucket bucket;
    EVP_PKEY *key; /* NULL with a token, and until account_load_key */
    Arena arena;
} Account;

/* Reads no file. Fails with ERROR_USAGE. The caller frees the account either way. */
MUST_CHECK bool account_init(Account *account, const char *url, Error *error);
void account_free(Account *account);

/* As DestinationDriver.inspect. */
bool account_inspect(const char *url, Arena *arena, AddressFacts *facts, Error *error);

/* That of `login`. */
MUST_CHECK bool account_load_key(Account *account, Error *error);

/* Adds the headers that say who calls. */
MUST_CHECK bool account_sign(const Account *account, HttpCall *call, Error *error);
