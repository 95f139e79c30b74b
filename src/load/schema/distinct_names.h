/* A warehouse cuts a long name, and dray gives a reserved one a prefix, so two columns could be stored under one name.
 * The later of them is then called by the beginning of its name and a digest of all of it. Any thread. */
#pragma once

#include "dest/dialect.h"

/* Returns a new column as it can join the schema: itself, or renamed, with its strings in the arena. */
Field distinct_name_field(const SqlDialect *dialect, const Schema *schema, const Field *field, Arena *arena);

/* `width` is the number of columns in its schema. */
bool distinct_name_is_renamed(const SqlDialect *dialect, const Field *field, size_t width);

/* For each column that was renamed so, makes the key of the name that it stands for lead to it. */
void distinct_names_add_keys(const SqlDialect *dialect, const Schema *schema, TextMap *by_key);
