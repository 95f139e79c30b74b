#include "dest/drivers/duckdb/alarm.h"

#include "base/memory.h"
#include "base/thread.h"

#define LOOK_INTERVAL (50 * MICROS_PER_MILLISECOND)

struct DuckAlarm {
    duckdb_connection connection;
    const Cancel *cancel;
    const atomic_bool *flag;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool is_stopped;
};

/* It keeps interrupting, since DuckDB forgets an interruption when the next statement begins. */
static void *watch(void *argument) {
    DuckAlarm *alarm = argument;
    pthread_mutex_lock(&alarm->lock);
    while (!alarm->is_stopped) {
        if (cancel_requested(alarm->cancel) || *alarm->flag)
            duckdb_interrupt(alarm->connection);
        thread_wait_for(&alarm->stopped, &alarm->lock, LOOK_INTERVAL);
    }
    pthread_mutex_unlock(&alarm->lock);
    return NULL;
}

bool duck_alarm_start(duckdb_connection connection, const Cancel *cancel, const atomic_bool *flag, DuckAlarm **started,
                      Error *error) {
    DuckAlarm *alarm = NEW(DuckAlarm);
    *alarm =
        (DuckAlarm){connection, cancel, flag, .lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};
    bool ok = thread_start(&alarm->thread, watch, alarm, error);
    if (ok)
        *started = alarm;
    else
        free(alarm);
    return ok;
}

void duck_alarm_stop(DuckAlarm *alarm) {
    pthread_mutex_lock(&alarm->lock);
    alarm->is_stopped = true;
    pthread_cond_signal(&alarm->stopped);
    pthread_mutex_unlock(&alarm->lock);
    pthread_join(alarm->thread, NULL);
    free(alarm);
}
