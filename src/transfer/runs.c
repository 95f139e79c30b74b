#include "transfer/runs.h"

#include <stdlib.h>

#include "data/json_text.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "transfer/schedule.h"

#define RETENTION (90 * MICROS_PER_DAY)
#define PURGE_BATCH 500

const char *const RUN_STATE_NAMES[] = {
    "TRANSFER_STATE_UNSPECIFIED",  [RUN_PENDING] = "PENDING", [RUN_RUNNING] = "RUNNING",
    [RUN_SUCCEEDED] = "SUCCEEDED", [RUN_FAILED] = "FAILED",   [RUN_CANCELLED] = "CANCELLED",
};

const char *const SEVERITY_NAMES[] = {"MESSAGE_SEVERITY_UNSPECIFIED", "INFO", "WARNING", "ERROR"};

const char *run_document(const Config *config, const char *run_id, bool is_scheduled, Arena *arena) {
    static const char *const COPIED[] = {"destinationDatasetId", "dataSourceId", "params", "notificationPubsubTopic",
                                         "emailPreferences"};
    json_t *document = json_pack("{so}", "name", json_sprintf("%s/runs/%s", config_name(config), run_id));
    for (size_t i = 0; i < COUNT_OF(COPIED); i++)
        tree_set(document, COPIED[i], json_incref(tree_get(config->document, COPIED[i])));
    const char *schedule = tree_text(config->document, "schedule");
    if (is_scheduled)
        tree_set(document, "schedule", json_string(schedule ? schedule : DEFAULT_SCHEDULE));
    const char *text = tree_dump(document, arena);
    json_decref(document);
    return text;
}

bool run_create(Database *db, const Config *config, const NewRun *run, int64_t now, Uuid *id, Error *error) {
    *id = uuid_new();
    Arena arena = {0};
    bool ok = DB_RUN(db, error,
                     "INSERT INTO runs (id, config_id, origin, period, run_time, schedule_time, document, state,"
                     " due_time, update_time, announced) VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0, 0, ?)",
                     TEXT(id->text), TEXT(config->id), TEXT(run->origin), TEXT(run->period), INTEGER(run->run_time),
                     INTEGER(run->schedule_time), TEXT(run_document(config, id->text, run->period, &arena)),
                     TEXT(run->announced));
    arena_free(&arena);
    return ok && run_set_state(db, id->text, RUN_PENDING, now, error);
}

bool run_set_state(Database *db, const char *run_id, RunState state, int64_t now, Error *error) {
    return DB_RUN(db, error, "UPDATE runs SET state = ?, update_time = ? WHERE id = ?", INTEGER(state), INTEGER(now),
                  TEXT(run_id)) &&
           DB_RUN(db, error, "UPDATE configs SET state = ? WHERE id = (SELECT config_id FROM runs WHERE id = ?)",
                  INTEGER(state), TEXT(run_id));
}

bool run_add_message(Database *db, const char *run_id, int64_t now, LogLevel level, const char *text, Error *error) {
    Buffer sound = {0};
    buffer_append_as_utf8(&sound, text_of(text));
    bool ok = DB_RUN(db, error,
                     "INSERT INTO messages (run_id, message_time, severity, message_text)"
                     " SELECT id, ?, ?, ? FROM runs WHERE id = ?",
                     INTEGER(now), INTEGER(level - LOG_INFO + 1), TEXT(buffer_string(&sound)), TEXT(run_id));
    buffer_free(&sound);
    return ok;
}

/* A page token is the numbers by which the page's first row sorts, joined by dots. */
static bool read_token(const char *token, int64_t *numbers, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = token ? strtoll(token, &end, 10) : INT64_MAX;
        if (token && (end == token || *end != (i + 1 < count ? '.' : '\0')))
            return FAIL(error, ERROR_USAGE, "pageToken is not one that this list gave.");
        token = token ? end + 1 : NULL;
    }
    return true;
}

#define RUN_COLUMNS                                                                                                    \
    "number, run_time, schedule_time, update_time, start_time, end_time, document, state, error_code, error_message,"  \
    " origin, retries, counters"

