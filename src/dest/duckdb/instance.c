#include "dest/duckdb/instance.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/resources.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "dest/duckdb/crash.h"
#include "dest/duckdb/duck.h"
#include "dest/sql.h"

#define LOCK_RETRY_INTERVAL (50 * MICROS_PER_MILLISECOND)

/* For all of the service's queries on one file together. */
#define READERS_MEMORY GIB

struct DuckInstance {
    struct DuckInstance *next;
    char *path;
    bool is_read_only;
    bool is_stand_in; /* an empty database for a file that is not there, which nobody need share or wait for */
    bool is_marked;
    duckdb_database database;
    size_t references;
    int64_t greatest_id;
    uint64_t load_memory;
    int readers;                 /* under ACCESS_SERVE */
    pthread_mutex_t memory_lock; /* of those two, and of DuckDB's limit, which follows from them */
};

static pthread_mutex_t instances_lock = PTHREAD_MUTEX_INITIALIZER;
static DuckInstance *instances;

static bool start_database(const char *path, duckdb_database *database, Error *error) {
    char *spill_folder = string_printf("%s.tmp", path);
    char *threads = string_printf("%zu", resources_threads());
    duckdb_config config;
    duckdb_create_config(&config);
    duckdb_set_config(config, "autoinstall_known_extensions", "false");
    duckdb_set_config(config, "temp_directory", spill_folder);
    duckdb_set_config(config, "threads", threads);
    char *problem = NULL;
    bool ok = duckdb_open_ext(NULL, database, config, &problem) == DuckDBSuccess || duck_fail(problem, error);
    duckdb_free(problem);
    duckdb_destroy_config(&config);
    free(spill_folder);
    free(threads);
    return ok;
}

static bool attach(Duck *duck, const char *path, const char *alias, bool is_read_only, Error *error) {
    return sql_run(&duck->base, error, "ATTACH %L AS %N (TYPE DUCKDB, READ_ONLY %B)", path, alias, is_read_only);
}

/* A process that dies while DuckDB creates a file leaves one that never opens, so it is made aside. */
static bool create_file(Duck *duck, const char *path, Error *error) {
    char *aside = string_printf("%s.%s.new", path, uuid_new().text);
    bool ok = path_make_parents(path, error) && attach(duck, aside, "aside", false, error) &&
              sql_run(&duck->base, error, "DETACH aside");
    if (ok && link(aside, path) != 0 && access(path, F_OK) != 0 && rename(aside, path) != 0)
        ok = FAIL_ERRNO(error, "Cannot create %s", path);
    unlink(aside);
    free(aside);
    /* Another process may have come first, and have removed this one's. */
    return ok || access(path, F_OK) == 0;
}

static bool file_exists(const char *path) {
    return access(path, F_OK) == 0 || errno != ENOENT;
}

static bool attach_file(Duck *duck, DuckInstance *instance, Error *error) {
    bool exists = file_exists(instance->path);
    instance->is_stand_in = !exists && instance->is_read_only;
    if (instance->is_stand_in)
        return sql_run(&duck->base, error, "ATTACH ':memory:' AS " CATALOG);
    if (!(exists || create_file(duck, instance->path, error)) ||
        !attach(duck, instance->path, CATALOG, instance->is_read_only, error))
        return false;
    if (instance->is_read_only)
        return true;
    duck_remove_asides(instance->path);
    return instance->is_marked = duck_mark_in_use(instance->path, error);
}

/* After a checkpoint has failed, DuckDB refuses every statement on the file. */
static bool is_sound(const DuckInstance *instance) {
    Duck duck = {.base.driver = &DUCKDB_DRIVER};
    Error ignored;
    bool ok = duckdb_connect(instance->database, &duck.connection) == DuckDBSuccess &&
              sql_run(&duck.base, &ignored, "USE " CATALOG);
    duckdb_disconnect(&duck.connection);
    return ok;
}

/* Closing makes a checkpoint too, and only a log that stays shows that it failed. */
static void close_instance(DuckInstance *instance) {
    bool may_unmark = instance->is_marked && is_sound(instance);
    duckdb_close(&instance->database);
    char *log = string_printf("%s.wal", instance->path);
    if (may_unmark && !file_exists(log))
        duck_unmark(instance->path);
    free(log);
    free(instance->path);
    free(instance);
    /* glibc would keep the memory of a query for as long as the service lives. */
    malloc_trim(0);
}

static bool open_instance(const char *path, bool is_read_only, DuckInstance **opened, Error *error) {
    DuckInstance *instance = NEW(DuckInstance);
    *instance = (DuckInstance){.next = instances,
                               .path = string_copy(path),
                               .is_read_only = is_read_only,
                               .memory_lock = PTHREAD_MUTEX_INITIALIZER};
    Duck duck = {.base.driver = &DUCKDB_DRIVER};
    bool ok = start_database(path, &instance->database, error) &&
              (duckdb_connect(instance->database, &duck.connection) == DuckDBSuccess || duck_fail(NULL, error)) &&
              attach_file(&duck, instance, error) && duck_register_stage(duck.connection, error);
    duckdb_disconnect(&duck.connection);
    if (ok)
        *opened = instances = instance;
    else
        close_instance(instance);
    return ok;
}

