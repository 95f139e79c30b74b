/* Patterns for keys. One * stands for any text. Of two or more, each stays within a folder. Any thread. */
#pragma once

#include "base/text.h"

size_t wildcard_count(const char *pattern);

/* What comes before the first wildcard, or the first stand-in for a runtime parameter. */
Text wildcard_lead(const char *pattern);

bool wildcard_matches(const char *pattern, const char *key);

/* For a pattern with two or more *, and a folder that ends in a slash. Returns the part of the pattern that is left for
 * what lies in the folder, or NULL if nothing there can match. */
const char *wildcard_enter(const char *pattern, const char *folder);
