/* MERGE, as SQL that drivers share. Called inside a commit's transaction, once its rows and entries are in place. */
#pragma once

#include "dest/destination.h"

/* For each key that the `fresh` objects have in the table, keeps the latest row: by its object's time of modification,
 * then its object's key, then its place in the object. No version of an object counts as older than an earlier one, and
 * on a tie the later wins. `fresh` is a query for their file ids, or a list of them. A key with a null in it equals no
 * other. The ledger counts the rows that each object lost. */
MUST_CHECK bool merge_rows(Destination *destination, const Commit *commit, const char *fresh, Error *error);

/* Before those entries' rows go, marks the objects that may have lost keys to them as due. `entries` is a query for
 * their file_id. */
MUST_CHECK bool merge_mark_losers(Destination *destination, const char *entries, Error *error);
