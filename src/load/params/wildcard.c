#include "load/params/wildcard.h"

#include <ctype.h>

#include "base/memory.h"
#include "load/params/template.h"

size_t wildcard_count(const char *pattern) {
    return text_count(text_of(pattern), '*');
}

Text wildcard_lead(const char *pattern) {
    return (Text){pattern, strcspn(pattern, (const char[]){'*', ANY_DIGIT, ANY_WORD, '\0'})};
}

static bool matches(const char *pattern, const char *key, bool crosses_folders) {
    const char *after_star = NULL, *resume = NULL;
    while (*key) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = key;
        } else if (*pattern == *key || (*pattern == ANY_DIGIT && (is_digit(*key) || *key == ' '))) {
            pattern++;
            key++;
        } else if (*pattern == ANY_WORD && isalpha((unsigned char)*key)) {
            pattern += !isalpha((unsigned char)*++key);
        } else if (after_star && (crosses_folders || *resume != '/')) {
            pattern = after_star;
            key = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool wildcard_matches(const char *pattern, const char *key) {
    return matches(pattern, key, wildcard_count(pattern) == 1);
}

const char *wildcard_enter(const char *pattern, const char *folder) {
    const char *rest = pattern;
    for (const char *slash = folder; (slash = strchr(slash, '/')); slash++, rest++)
        if (!(rest = strchr(rest, '/')))
            return NULL;
    char *head = string_printf("%.*s", (int)(rest - pattern), pattern);
    bool fits = matches(head, folder, false);
    free(head);
    return fits ? rest : NULL;
}