/* The service opens the file for writing even to read it, so that its loads can join. Where another program's reading
 * rules that out, they must wait anyway. */
static bool open_for(const char *path, const DestinationOptions *options, DuckInstance **opened, Error *error) {
    DestinationAccess access = options->access;
    duck_mend(path, options->log);
    if (access == ACCESS_SERVE && file_exists(path) && open_instance(path, false, opened, error))
        return true;
    return open_instance(path, access_only_reads(access), opened, error);
}

/* Fails with ERROR_CONFLICT while someone holds the file. */
static bool try_to_acquire(const char *path, const DestinationOptions *options, DuckInstance **acquired, Error *error) {
    pthread_mutex_lock(&instances_lock);
    DuckInstance *instance = instances;
    while (instance && (instance->is_stand_in || strcmp(instance->path, path) != 0))
        instance = instance->next;
    bool ok = instance || open_for(path, options, &instance, error);
    if (ok && instance->is_read_only && !access_only_reads(options->access))
        ok = FAIL(error, ERROR_CONFLICT, "The file is being read.");
    if (ok) {
        instance->references++;
        *acquired = instance;
    }
    pthread_mutex_unlock(&instances_lock);
    return ok;
}

static void log_wait(const Log *log, const char *path, const char *message) {
    static const char INTRODUCTION[] = "lock is held in ";
    const char *holder = strstr(message, INTRODUCTION);
    holder = holder ? holder + strlen(INTRODUCTION) : "another program";
    const char *end = strstr(holder, ". ");
    log_printf(log, LOG_INFO, "Waiting for %.*s, which has %s open.",
               (int)(end ? (size_t)(end - holder) : strlen(holder)), holder, path);
}

bool duck_instance_acquire(const DestinationOptions *options, const char *path, DuckInstance **instance, Error *error) {
    char *resolved = path_resolve(path);
    bool ok;
    for (int tries = 0; !(ok = try_to_acquire(resolved, options, instance, error)); tries++) {
        if (error->class != ERROR_CONFLICT)
            break;
        if (tries == 0)
            log_wait(options->log, resolved, error->message);
        if (!cancel_sleep(options->cancel, LOCK_RETRY_INTERVAL, error))
            break;
    }
    free(resolved);
    return ok;
}

void duck_instance_release(DuckInstance *instance) {
    pthread_mutex_lock(&instances_lock);
    if (--instance->references == 0) {
        DuckInstance **link = &instances;
        while (*link != instance)
            link = &(*link)->next;
        *link = instance->next;
        close_instance(instance);
    }
    pthread_mutex_unlock(&instances_lock);
}

bool duck_instance_connect(DuckInstance *instance, duckdb_connection *connection, Error *error) {
    if (duckdb_connect(instance->database, connection) != DuckDBSuccess)
        return duck_fail(NULL, error);
    Duck duck = {.base.driver = &DUCKDB_DRIVER, .connection = *connection};
    return sql_run(&duck.base, error, "USE " CATALOG "; DETACH DATABASE IF EXISTS memory; SET TimeZone = 'UTC'");
}

int64_t duck_instance_take_ids(DuckInstance *instance, int64_t greatest_stored, size_t count) {
    pthread_mutex_lock(&instances_lock);
    int64_t first = MAX(instance->greatest_id, greatest_stored) + 1;
    instance->greatest_id = first + (int64_t)count - 1;
    pthread_mutex_unlock(&instances_lock);
    return first;
}

uint64_t duck_instance_raise_memory(DuckInstance *instance, uint64_t bytes) {
    pthread_mutex_lock(&instance->memory_lock);
    bytes = instance->load_memory = MIN(MAX(instance->load_memory, bytes), resources_for_warehouse());
    pthread_mutex_unlock(&instance->memory_lock);
    return bytes;
}

/* DuckDB has one limit for all connections, so readers bring their own share to it. The statement bypasses the check
 * of a connection that only reads. */
bool duck_instance_count_reader(DuckInstance *instance, Destination *destination, int change, Error *error) {
    Duck duck = {.base = *destination, .connection = ((Duck *)destination)->connection};
    pthread_mutex_lock(&instance->memory_lock);
    instance->readers += change;
    uint64_t limit = instance->load_memory + (instance->readers ? READERS_MEMORY : 0);
    bool ok = !limit || sql_run(&duck.base, error, "SET memory_limit = '%I bytes'", (int64_t)limit);
    pthread_mutex_unlock(&instance->memory_lock);
    return ok;
}
