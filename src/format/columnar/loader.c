#include "format/columnar/loader.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/thread.h"

#define MODULE_FILE "dray-columnar.so"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const Module *loaded;
static sem_t has_tried;

/* Only the environment can tell liborc where time zones are, and it is safe to change only before threads start. The
 * system's own folder may be missing, or lack the old names that Java writes, such as US/Pacific. */
__attribute__((constructor)) static void name_zone_folder(void) {
    char *folder = path_of_installed("share/zoneinfo");
    if (folder)
        setenv("TZDIR", folder, 0);
    free(folder);
}

static bool open_library(Error *error) {
    char *path = path_of_installed(MODULE_FILE);
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    bool is_there = path != NULL;
    free(path);
    loaded = library ? dlsym(library, MODULE_SYMBOL) : NULL;
    if (loaded)
        return true;
    error_set(error, ERROR_SYSTEM, "Cannot load the reader of Parquet and ORC: %s.",
              is_there ? dlerror() : MODULE_FILE " is missing");
    return ADVISE(error, "Link to dray, and do not copy it: it needs the files that were built or installed with it.");
}

/* A library may take the thread that runs its constructors for the main one, which never ends. Arrow's mimalloc does:
 * it tears its main heap down with that thread, and hands the remains to the next one that is given the same stack. So
 * the module is loaded by a thread of its own, which then sleeps for as long as the process lives. */
static void *host_module(void *error) {
    bool ok = open_library(error);
    sem_post(&has_tried);
    if (!ok)
        return NULL;
    for (;;)
        pause();
}

static bool load(Error *error) {
    pthread_t host;
    sem_init(&has_tried, 0, 0);
    if (!thread_start(&host, host_module, error, error))
        return false;
    pthread_detach(host);
    while (sem_wait(&has_tried) != 0)
        continue;
    return loaded != NULL;
}

bool module_load(const Module **module, Error *error) {
    pthread_mutex_lock(&lock);
    bool ok = loaded || load(error);
    *module = loaded;
    pthread_mutex_unlock(&lock);
    return ok;
}
