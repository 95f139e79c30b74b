/* The API's descriptions of itself: Google's two discovery documents, made from the routes, and dray's OpenAPI. */
/* ccache:disable, since it does not notice when an embedded file changes. */
#include "api/call.h"

#define BIGQUERY_BASE "/bigquery/v2/"

static const char OPENAPI[] = {
#embed "openapi.json"
};

static void add_parameter(json_t *method, Text name, const char *location, char mark) {
    const char *type = mark == '#' ? "integer" : mark == '?' ? "boolean" : "string";
    json_t *parameter = json_pack("{ss ss so* so*}", "location", location, "type", type, "repeated",
                                  mark == '*' ? json_true() : NULL, "required", *location == 'p' ? json_true() : NULL);
    json_object_setn_new(json_object_get(method, "parameters"), name.data, name.size, parameter);
}

static json_t *describe_method(const Route *route, const char *id, const char *path) {
    json_t *method = json_pack("{ss ss ss s{}}", "id", id, "httpMethod", route->method, "path", path, "parameters");
    for (const char *name = path; (name = strstr(name, "{+"));) {
        name += strlen("{+");
        add_parameter(method, (Text){name, strcspn(name, "}")}, "path", 0);
    }
    for (const char *name = route->parameters; *name; name += strspn(name, "#?* ")) {
        Text word = {name, strcspn(name, "#?* ")};
        name += word.size;
        add_parameter(method, word, "query", *name);
    }
    bool is_bigquery = text_starts_with(text_of(route->path), BIGQUERY_BASE);
    if (route->method[0] == 'P')
        tree_set(method, "request.$ref", json_string("Any"));
    if (!is_bigquery || strcmp(route->method, "DELETE") != 0)
        tree_set(method, "response.$ref", json_string("Any"));
    /* bq passes the argument for an upload even when it has none. */
    if (strcmp(id, "jobs.insert") == 0)
        tree_set(method, "mediaUpload.accept", json_pack("[s]", "*/*"));
    return method;
}

/* The method a.b.c stands at resources.a.resources.b.methods.c. */
static void add_method(json_t *document, const Route *route, const char *id, const char *path) {
    Buffer place = {0};
    const char *name = id;
    for (const char *dot; (dot = strchr(name, '.')); name = dot + 1)
        buffer_printf(&place, "resources.%.*s.", (int)(dot - name), name);
    buffer_printf(&place, "methods.%s", name);
    tree_set(document, buffer_string(&place), describe_method(route, id, path));
    buffer_free(&place);
}

/* DTS takes a whole resource name as one parameter: that of the thing itself, or of what holds a collection. */
static void add_dts_method(json_t *document, const Route *route, Arena *arena) {
    const char *tail = strrchr(route->path, '}') + 1;
    bool is_parent = (*tail == '/' && strcmp(tail, "/locations") != 0) || text_ends_with(text_of(tail), "Runs");
    const char *path = arena_printf(arena, "v1/{+%s}%s", is_parent ? "parent" : "name", tail);
    add_method(document, route, arena_printf(arena, "projects.%s", route->id), path);
    if (strstr(route->path, "{location?}"))
        add_method(document, route, arena_printf(arena, "projects.locations.%s", route->id), path);
}

/* The variables are projectId, datasetId, tableId and jobId. */
static void add_bigquery_method(json_t *document, const Route *route) {
    Buffer path = {0};
    for (const char *c = route->path + strlen(BIGQUERY_BASE); *c; c++) {
        if (*c == '{') {
            Text name = {c + 1, strcspn(c + 1, "}")};
            c += name.size + 1;
            name = text_is_word(name, "id") ? text_of("job") : name;
            buffer_printf(&path, "{+%.*sId}", (int)name.size, name.data);
        } else {
            buffer_append_char(&path, *c);
        }
    }
    add_method(document, route, route->id, buffer_string(&path));
    buffer_free(&path);
}

static json_t *new_document(const Call *call, const char *name, const char *version, const char *service_path) {
    const char *origin = call->request->origin;
    return json_pack("{ss ss so ss ss ss so ss so so s{s{ss ss s{}}} s{s{ss ss}}}", "kind", "discovery#restDescription",
                     "discoveryVersion", "v1", "id", json_sprintf("%s:%s", name, version), "name", name, "version",
                     version, "protocol", "rest", "rootUrl", json_sprintf("%s/", origin), "servicePath", service_path,
                     "basePath", json_sprintf("/%s", service_path), "baseUrl",
                     json_sprintf("%s/%s", origin, service_path), "schemas", "Any", "id", "Any", "type", "object",
                     "properties", "parameters", "$.xgafv", "location", "query", "type", "string");
}

static bool get_discovery(Call *call, Error *error) {
    const char *version = call_parameter(call, "version");
    bool is_dts = version && strcmp(version, "v1") == 0;
    if (!is_dts && !(version && strcmp(version, "v2") == 0))
        return FAIL(error, ERROR_NOT_FOUND, "Ask for version=v1, the Data Transfer API, or version=v2, BigQuery's.");
    json_t *document =
        new_document(call, is_dts ? "bigquerydatatransfer" : "bigquery", version, is_dts ? "" : &BIGQUERY_BASE[1]);
    for (const Route *const *table = ROUTE_TABLES; *table; table++) {
        for (const Route *route = *table; route->method; route++) {
            if (route->id && is_dts && text_starts_with(text_of(route->path), "/v1/"))
                add_dts_method(document, route, &call->arena);
            if (route->id && !is_dts && text_starts_with(text_of(route->path), BIGQUERY_BASE))
                add_bigquery_method(document, route);
        }
    }
    return call_reply(call, document);
}

static bool get_openapi(Call *call, Error *error) {
    (void)error;
    buffer_append(&call->reply->body, OPENAPI, sizeof OPENAPI);
    return true;
}

const Route DESCRIPTION_ROUTES[] = {
    {"GET", "/$discovery/rest", ANY_USER, get_discovery, NULL, NULL},
    {"GET", "/dray/v1/openapi.json", ANY_USER, get_openapi, NULL, NULL},
    {0},
};
