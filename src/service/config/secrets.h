/* Secrets at rest: sealed with AES-256-GCM under a key that lies in a file of its own. Any thread. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct SecretKey {
    unsigned char bytes[32];
} SecretKey;

/* Reads the key, and first makes one if there is no such file. */
MUST_CHECK bool secret_key_load(const char *path, SecretKey *key, Error *error);

/* Gives printable text. It opens only for the same `purpose`, so it cannot be moved to another's record. */
const char *secret_seal(const SecretKey *key, const char *purpose, const char *secret, Arena *arena);

/* NULL if it was sealed under another key or purpose, or has been altered. */
const char *secret_open(const SecretKey *key, const char *purpose, const char *sealed, Arena *arena);

/* In hexadecimal. */
const char *secret_random(size_t bytes, Arena *arena);
const char *secret_hash(const char *secret, Arena *arena);
