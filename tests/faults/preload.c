/* Preloaded into dray, so that the program itself has no code for faults. Before each write to disk and each call to
 * DuckDB it names the step on the socket FAULTS_SOCKET, and does as run.py answers. It also skips waits, by moving the
 * steady clock on. Any thread may call. */
#include <curl/curl.h>
#include <dlfcn.h>
#include <duckdb.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLACE(type, name, ...)                                                                                       \
    type replace_##name(__VA_ARGS__) __asm__(#name);                                                                   \
    type replace_##name(__VA_ARGS__)
#define REAL(name) ((__typeof__(replace_##name) *)dlsym(RTLD_NEXT, #name))

#define BILLION 1000000000LL
#define PAGE 4096
#define IDLE_POLL_MILLISECONDS 1000
#define LONGEST_POLL_MILLISECONDS 10

typedef enum Answer { GO = '.', FAIL = 'E', FULL = 'F', HALF = 'H', FAIL_AFTER = 'A', SKIP = 'S' } Answer;

static int line = -1;
static atomic_llong skipped_nanos;

/* The programs that dray starts are left alone. */
__attribute__((constructor)) static void connect_line(void) {
    const char *number = getenv("FAULTS_SOCKET");
    line = number ? (int)strtol(number, NULL, 10) : -1;
    fcntl(line, F_SETFD, FD_CLOEXEC);
    unsetenv("LD_PRELOAD");
}

/* Where a build for coverage writes its counts as it exits, which is no step of a load. */
static bool is_coverage_file(const char *subject) {
    const char *extension = strrchr(subject, '.');
    return extension && strcmp(extension, ".gcda") == 0;
}

static Answer ask(const char *verb, const char *subject) {
    if (is_coverage_file(subject))
        return GO;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char question[512], answer = GO;
    snprintf(question, sizeof question, "%s %s", verb, subject);
    pthread_mutex_lock(&lock);
    if (send(line, question, strlen(question), MSG_NOSIGNAL) > 0)
        /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): each answer must reach the thread that asked */
        while (recv(line, &answer, 1, 0) < 0 && errno == EINTR)
            continue;
    pthread_mutex_unlock(&lock);
    return (Answer)answer;
}

/* The disk */

static Answer ask_of_file(const char *verb, int file) {
    struct stat facts;
    char link[32], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    bool is_file = file > STDERR_FILENO && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
    return is_file && readlink(link, path, sizeof path - 1) > 0 ? ask(verb, path) : GO;
}

static bool fails(Answer answer) {
    if (answer == FAIL || answer == FULL)
        errno = answer == FULL ? ENOSPC : EIO;
    return answer == FAIL || answer == FULL;
}

REPLACE(ssize_t, write, int file, const void *bytes, size_t size) {
    Answer answer = ask_of_file("write", file);
    return fails(answer) ? -1 : REAL(write)(file, bytes, answer == HALF ? (size + 1) / 2 : size);
}

/* A page that is overwritten is never torn, short of a power cut. */
REPLACE(ssize_t, pwrite, int file, const void *bytes, size_t size, off_t offset) {
    Answer answer = ask_of_file("write", file);
    size_t half = size >= 2 * PAGE ? size / 2 / PAGE * PAGE : size;
    return fails(answer) ? -1 : REAL(pwrite)(file, bytes, answer == HALF ? half : size, offset);
}

REPLACE(size_t, fwrite, const void *items, size_t size, size_t count, FILE *file) {
    return count && fails(ask_of_file("buffer", fileno(file))) ? 0 : REAL(fwrite)(items, size, count, file);
}

REPLACE(int, fflush, FILE *file) {
    return file && fails(ask_of_file("flush", fileno(file))) ? EOF : REAL(fflush)(file);
}

/* What a killed process has written stays, so the wait for the disk is spared. */
REPLACE(int, fsync, int file) {
    return fails(ask_of_file("sync", file)) ? -1 : 0;
}

REPLACE(int, ftruncate, int file, off_t size) {
    return fails(ask_of_file("truncate", file)) ? -1 : REAL(ftruncate)(file, size);
}

REPLACE(int, open, const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    int mode = flags & O_CREAT ? va_arg(more, int) : 0;
    va_end(more);
    return flags & O_CREAT && fails(ask("create", path)) ? -1 : REAL(open)(path, flags, mode);
}

