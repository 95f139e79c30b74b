#include "transfer/config.h"

#include "base/memory.h"
#include "data/json_text.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "transfer/allowed.h"
#include "transfer/home.h"
#include "transfer/runs.h"
#include "transfer/schedule.h"

static bool take_config(const DbRows *rows, Config *config, Error *error) {
    config->project = arena_string(&config->arena, row_text(rows, 0));
    config->location = arena_string(&config->arena, row_text(rows, 1));
    config->owner = arena_string(&config->arena, row_text(rows, 2));
    config->document = json_loads(row_text(rows, 3), 0, NULL);
    config->secrets = json_loads(row_text(rows, 4), 0, NULL);
    config->anchor_time = row_integer(rows, 5);
    config->next_run_time = row_text(rows, 6) ? row_integer(rows, 6) : SCHEDULE_NEVER;
    return (config_name(config) && config->secrets) ||
           FAIL(error, ERROR_SYSTEM, "The stored record of the transfer %s is damaged.", config->id);
}

bool config_load(Database *db, const char *id, Config *config, Error *error) {
    config->id = arena_string(&config->arena, id);
    DbRows rows = DB_SELECT(
        db, "SELECT project, location, owner, document, secrets, anchor_time, next_run_time FROM configs WHERE id = ?",
        TEXT(id));
    bool ok = db_next(&rows) ? take_config(&rows, config, error)
                             : FAIL(error, ERROR_NOT_FOUND, "Not found: Transfer %s.", id);
    return db_finish(&rows, error) && ok;
}

void config_free(Config *config) {
    json_decref(config->document);
    json_decref(config->secrets);
    arena_free(&config->arena);
    *config = (Config){0};
}

bool config_has_new_secret(const Config *config, const char *path) {
    const char *text = tree_text(config->document, path);
    return text && !text_ends_with(text_of(text), HIDDEN);
}

static const char *purpose_of(const Config *config, const char *path, Arena *arena) {
    return arena_printf(arena, "%s %s", config->id, path);
}

/* Of a URL, the origin stays in sight. */
static void seal(const Service *service, Config *config, const char *path) {
    const char *secret = tree_text(config->document, path);
    if (!secret)
        json_object_del(config->secrets, path);
    if (!config_has_new_secret(config, path))
        return;
    const char *sealed = secret_seal(&service->key, purpose_of(config, path, &config->arena), secret, &config->arena);
    json_object_set_new(config->secrets, path, json_string(sealed));
    char *origin = text_ends_with(text_of(path), ".url") ? url_origin(secret) : NULL;
    tree_set(config->document, path, origin ? json_sprintf("%s/" HIDDEN, origin) : json_string(HIDDEN));
    free(origin);
}

static const char *parameter_path(ParameterId id, Arena *arena) {
    return arena_printf(arena, "params.%s", PARAMETERS[id].name);
}

bool config_save(Service *service, Database *db, Config *config, Error *error) {
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        if (PARAMETERS[id].kind == KIND_SECRET)
            seal(service, config, parameter_path(id, &config->arena));
    seal(service, config, "notificationWebhook.url");
    seal(service, config, "notificationWebhook.secret");
    bool has_queue = tree_text(config->document, parameter_path(PARAM_SQS_QUEUE_URL, &config->arena));
    return DB_RUN(db, error,
                  "INSERT INTO configs (id, project, location, owner, document, secrets, anchor_time, next_run_time,"
                  " queue_revision) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, nullif(?8, ?9), ?10) ON CONFLICT (id) DO UPDATE"
                  " SET owner = ?4, document = ?5, secrets = ?6, next_run_time = nullif(?8, ?9), queue_revision = ?10",
                  TEXT(config->id), TEXT(config->project), TEXT(config->location), TEXT(config->owner),
                  TEXT(tree_dump(config->document, &config->arena)), TEXT(tree_dump(config->secrets, &config->arena)),
                  INTEGER(config->anchor_time), INTEGER(config->next_run_time), INTEGER(SCHEDULE_NEVER),
                  TEXT(has_queue ? uuid_new().text : NULL));
}

