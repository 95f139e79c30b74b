/* What lies among data and is none, told by its key: markers, hidden and staging files, and what tools write beside
 * their results. Any thread. */
#pragma once

#include <stdbool.h>

/* Why the wildcards of a source pass over a key that they match, as a sentence; or NULL. What the source names is the
 * user's to load, whatever it is called. `source` and `prefix` are a selector's pattern and prefix. */
const char *non_data_reason(const char *source, const char *prefix, const char *key);

/* Whether a file in an archive is none. No source can spell such a name out, so only the surest signs count. */
bool non_data_in_archive(const char *path);

/* `path` is a key, or its end from a folder on. */
bool non_data_is_iceberg_metadata(const char *path);

/* The last part of the key that begins so, or NULL. */
const char *key_find_folder(const char *key, const char *folder);
