/* How an object was first loaded, for reading it once more. Any thread. */
#pragma once

#include "dest/ledger/ledger.h"
#include "load/params/parameters.h"

/* What one load shared. At the front of records, it makes that load's objects sort together. */
void pack_origin(Buffer *record, const Miscount *miscount);
Miscount unpack_origin(Text *record);

/* The parameters by which a run reaches its store, with `path` in place of its source unless that is NULL. They borrow
 * from both. */
Params origin_source_params(const Params *params, const char *path);

/* The path of all objects in an entry's bucket, for the caller to free. */
char *origin_whole_bucket(const char *bucket);