static void append_run(const DbRows *rows, bool is_dts_only, Buffer *out) {
    static const char *const TIMES[] = {"runTime", "scheduleTime", "updateTime", "startTime", "endTime"};
    buffer_append_string(out, row_text(rows, 6));
    out->size--;
    for (int i = 0; i < (int)COUNT_OF(TIMES); i++)
        if (row_text(rows, 1 + i))
            buffer_printf(out, ",\"%s\":\"%s\"", TIMES[i], rfc3339(row_integer(rows, 1 + i)).text);
    buffer_printf(out, ",\"state\":\"%s\",\"errorStatus\":{", RUN_STATE_NAMES[row_integer(rows, 7)]);
    if (row_text(rows, 9)) {
        buffer_printf(out, "\"code\":%s,\"message\":", row_text(rows, 8));
        json_quote(text_of(row_text(rows, 9)), out);
    }
    buffer_append_char(out, '}');
    if (!is_dts_only)
        buffer_printf(out, ",\"origin\":\"%s\",\"retries\":%s,\"counters\":%s", row_text(rows, 10), row_text(rows, 11),
                      row_text(rows, 12) ? row_text(rows, 12) : "{}");
    buffer_append_char(out, '}');
}

bool runs_append(Database *db, const RunQuery *query, Buffer *out, Arena *arena, const char **next, Error *error) {
    int64_t from[2];
    if (!read_token(query->after, from, COUNT_OF(from), error))
        return false;
    DbRows rows = DB_SELECT(db,
                            "SELECT " RUN_COLUMNS " FROM runs r WHERE config_id = ?1 AND (run_time, number) <= (?2, ?3)"
                            " AND (?4 = 0 OR (?4 >> state) & 1 = 1) AND (?5 = 0 OR NOT EXISTS (SELECT 1 FROM runs"
                            " WHERE config_id = ?1 AND (run_time, number) > (r.run_time, r.number)"
                            " AND run_time < (r.run_time / ?6 + 1) * ?6))"
                            " ORDER BY run_time DESC, number DESC LIMIT ?7",
                            TEXT(query->config_id), INTEGER(from[0]), INTEGER(from[1]), INTEGER(query->states),
                            INTEGER(query->is_latest), INTEGER(MICROS_PER_DAY), INTEGER(query->limit + 1));
    *next = NULL;
    for (int64_t count = 0; !*next && db_next(&rows); count++) {
        if (count == query->limit) {
            *next = arena_printf(arena, "%s.%s", row_text(&rows, 1), row_text(&rows, 0));
        } else {
            buffer_append_string(out, count ? "," : "");
            append_run(&rows, query->is_dts_only, out);
        }
    }
    return db_finish(&rows, error);
}

bool run_append(Database *db, const RunQuery *query, Buffer *out, Error *error) {
    DbRows rows = DB_SELECT(db, "SELECT " RUN_COLUMNS " FROM runs WHERE id = ? AND config_id = ?", TEXT(query->id),
                            TEXT(query->config_id));
    bool is_found = db_next(&rows);
    if (is_found)
        append_run(&rows, query->is_dts_only, out);
    return db_finish(&rows, error) && (is_found || FAIL(error, ERROR_NOT_FOUND, "Not found: Run %s.", query->id));
}

bool messages_append(Database *db, const MessageQuery *query, Buffer *out, Arena *arena, const char **next,
                     Error *error) {
    int64_t from;
    if (!read_token(query->after, &from, 1, error))
        return false;
    DbRows rows = DB_SELECT(db,
                            "SELECT number, message_time, severity, message_text FROM messages WHERE run_id = ?1"
                            " AND number <= ?2 AND (?3 = 0 OR (?3 >> severity) & 1 = 1) ORDER BY number DESC"
                            " LIMIT ?4",
                            TEXT(query->run_id), INTEGER(from), INTEGER(query->severities), INTEGER(query->limit + 1));
    *next = NULL;
    for (int64_t count = 0; !*next && db_next(&rows); count++) {
        if (count == query->limit) {
            *next = arena_string(arena, row_text(&rows, 0));
        } else {
            buffer_printf(out, "%s{\"messageTime\":\"%s\",\"severity\":\"%s\",\"messageText\":", count ? "," : "",
                          rfc3339(row_integer(&rows, 1)).text, SEVERITY_NAMES[row_integer(&rows, 2)]);
            json_quote(text_of(row_text(&rows, 3)), out);
            buffer_append_char(out, '}');
        }
    }
    return db_finish(&rows, error);
}

bool runs_purge(Database *db, int64_t now, bool *has_more, Error *error) {
    bool ok = DB_RUN(db, error, "DELETE FROM runs WHERE number IN (SELECT number FROM runs WHERE end_time < ? LIMIT ?)",
                     INTEGER(now - RETENTION), INTEGER(PURGE_BATCH));
    *has_more = ok && db_changes(db) == PURGE_BATCH;
    return ok &&
           DB_RUN(db, error, "DELETE FROM notifications WHERE run_id IS NULL AND create_time < ? AND due_time IS NULL",
                  INTEGER(now - RETENTION));
}
