/* Where a load's messages go when the service runs it: into the run's stored log. Any thread may write to `log`. */
#pragma once

#include "base/log.h"
#include "service/service.h"

typedef struct RunLog {
    Log log;
    Service *service;
    const char *run_id;

    pthread_mutex_t lock;
    struct {
        size_t count;
        char *first_error;    /* or NULL */
        uint64_t errors_hash; /* of all errors, whatever their order */
    } locked;
} RunLog;

/* It must not move, and borrows the id. */
void run_log_init(RunLog *log, Service *service, const char *run_id);

/* Starts `first_error` and `errors_hash` anew, between two loads. */
void run_log_forget_errors(RunLog *log);

void run_log_free(RunLog *log);
