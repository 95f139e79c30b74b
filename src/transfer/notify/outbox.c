#include "transfer/notify/outbox.h"

#include <stdlib.h>

#include "data/json_tree.h"
#include "transfer/events.h"
#include "transfer/runs.h"

#define FIRST_BACKOFF (15 * MICROS_PER_SECOND)
#define LONGEST_BACKOFF MICROS_PER_HOUR
#define LIFETIME MICROS_PER_DAY

const char *const DELIVERY_STATE_NAMES[] = {"PENDING", "DELIVERED", "FAILED", "SKIPPED"};

static bool add(Database *db, const Config *config, const char *run_id, const char *arrival, NoticeEvent event,
                int64_t now, Error *error) {
    for (const Channel *const *each = CHANNELS; *each; each++) {
        const Channel *channel = *each;
        if (channel->is_wanted(config, event) &&
            !DB_RUN(db, error,
                    "INSERT INTO notifications (id, run_id, config_id, kind, server, event, state, create_time,"
                    " update_time, due_time, arrival) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8, ?8, ?9)",
                    TEXT(uuid_new().text), TEXT(run_id), TEXT(config->id), TEXT(channel->kind),
                    TEXT(channel->server ? channel->server(config) : channel->kind), INTEGER(event),
                    TEXT(DELIVERY_STATE_NAMES[DELIVERY_PENDING]), INTEGER(now), TEXT(arrival)))
            return false;
    }
    return true;
}

bool outbox_add(Database *db, const Config *config, const char *run_id, NoticeEvent event, int64_t now, Error *error) {
    return add(db, config, run_id, NULL, event, now, error);
}

bool outbox_add_arrival(Database *db, const Config *config, NoticeEvent event, const json_t *arrival, int64_t now,
                        Error *error) {
    Arena arena = {0};
    bool ok = add(db, config, NULL, tree_dump(arrival, &arena), event, now, error);
    arena_free(&arena);
    return ok;
}

bool outbox_find_due(Database *db, int64_t now, json_t *array, Error *error) {
    return DB_OBJECTS(db, array, error,
                      "SELECT id, server FROM notifications WHERE number IN (SELECT min(number) FROM notifications"
                      " WHERE due_time IS NOT NULL GROUP BY config_id, kind) AND due_time <= ? ORDER BY number",
                      INTEGER(now));
}

static bool read_run(Database *db, Notice *notice, Error *error) {
    RunQuery query = {notice->config.id, notice->run_id, .is_dts_only = notice->channel->is_dts_only};
    Buffer text = {0};
    if (run_append(db, &query, &text, error) && !(notice->run = json_loads(buffer_string(&text), 0, NULL)))
        error_set(error, ERROR_SYSTEM, "The stored record of the run %s is damaged.", notice->run_id);
    buffer_free(&text);
    return notice->run;
}

static bool take_notice(const DbRows *rows, Notice *notice, Error *error) {
    for (const Channel *const *channel = CHANNELS; *channel; channel++)
        if (strcmp((*channel)->kind, row_text(rows, 0)) == 0)
            notice->channel = *channel;
    notice->arrival = row_text(rows, 6) ? json_loads(row_text(rows, 6), 0, NULL) : NULL;
    if (!notice->channel || !(row_text(rows, 4) || notice->arrival))
        return FAIL(error, ERROR_SYSTEM, "The stored record of the notification %s is damaged.", notice->id);
    notice->event = (NoticeEvent)row_integer(rows, 1);
    notice->create_time = row_integer(rows, 2);
    notice->attempts = row_integer(rows, 3);
    notice->run_id = arena_string(&notice->arena, row_text(rows, 4));
    return config_load(rows->db, row_text(rows, 5), &notice->config, error) &&
           (!notice->run_id || read_run(rows->db, notice, error)) &&
           DB_TEXT(rows->db, &notice->arena, &notice->owner_email, error, "SELECT email FROM users WHERE name = ?",
                   TEXT(notice->config.owner));
}

bool outbox_read(Database *db, const char *id, Notice *notice, Error *error) {
    notice->id = arena_string(&notice->arena, id);
    DbRows rows = DB_SELECT(
        db, "SELECT kind, event, create_time, attempts, run_id, config_id, arrival FROM notifications WHERE id = ?",
        TEXT(id));
    bool ok = db_next(&rows) ? take_notice(&rows, notice, error)
                             : FAIL(error, ERROR_NOT_FOUND, "Not found: Notification %s.", id);
    return db_finish(&rows, error) && ok;
}

static DeliveryState judge(const Notice *notice, const Error *failure, int64_t now) {
    if (!failure)
        return DELIVERY_DELIVERED;
    if (!notice->recipient)
        return DELIVERY_SKIPPED;
    return failure->retry && now < notice->create_time + LIFETIME ? DELIVERY_PENDING : DELIVERY_FAILED;
}

static void log_attempt(const Notice *notice, DeliveryState state, json_t *message) {
    static const struct {
        LogLevel level;
        const char *name;
    } EVENTS[] = {
        [DELIVERY_PENDING] = {LOG_WARNING, "notification_retried"},
        [DELIVERY_DELIVERED] = {LOG_INFO, "notification_delivered"},
        [DELIVERY_FAILED] = {LOG_ERROR, "notification_failed"},
        [DELIVERY_SKIPPED] = {LOG_WARNING, "notification_skipped"},
    };
    event_log(EVENTS[state].level, EVENTS[state].name,
              json_pack("{ss ss* ss ss* sO*}", "transfer", config_name(&notice->config), "run", notice->run_id, "kind",
                        notice->channel->kind, "recipient", notice->recipient, "message", message));
}

bool outbox_settle(Service *service, Database *db, const Notice *notice, const Error *failure, Error *error) {
    int64_t now = service_now(service), backoff = MIN(FIRST_BACKOFF << MIN(notice->attempts, 16), LONGEST_BACKOFF);
    DeliveryState state = judge(notice, failure, now);
    char *text = failure ? message_with_remedy(failure->message, failure->remedy) : NULL;
    json_t *message = tree_string(text);
    free(text);
    bool ok = DB_RUN(db, error,
                     "UPDATE notifications SET state = ?, attempts = attempts + ?, recipient = ?, update_time = ?,"
                     " due_time = ?, last_error = coalesce(?, last_error) WHERE id = ?",
                     TEXT(DELIVERY_STATE_NAMES[state]), INTEGER(state != DELIVERY_SKIPPED), TEXT(notice->recipient),
                     INTEGER(now), state == DELIVERY_PENDING ? INTEGER(now + backoff) : TEXT(NULL),
                     TEXT(json_string_value(message)), TEXT(notice->id));
    if (ok) {
        service->metrics.deliveries[state]++;
        log_attempt(notice, state, message);
    }
    json_decref(message);
    return ok;
}

bool outbox_list(Database *db, const char *config_id, const char *run_id, json_t *array, Error *error) {
    return DB_OBJECTS(db, array, error,
                      "SELECT id, kind, recipient, state, attempts, last_error AS \"lastError\","
                      " CASE event WHEN ? THEN 'file.overdue' WHEN ? THEN 'file.arrived' END AS event,"
                      " create_time AS \"createTime\", update_time AS \"updateTime\", due_time AS \"nextAttemptTime\""
                      " FROM notifications WHERE config_id = ? AND run_id IS NOT DISTINCT FROM ? ORDER BY number",
                      INTEGER(EVENT_FILE_OVERDUE), INTEGER(EVENT_FILE_ARRIVED), TEXT(config_id), TEXT(run_id));
}
