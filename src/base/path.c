#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

char *path_resolve(const char *path) {
    char *resolved = realpath(path, NULL);
    if (resolved || strcmp(path, ".") == 0)
        return resolved ? resolved : string_copy(path);
    const char *slash = strrchr(path, '/');
    char *folder = !slash ? string_copy(".") : text_copy(text_between(path, MAX(slash, path + 1)));
    char *parent = path_resolve(folder);
    resolved =
        string_printf("%s%s%s", parent, text_ends_with(text_of(parent), "/") ? "" : "/", slash ? slash + 1 : path);
    free(folder);
    free(parent);
    return resolved;
}

bool path_make_parents(const char *path, Error *error) {
    char *folder = string_copy(path);
    bool ok = true;
    for (char *slash = folder; ok && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        ok = mkdir(folder, 0700) == 0 || errno == EEXIST || FAIL_ERRNO(error, "Cannot create the folder %s", folder);
    }
    free(folder);
    return ok;
}

bool path_create_private(const char *path, Error *error) {
    struct stat status;
    return stat(path, &status) == 0 || mknod(path, S_IFREG | 0600, 0) == 0 || stat(path, &status) == 0 ||
           FAIL_ERRNO(error, "Cannot create %s", path);
}

char *path_of_installed(const char *name) {
    static const char *const FOLDERS[] = {"", "../lib/dray/", "../"};
    char program[PATH_MAX] = "";
    const char *slash = readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(FOLDERS); i++) {
        char *path = string_printf("%.*s/%s%s", (int)(slash - program), program, FOLDERS[i], name);
        if (access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}
