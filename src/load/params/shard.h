/* One share of a run, as one of several processes takes it. Any thread. */
#pragma once

#include "dest/table.h"
#include "load/params/settings.h"

#define MAX_SHARDS 10000

/* Reads I/N. Fails with ERROR_USAGE. */
MUST_CHECK bool shard_parse(const char *text, Shard *shard, Error *error);

uint64_t shard_hash(const char *text);
bool shard_has_key(Shard shard, const char *key);

/* Why a run with these parameters cannot be split, or NULL if it can. */
const char *shard_obstacle(const Params *params);

/* Leaves the settings with the shard's part of what a whole run may do. Fails with ERROR_USAGE. */
MUST_CHECK bool shard_divide(Shard shard, Settings *settings, Error *error);
