#include "service/run/run_log.h"

#include "base/memory.h"
#include "service/json_log.h"
#include "service/run/runs.h"

#define MAX_MESSAGES 1000

static uint64_t hash_of(const char *message) {
    Arena arena = {0};
    uint64_t hash = strtoull(secret_hash(message, &arena) + 48, NULL, 16);
    arena_free(&arena);
    return hash;
}

/* A log that cannot be written is no reason to stop a load. */
static void store(const RunLog *log, LogLevel level, const char *text) {
    Database *db = NULL;
    Error error;
    if (!service_connect(log->service, &db, &error) ||
        !run_add_message(db, log->run_id, service_now(log->service), level, text, &error))
        json_log_error("run_log_failed", json_pack("{ss}", "run", log->run_id), &error);
    service_disconnect(log->service, db);
}

static void write_message(void *context, LogLevel level, const char *message, const char *remedy) {
    RunLog *log = context;
    char *text = message_with_remedy(message, remedy);
    pthread_mutex_lock(&log->lock);
    if (level == LOG_ERROR) {
        log->locked.errors_hash += hash_of(message);
        log->locked.first_error = log->locked.first_error ? log->locked.first_error : string_copy(text);
    }
    if (++log->locked.count <= MAX_MESSAGES)
        store(log, level, text);
    else if (log->locked.count == MAX_MESSAGES + 1)
        store(log, LOG_WARNING,
              "Further messages are left out. The transfer's files list each object with its reason.");
    pthread_mutex_unlock(&log->lock);
    free(text);
}

void run_log_init(RunLog *log, Service *service, const char *run_id) {
    *log = (RunLog){{write_message, log}, service, run_id, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void run_log_forget_errors(RunLog *log) {
    pthread_mutex_lock(&log->lock);
    free(log->locked.first_error);
    log->locked.first_error = NULL;
    log->locked.errors_hash = 0;
    pthread_mutex_unlock(&log->lock);
}

void run_log_free(RunLog *log) {
    pthread_mutex_destroy(&log->lock);
    free(log->locked.first_error);
}
