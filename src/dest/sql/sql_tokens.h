/* The tokens of users' SQL, in dialects that quote and comment as PostgreSQL does. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool sql_is_word_character(char c);

/* These take the start of a token, and return what follows it. A string, a quoted name or a comment is one token. */
const char *sql_skip_word(const char *at);
const char *sql_skip_token(const char *at);

size_t sql_count_statements(const char *sql);
