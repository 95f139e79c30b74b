#include "service/notify/pubsub.h"

#include <ctype.h>

#include "base/exchange.h"
#include "base/memory.h"
#include "base/url.h"
#include "data/json_tree.h"
#include "service/json_log.h"
#include "store/google/google_account.h"

#define GOOGLE_URL "https://pubsub.googleapis.com"
#define SCOPE "https://www.googleapis.com/auth/pubsub"
#define PROJECTS "projects/"
#define TOPICS "/topics/"

struct Pubsub {
    char *url;
    GoogleAccount *account; /* NULL for an emulator */
    const char *allowed_projects;
};

/* The variable may be meant for another program, and hold a person's login, so it must not stop the service. */
static GoogleAccount *find_account(void) {
    const char *path = getenv("GOOGLE_APPLICATION_CREDENTIALS");
    GoogleAccount *account = NULL;
    Error error;
    if (path && *path && !google_account_open(path, SCOPE, &account, &error)) {
        error_prefix(&error, "GOOGLE_APPLICATION_CREDENTIALS: ");
        json_log_error("pubsub_unavailable", NULL, &error);
    }
    return account;
}

bool pubsub_open(const PubsubOptions *options, Pubsub **pubsub, Error *error) {
    const char *emulator = getenv("PUBSUB_EMULATOR_HOST"), *url = options->url ? options->url : GOOGLE_URL;
    bool is_emulated = !options->credentials && emulator && *emulator;
    GoogleAccount *account = options->credentials || is_emulated ? NULL : find_account();
    if (options->credentials && !google_account_open(options->credentials, SCOPE, &account, error))
        return LOCATE(error, "--pubsub_credentials: ");
    *pubsub = account || is_emulated ? NEW(Pubsub) : NULL;
    if (*pubsub)
        **pubsub = (Pubsub){is_emulated ? string_printf("http://%s", emulator) : string_copy(url), account,
                            options->allowed_projects};
    return true;
}

void pubsub_close(Pubsub *pubsub) {
    if (!pubsub)
        return;
    google_account_close(pubsub->account);
    free(pubsub->url);
    free(pubsub);
}

bool pubsub_require(const Pubsub *pubsub, Error *error) {
    if (pubsub)
        return true;
    error_set(error, ERROR_PRECONDITION, "The service has no login for Pub/Sub.");
    return ADVISE(error, "Its operator can give it one with: dray serve --pubsub_credentials=FILE");
}

json_t *pubsub_projects(const Pubsub *pubsub, const char *project) {
    json_t *projects = json_array();
    for (const char *start = pubsub->allowed_projects, *end; start; start = *end ? end + 1 : NULL) {
        end = strchrnul(start, ',');
        Text name = text_trim(text_between(start, end));
        if (name.size && !text_equals(name, text_of(project)))
            json_array_append_new(projects, json_stringn(name.data, name.size));
    }
    json_array_append_new(projects, json_string(project));
    return projects;
}

static bool is_name(Text name, const char *signs) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && (i == 0 || !strchr(signs, name.data[i])))
            return false;
    return name.size > 0 && name.size <= 255;
}

static bool check_project(const Pubsub *pubsub, const char *project, Text wanted, Error *error) {
    if (!is_name(wanted, "-_.:"))
        return FAIL(error, ERROR_USAGE, "\"%.*s\" is not the id of a Google project.", (int)wanted.size, wanted.data);
    if (!pubsub || !pubsub->account)
        return true;
    json_t *allowed = pubsub_projects(pubsub, project);
    bool is_allowed = false;
    for (size_t i = 0; i < json_array_size(allowed); i++)
        is_allowed |= text_equals(wanted, text_of(json_string_value(json_array_get(allowed, i))));
    json_decref(allowed);
    if (is_allowed)
        return true;
    error_set(error, ERROR_USAGE, "The project %s may not use the topics of the Google project %.*s.", project,
              (int)wanted.size, wanted.data);
    return ADVISE(error, "The service's operator can allow it with: dray serve --allow_pubsub_project=%.*s",
                  (int)wanted.size, wanted.data);
}

