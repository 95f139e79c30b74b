#include "dest/sql/backticks.h"

#include "dest/sql/sql.h"
#include "dest/sql/sql_tokens.h"

static const char *closing_backtick(const char *at) {
    return *at == '`' ? strchr(at + 1, '`') : NULL;
}

/* Gathers a name whose later parts may be in backticks or bare, without the backticks. */
static const char *take_name(const char *at, Buffer *name) {
    for (;; at++) {
        const char *closing = closing_backtick(at), *end = closing ? closing + 1 : sql_skip_word(at);
        buffer_append_text(name, closing ? text_between(at + 1, closing) : text_between(at, end));
        at = end;
        if (*at != '.' || !(closing_backtick(at + 1) || sql_is_word_character(at[1])))
            return at;
        buffer_append_char(name, '.');
    }
}

static void append_name(char *name, const char *project, Buffer *out) {
    size_t size = strlen(project);
    if (strncmp(name, project, size) == 0 && (name[size] == '.' || name[size] == ':') && strchr(name + size + 1, '.'))
        name += size + 1;
    while (name) {
        const char *part = strsep(&name, ".");
        sql_append(out, name ? "%N." : "%N", part);
    }
}

void backticks_rewrite(const char *sql, const char *project, Buffer *out) {
    Buffer name = {0};
    for (const char *end; *sql; sql = end) {
        if (closing_backtick(sql)) {
            buffer_clear(&name);
            end = take_name(sql, &name);
            append_name((char *)buffer_string(&name), project, out);
        } else {
            end = sql_skip_token(sql);
            buffer_append_text(out, text_between(sql, end));
        }
    }
    buffer_free(&name);
}