bool config_secret(const Service *service, const Config *config, const char *path, Arena *arena, const char **secret,
                   Error *error) {
    *secret = arena_string(arena, tree_text(config->document, path));
    if (!*secret || config_has_new_secret(config, path))
        return true;
    const char *sealed = json_string_value(json_object_get(config->secrets, path));
    if (!sealed)
        return FAIL(error, ERROR_USAGE, "%s is " HIDDEN ", which stands for a stored secret, and there is none.", path);
    if ((*secret = secret_open(&service->key, purpose_of(config, path, arena), sealed, arena)))
        return true;
    error_set(error, ERROR_PRECONDITION, "The stored %s cannot be decrypted: the service's key has changed.", path);
    return ADVISE(error, "Put back " HOME_KEY " in DRAY_HOME, or give the transfer its secrets again.");
}

static bool reveal(const Service *service, const Config *config, ParameterId id, Params *params, Error *error) {
    const char *secret;
    return config_secret(service, config, parameter_path(id, &params->arena), &params->arena, &secret, error) &&
           (secret ? params_set(params, id, secret, error)
                   : FAIL(error, ERROR_USAGE, "%s must be a string.", PARAMETERS[id].name));
}

bool config_params(const Service *service, const Config *config, Params *params, Error *error) {
    if (!params_set_from_object(params, tree_get(config->document, "params"), error))
        return false;
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        if (PARAMETERS[id].kind == KIND_SECRET && params->values[id] && !reveal(service, config, id, params, error))
            return false;
    return true;
}

static void append_time(const DbRows *rows, int column, const char *name, Buffer *out) {
    if (row_text(rows, column))
        buffer_printf(out, ",\"%s\":\"%s\"", name, rfc3339(row_integer(rows, column)).text);
}

/* The stored text is extended, and not parsed, so that a page of a thousand costs little more than copying it. */
static void append_config(const DbRows *rows, Buffer *out) {
    buffer_append_string(out, row_text(rows, 1));
    out->size--;
    append_time(rows, 2, "nextRunTime", out);
    append_time(rows, 5, "lastFileTime", out);
    append_time(rows, 6, "fileDueTime", out);
    buffer_append_string(out, row_integer(rows, 7) ? ",\"fileOverdue\":true" : "");
    if (row_integer(rows, 3))
        buffer_printf(out, ",\"state\":\"%s\"", RUN_STATE_NAMES[row_integer(rows, 3)]);
    if (row_text(rows, 4)) {
        buffer_append_string(out, ",\"ownerInfo\":{\"email\":");
        json_quote(text_of(row_text(rows, 4)), out);
        buffer_append_char(out, '}');
    }
    buffer_append_char(out, '}');
}

bool configs_append(Database *db, const ConfigQuery *query, Buffer *out, Arena *arena, const char **next,
                    Error *error) {
    const char *first = query->id ? query->id : query->after ? query->after : "";
    DbRows rows =
        DB_SELECT(db,
                  "SELECT id, document, next_run_time, state, coalesce(email, owner), file_time, file_due_time,"
                  " is_overdue FROM configs LEFT JOIN users ON name = owner"
                  " WHERE project = ?1 AND id BETWEEN ?2 AND ?3 AND location = coalesce(?4, location) ORDER BY id"
                  " LIMIT ?5",
                  TEXT(query->project), TEXT(first), TEXT(query->id ? query->id : "~"), TEXT(query->location),
                  INTEGER(query->limit + 1));
    *next = NULL;
    for (int64_t count = 0; !*next && db_next(&rows); count++) {
        if (count == query->limit) {
            *next = arena_string(arena, row_text(&rows, 0));
        } else {
            buffer_append_string(out, count ? "," : "");
            append_config(&rows, out);
        }
    }
    return db_finish(&rows, error);
}
