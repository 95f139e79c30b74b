/* Threads, on top of pthreads. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Starts a thread that leaves signals to the main one. The caller joins it. */
MUST_CHECK bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument, Error *error);

/* pthread_cond_wait that gives up after a while. */
void thread_wait_for(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t micros);

/* These tell ThreadSanitizer of an order that a library keeps out of its sight: what a thread did before it gave an
 * address comes before what another does after taking it. In other builds they do nothing. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define THREAD_GIVE(address) __tsan_release(address)
#define THREAD_TAKE(address) __tsan_acquire(address)
#else
#define THREAD_GIVE(address) ((void)(address))
#define THREAD_TAKE(address) ((void)(address))
#endif
