/* Paths of the local file system. Any thread. */
#pragma once

#include "base/error.h"

/* One spelling for a path, whether or not it exists: absolute, with the links and dots of its existing part resolved.
 * The caller frees it. */
char *path_resolve(const char *path);

/* Creates the folders above a path, for their owner alone. */
MUST_CHECK bool path_make_parents(const char *path, Error *error);

/* Creates an empty file for its owner alone, unless there is one. SQLite would make it readable by all. */
MUST_CHECK bool path_create_private(const char *path, Error *error);

/* Where a file or folder that comes with the program lies: beside it in a build, under ../lib/dray once installed, or
 * in the prefix of a conda environment. The caller frees it. NULL if it is in none of those. */
char *path_of_installed(const char *name);
