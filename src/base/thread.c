#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, Error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = status;
    return status == 0 || FAIL_ERRNO(error, "Cannot start a thread");
}

void thread_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t micros) {
    int64_t deadline = clock_steady() + micros;
    struct timespec until = {.tv_sec = deadline / MICROS_PER_SECOND, .tv_nsec = deadline % MICROS_PER_SECOND * 1000};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
}
