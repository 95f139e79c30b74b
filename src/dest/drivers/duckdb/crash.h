/* Lets a DuckDB file recover from a process that died with it open. Paths are absolute. One thread at a time for each
 * file. Closing any descriptor of a file drops all of the process's locks on it, DuckDB's too, so duck_recover and
 * duck_mark_close are called only while DuckDB does not have the file. */
#pragma once

#include "base/log.h"

/* FILE.in-use, which lies beside the database while dray may write it, and outlives a crash. */
typedef struct DuckMark DuckMark;

/* If a mark was left and nobody holds the file, repairs the blocks that the mark proves were torn by a checkpoint, and
 * keeps a copy of each. Any other damage is left for DuckDB to report. */
MUST_CHECK bool duck_recover(const char *path, const Log *log, Error *error);

/* Locks the file as DuckDB does, recovers it and marks it. Fails with ERROR_CONFLICT while another process has it. */
MUST_CHECK bool duck_mark_create(const char *path, const Log *log, DuckMark **mark, Error *error);

/* Once DuckDB has the file. It drops the lock for a moment as it opens it, when another process may mark it. */
MUST_CHECK bool duck_mark_confirm(DuckMark *mark, Error *error);

/* Before anything that may start a checkpoint, brings the mark up to date with the last one. */
MUST_CHECK bool duck_mark_renew(DuckMark *mark, Error *error);

/* Frees it, and deletes its file if the database `is_clean` and no other process has marked that since. */
void duck_mark_close(DuckMark *mark, bool is_clean);

/* Removes what earlier attempts to create the file have left. */
void duck_remove_asides(const char *path);