bool pubsub_check_topic(const Pubsub *pubsub, const char *project, const char *topic, Error *error) {
    const char *middle = text_starts_with(text_of(topic), PROJECTS) ? strstr(topic + strlen(PROJECTS), TOPICS) : NULL;
    Text name = text_of(middle ? middle + strlen(TOPICS) : "");
    if (name.size >= 3 && is_name(name, "-_.~+%") && !is_digit(*name.data) && !text_starts_with(name, "goog"))
        return check_project(pubsub, project, text_between(topic + strlen(PROJECTS), middle), error);
    error_set(error, ERROR_USAGE, "\"%s\" is not of the form projects/PROJECT/topics/TOPIC.", topic);
    return ADVISE(error,
                  "TOPIC has 3 to 255 letters, digits and -_.~+%%, and begins with a letter, but not with goog.");
}

/* A token that was withdrawn is no reason to give up. */
static void explain(const Pubsub *pubsub, int status, const json_t *reply, Error *error) {
    const char *words = tree_text(reply, "error.message");
    if (words && status != 401)
        error_set_remedy(error, "It says: %s", words);
    if (status == 409)
        error->class = ERROR_EXISTS;
    if (status == 401 && pubsub->account) {
        google_account_forget_token(pubsub->account);
        error->retry = true;
    }
}

/* A refused key is the operator's to repair, so the message waits for that. */
static bool sign_in(const Pubsub *pubsub, const Cancel *cancel, Arena *arena, const char **token, Error *error) {
    bool ok = google_account_token(pubsub->account, cancel, arena, token, error);
    if (!ok && !error->retry) {
        error_set_remedy(error, "The service's operator should check the service account's key, and the clock.");
        error->retry = true;
    }
    return ok;
}

/* Takes the body, which may be NULL. The caller frees the reply either way. */
static bool call_pubsub(const PubsubCaller *caller, const char *method, const char *path, json_t *body, json_t **reply,
                        Error *error) {
    const Pubsub *pubsub = caller->pubsub;
    HttpCall call = {0};
    http_call_reset(&call, method, arena_printf(caller->arena, "%s/v1/%s", pubsub->url, path));
    if (body)
        http_call_set_body(&call, "application/json", text_of(tree_dump(body, caller->arena)));
    json_decref(body);
    const char *token = NULL;
    bool ok = !pubsub->account || sign_in(pubsub, caller->cancel, caller->arena, &token, error);
    if (ok && token)
        http_call_add_header(&call, "authorization", arena_printf(caller->arena, "Bearer %s", token));
    ok = ok && exchange(&call, "Pub/Sub", caller->cancel, error);
    *reply = json_loads(buffer_string(&call.body), 0, NULL);
    if (!ok)
        explain(pubsub, call.status, *reply, error);
    http_call_free(&call);
    return ok;
}

/* Takes the body. */
static bool call_topic(const PubsubCaller *caller, const char *method, const char *topic, const char *verb,
                       json_t *body, Error *error) {
    Buffer path = {0};
    url_append_path(&path, text_of(topic));
    buffer_append_string(&path, verb);
    json_t *reply = NULL;
    bool ok = pubsub_require(caller->pubsub, error) &&
              pubsub_check_topic(caller->pubsub, caller->project, topic, error) &&
              call_pubsub(caller, method, buffer_string(&path), json_incref(body), &reply, error);
    json_decref(body);
    json_decref(reply);
    buffer_free(&path);
    return ok;
}

bool pubsub_publish(const PubsubCaller *caller, const char *topic, json_t *message, Error *error) {
    return call_topic(caller, "POST", topic, ":publish", json_pack("{s[O]}", "messages", message), error);
}

bool pubsub_create_topic(const PubsubCaller *caller, const char *topic, Error *error) {
    return call_topic(caller, "PUT", topic, "", json_object(), error);
}

bool pubsub_list_topics(const PubsubCaller *caller, const char *google_project, const char *after, json_t *topics,
                        const char **next, Error *error) {
    Buffer path = {0};
    buffer_printf(&path, PROJECTS "%s/topics?pageSize=1000%s", google_project, after ? "&pageToken=" : "");
    url_append_value(&path, text_of(after ? after : ""));
    json_t *reply = NULL;
    bool ok = pubsub_require(caller->pubsub, error) &&
              check_project(caller->pubsub, caller->project, text_of(google_project), error) &&
              call_pubsub(caller, "GET", buffer_string(&path), NULL, &reply, error);
    const json_t *found = tree_get(reply, "topics");
    for (size_t i = 0; i < json_array_size(found); i++)
        json_array_append_new(topics, json_pack("{ss}", "name", tree_text(json_array_get(found, i), "name")));
    *next = arena_string(caller->arena, tree_text(reply, "nextPageToken"));
    json_decref(reply);
    buffer_free(&path);
    return ok;
}
