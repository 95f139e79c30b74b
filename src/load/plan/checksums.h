/* Reads listed objects only to learn whether they have the bytes of a version that the ledger knows. One thread. */
#pragma once

#include "base/sorter.h"
#include "load/read/digest.h"
#include "store/store.h"

/* Its strings are empty where they do not apply. */
typedef struct Checksums {
    const char *key;
    const char *digest;
    const char *md5;    /* which is the ETag of most uploads in one part */
    ErrorClass failure; /* that concerns this object alone, or ERROR_NONE */
    const char *message, *remedy;
} Checksums;

/* Gathers objects, so that many are fetched at once. Start from the first two members. */
typedef struct Checksummer {
    Store *store;
    Sorter *results; /* gets a record for each, which begins with its key */
    Object *objects;
    size_t count, capacity;
    bool wants_md5;
    Arena arena;
} Checksummer;

MUST_CHECK bool checksummer_add(Checksummer *checksummer, const Object *object, bool wants_md5, Error *error);

/* Reads the rest if `ok`, frees the checksummer, and returns whether all went well. */
MUST_CHECK bool checksummer_end(Checksummer *checksummer, bool ok, Error *error);

/* The strings are borrowed from the record. */
Checksums unpack_checksums(Text record);
