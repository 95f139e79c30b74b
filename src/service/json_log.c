#include "service/json_log.h"

#include "base/clock.h"
#include "base/memory.h"
#include "data/json_tree.h"

void json_log(LogLevel level, const char *event, json_t *fields) {
    static const char *const LEVELS[] = {[LOG_INFO] = "info", [LOG_WARNING] = "warning", [LOG_ERROR] = "error"};
    json_t *record = json_pack("{so ss ss}", "time", tree_time(clock_now()), "level", LEVELS[level], "event", event);
    json_object_update_new(record, fields);
    /* Plain ASCII cannot steer a terminal. */
    char *line = json_dumps(record, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(record);
}

void json_log_error(const char *event, json_t *fields, const Error *error) {
    char *message = message_with_remedy(error->message, error->remedy);
    fields = fields ? fields : json_object();
    tree_set(fields, "message", tree_string(message));
    json_log(LOG_ERROR, event, fields);
    free(message);
}

char *message_with_remedy(const char *message, const char *remedy) {
    return string_printf("%s%s%s", message, *remedy ? " " : "", remedy);
}
