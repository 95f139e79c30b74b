#include "dest/sql/sql_tokens.h"

#include <ctype.h>

#include "base/text.h"

bool sql_is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

const char *sql_skip_word(const char *at) {
    while (sql_is_word_character(*at) || *at == '$')
        at++;
    return at;
}

static const char *skip_quoted(const char *at, bool has_escapes) {
    char quote = *at++;
    for (; *at; at++) {
        if (at[1] && ((has_escapes && *at == '\\') || (*at == quote && at[1] == quote)))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return at;
}

static const char *skip_block_comment(const char *at) {
    int depth = 0;
    do {
        int change = at[0] == '/' && at[1] == '*' ? 1 : at[0] == '*' && at[1] == '/' ? -1 : 0;
        depth += change;
        at += change ? 2 : 1;
    } while (depth && *at);
    return at;
}

/* $tag$...$tag$, or else a lone dollar, as of a parameter. */
static const char *skip_dollars(const char *at) {
    size_t size = 1;
    while (sql_is_word_character(at[size]) && !is_digit(at[1]))
        size++;
    if (at[size++] != '$')
        return at + 1;
    const char *end = at + size;
    while (*end && strncmp(end, at, size) != 0)
        end++;
    return *end ? end + size : end;
}

const char *sql_skip_token(const char *at) {
    if (*at == '\'' || *at == '"')
        return skip_quoted(at, false);
    if ((*at == 'e' || *at == 'E') && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (at[0] == '-' && at[1] == '-')
        return at + strcspn(at, "\r\n");
    if (at[0] == '/' && at[1] == '*')
        return skip_block_comment(at);
    return *at == '$' ? skip_dollars(at) : sql_is_word_character(*at) ? sql_skip_word(at) : at + 1;
}

size_t sql_count_statements(const char *sql) {
    size_t count = 0;
    for (bool is_between = true; *sql; sql = sql_skip_token(sql)) {
        if (isspace((unsigned char)*sql) || (sql[0] == '-' && sql[1] == '-') || (sql[0] == '/' && sql[1] == '*'))
            continue;
        count += is_between && *sql != ';';
        is_between = *sql == ';';
    }
    return count;
}