REPLACE(int, mkostemp, char *pattern, int flags) {
    return fails(ask("create", pattern)) ? -1 : REAL(mkostemp)(pattern, flags);
}

REPLACE(int, mkdir, const char *path, mode_t mode) {
    return access(path, F_OK) != 0 && fails(ask("create", path)) ? -1 : REAL(mkdir)(path, mode);
}

REPLACE(int, link, const char *from, const char *to) {
    return fails(ask("link", to)) ? -1 : REAL(link)(from, to);
}

REPLACE(int, rename, const char *from, const char *to) {
    return fails(ask("link", to)) ? -1 : REAL(rename)(from, to);
}

REPLACE(int, remove, const char *path) {
    return access(path, F_OK) == 0 && fails(ask("remove", path)) ? -1 : REAL(remove)(path);
}

REPLACE(int, unlink, const char *path) {
    return access(path, F_OK) == 0 && fails(ask("remove", path)) ? -1 : REAL(unlink)(path);
}

/* DuckDB */

/* A COMMIT that fails ends its transaction, one way or the other. Before its USE, a connection may have no catalog. */
static const char *statement_to_run(const char *sql) {
#define FAILURE "SELECT system.main.error('the warehouse has failed')"
    Answer answer = ask("sql", sql);
    if (answer == FAIL_AFTER)
        return "COMMIT; " FAILURE;
    return answer != FAIL ? sql : strcmp(sql, "COMMIT") == 0 ? "ROLLBACK; " FAILURE : FAILURE;
}

REPLACE(idx_t, duckdb_extract_statements, duckdb_connection connection, const char *sql,
        duckdb_extracted_statements *statements) {
    return REAL(duckdb_extract_statements)(connection, statement_to_run(sql), statements);
}

REPLACE(duckdb_state, duckdb_query, duckdb_connection connection, const char *sql, duckdb_result *result) {
    return REAL(duckdb_query)(connection, statement_to_run(sql), result);
}

/* Time */

static struct timespec moved(const struct timespec *time, long long nanos) {
    nanos += time->tv_sec * BILLION + time->tv_nsec;
    return (struct timespec){nanos / BILLION, nanos % BILLION};
}

REPLACE(int, clock_gettime, clockid_t clock, struct timespec *now) {
    int status = REAL(clock_gettime)(clock, now);
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW)
        *now = moved(now, skipped_nanos);
    return status;
}

REPLACE(int, pthread_cond_clockwait, pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
        const struct timespec *until) {
    struct timespec real = moved(until, clock == CLOCK_MONOTONIC ? -skipped_nanos : 0);
    return REAL(pthread_cond_clockwait)(condition, lock, clock, &real);
}

REPLACE(int, usleep, useconds_t micros) {
    if (ask("sleep", "") != SKIP)
        return REAL(usleep)(micros);
    skipped_nanos += micros * 1000LL;
    return 0;
}

static bool has_calls(CURLM *multi) {
    CURL **(*get_handles)(CURLM *) = dlsym(RTLD_NEXT, "curl_multi_get_handles");
    CURL **handles = get_handles(multi);
    bool has = handles[0];
    free(handles);
    return has;
}

/* A short wait without a call is the pause before another attempt. With one, time flies while its server stalls. */
REPLACE(CURLMcode, curl_multi_poll, CURLM *multi, struct curl_waitfd *more, unsigned count, int milliseconds,
        int *ready) {
    if (!has_calls(multi)) {
        bool is_pause = milliseconds < IDLE_POLL_MILLISECONDS;
        skipped_nanos += is_pause ? milliseconds * 1000000LL : 0;
        return REAL(curl_multi_poll)(multi, more, count, is_pause ? 0 : milliseconds, ready);
    }
    int events = 0, wait = milliseconds < LONGEST_POLL_MILLISECONDS ? milliseconds : LONGEST_POLL_MILLISECONDS;
    CURLMcode code = REAL(curl_multi_poll)(multi, more, count, wait, &events);
    if (!events && wait && ask("wait", "") == SKIP)
        skipped_nanos += 20 * BILLION;
    if (ready)
        *ready = events;
    return code;
}
