#include "base/resources.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/buffer.h"

/* The libraries' code, the sorts and a group's notes. */
#define FIXED_MEMORY (112 * MIB)

/* A row group in the making, with its share of everything else. */
#define MEMORY_PER_THREAD (96 * MIB)

/* Several runs, the service's clients and the warehouses need descriptors too. */
#define FILES_PER_CONNECTION 8

static size_t thread_limit;
static uint64_t memory_limit;

void resources_limit(size_t threads, uint64_t memory) {
    thread_limit = threads;
    memory_limit = memory;
}

/* A container sees all of its host's cores, and may use only its quota of them. */
static size_t cores_by_quota(void) {
    Buffer text = {0};
    char *rest = NULL;
    double quota = buffer_append_path(&text, "/sys/fs/cgroup/cpu.max") ? strtod(buffer_string(&text), &rest) : 0;
    double period = rest && quota > 0 ? strtod(rest, NULL) : 0;
    buffer_free(&text);
    return period > 0 ? (size_t)ceil(quota / period) : SIZE_MAX;
}

static size_t count_cores(void) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    size_t quota = cores_by_quota();
    return MIN(count, quota);
}

static uint64_t eighths(uint64_t count) {
    return memory_limit ? (memory_limit - FIXED_MEMORY) / 8 * count : UINT64_MAX;
}

size_t resources_threads(void) {
    size_t wanted = thread_limit ? thread_limit : count_cores();
    return MAX(MIN(wanted, eighths(8) / MEMORY_PER_THREAD), 1);
}

uint64_t resources_for_read_ahead(void) {
    return eighths(1);
}

uint64_t resources_for_warehouse(void) {
    return eighths(5);
}

void resources_raise_file_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

size_t resources_connections(void) {
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) == 0 ? MAX(files.rlim_cur / FILES_PER_CONNECTION, 1) : SIZE_MAX;
}
