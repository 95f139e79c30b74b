#include "api/warnings.h"

#include <pthread.h>
#include <stdlib.h>

#include "data/json_tree.h"
#include "service/json_log.h"

static void keep(void *messages, LogLevel level, const char *message, const char *remedy) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    char *text = message_with_remedy(message, remedy);
    pthread_mutex_lock(&lock);
    if (level != LOG_INFO)
        json_array_append_new(messages, tree_string(text));
    pthread_mutex_unlock(&lock);
    free(text);
}

const Log *warnings_start(Warnings *warnings) {
    warnings->messages = json_array();
    warnings->log = (Log){keep, warnings->messages};
    return &warnings->log;
}
