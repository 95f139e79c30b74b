/* BigQuery's way of quoting names, for dialects that quote as PostgreSQL does. Any thread. */
#pragma once

#include "base/buffer.h"

/* Appends the SQL with `a.b` and `a`.`b` as "a"."b". Of three parts or more, a first that is the project is left out.
 * Strings, quoted names, comments and a backtick that is never closed stay as they are. */
void backticks_rewrite(const char *sql, const char *project, Buffer *out);
