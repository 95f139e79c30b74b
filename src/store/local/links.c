#include "store/local/links.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"

/* Only the longest part of the path that is there can be one. */
char *find_dangling_link(const char *path) {
    char *part = string_copy(path);
    struct stat status;
    for (char *slash; lstat(part, &status) != 0 && (slash = strrchr(part, '/'));)
        *slash = '\0';
    if (*part && stat(part, &status) != 0)
        return part;
    free(part);
    return NULL;
}
