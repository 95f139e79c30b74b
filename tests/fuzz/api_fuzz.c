/* Calls of the API, by an administrator, on a home that has a dataset, a table, a transfer and a run. Input: a line
 * with the method and the target, in which @T and @R stand for that transfer and run, then the body. */
#include "api/routing.h"
#include "api_home.h"

static Home home;

/* Those left out would call S3 or a warehouse's server, or run the fuzzer's SQL. */
static bool stays_at_home(const Route *route) {
    static const Route *const TABLES[] = {CONFIG_ROUTES,      RUN_ROUTES,     SOURCE_ROUTES, ACCOUNT_ROUTES,
                                          GRANT_ROUTES,       DATASET_ROUTES, TABLE_ROUTES,  OVERVIEW_ROUTES,
                                          DESTINATION_ROUTES, IMPORT_ROUTES};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const Route *known = TABLES[i]; known->method; known++)
            if (known == route)
                return !strstr(route->path, ":testConnection");
    for (const Route *known = HELPER_ROUTES; known->method; known++)
        if (known == route)
            return strcmp(route->method, "GET") == 0;
    return false;
}

/* Another project would get files of its own, which nothing puts back. */
static bool may_send(const Request *request) {
    Call call = {.request = request, .query = json_object()};
    const Route *route = NULL;
    Error error;
    bool may = !route_find(&call, &route, &error) ||
               (stays_at_home(route) && (!call.project || strcmp(call.project, "default") == 0));
    json_decref(call.query);
    arena_free(&call.arena);
    return may;
}

static void fill_in(const char *target, Buffer *out) {
    for (; *target; target++) {
        const char *id = *target != '@' ? NULL : target[1] == 'T' ? home.transfer : target[1] == 'R' ? home.run : NULL;
        buffer_append(out, id ? id : target, id ? strlen(id) : 1);
        target += id != NULL;
    }
}

/* A transfer that was just written reads back the same. */
static void check_stored(const json_t *written) {
    if (!tree_text(written, "dataSourceId") || !tree_text(written, "displayName") || !tree_get(written, "params"))
        return;
    char *target = string_printf("/v1/%s", tree_text(written, "name"));
    json_t *stored = home_call(&home, "GET", target, "");
    REQUIRE(json_equal(stored, written));
    json_decref(stored);
    free(target);
}

static void check_reply(const Request *request, Reply *reply) {
    REQUIRE(reply->status < 500 || reply->status == 501 || !fprintf(stderr, "%s\n", buffer_string(&reply->body)));
    REQUIRE(!strstr(buffer_string(&reply->body), home.secret));
    if (reply->status == 204)
        return;
    json_t *body = json_loadb(reply->body.data, reply->body.size, JSON_REJECT_DUPLICATES, NULL);
    REQUIRE(json_is_object(body));
    if (reply->status != 200)
        REQUIRE(json_integer_value(tree_get(body, "error.code")) == reply->status && tree_text(body, "error.message"));
    else if (strcmp(request->method, "POST") == 0 || strcmp(request->method, "PATCH") == 0)
        check_stored(body);
    json_decref(body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text input = {(const char *)data, size};
    char *line = take_line(&input), *rest = line;
    const char *method = strsep(&rest, " ");
    Buffer target = {0};
    fill_in(rest ? rest : "", &target);
    Request request = {method, buffer_string(&target), home.authorization, .origin = HOME_ORIGIN, .body = input};
    /* libFuzzer learns the secret from comparisons, and an error may well quote the request. */
    if (may_send(&request) && !memmem(data, size, home.secret, 4)) {
        Reply reply;
        api_answer(home.service, &request, &reply);
        check_reply(&request, &reply);
        bool has_warehouse = strstr(request.target, "/bigquery/") || strstr(request.target, ":import");
        home_restore(&home, reply.status < 300 && has_warehouse);
        buffer_free(&reply.body);
    }
    buffer_free(&target);
    free(line);
    return 0;
}

static void close_home(void) {
    home_close(&home);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    home_open(&home);
    return atexit(close_home);
}
