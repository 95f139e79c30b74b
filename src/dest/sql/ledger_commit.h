/* The ledger's part of a commit, as SQL that drivers share. Called inside the commit's transaction. */
#pragma once

#include "dest/sql/ledger_format.h"

/* Gives the table a row in the ledger, with the sequence number 0, unless it has one. */
MUST_CHECK bool ledger_add_table(Destination *destination, const char *table_id, Error *error);

/* Advances the table's sequence number by one, or fails with ERROR_CONFLICT if another commit has. */
MUST_CHECK bool ledger_advance(Destination *destination, const Commit *commit, Error *error);

/* Advances it by a commit's step, from wherever it is. What was planned on the table then fails with a conflict. */
MUST_CHECK bool ledger_end_plans(Destination *destination, const char *table_id, Error *error);

/* Before the commit's entries and rows are added: retires the entries of what it erases, and deletes those rows. */
MUST_CHECK bool ledger_retire_erased(Destination *destination, const Commit *commit, Error *error);
MUST_CHECK bool commit_erase_rows(Destination *destination, const Commit *commit, Error *error);

MUST_CHECK bool ledger_record_shape(Destination *destination, const Commit *commit, Error *error);

/* Afterwards: records the commit and the table's shape, settles the earlier entries for the same keys, and deletes
 * replaced rows, and the rejects of objects that have left their table. The commit's own entries can be read in
 * `entries`, which as a rule is LEDGER_FILES. */
MUST_CHECK bool ledger_end_commit(Destination *destination, const Commit *commit, TableName entries, Error *error);

/* What it reads may be as it was before the commit. */
MUST_CHECK bool ledger_apply_change(Destination *destination, const Commit *commit, const Change *change, Error *error);

MUST_CHECK bool ledger_has_commit(Destination *destination, const Commit *commit, bool *found, Error *error);
