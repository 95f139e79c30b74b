#include "service/kubernetes/cluster.h"

#include <stdlib.h>

#include "base/http.h"
#include "base/memory.h"
#include "data/json_tree.h"

#define STALL_SECONDS 30

static bool read_file(const char *path, bool is_one_line, Arena *arena, const char **text, Error *error) {
    Buffer bytes = {0};
    bool ok = buffer_append_path(&bytes, path) || FAIL_ERRNO(error, "Cannot read %s", path);
    *text = arena_text(arena, (Text){buffer_string(&bytes), strcspn(buffer_string(&bytes), is_one_line ? "\r\n" : "")});
    buffer_free(&bytes);
    return ok;
}

static bool find_own_url(Cluster *cluster, Error *error) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!host || !port)
        return FAIL(error, ERROR_USAGE, "Outside a cluster, --executor=kubernetes needs --kubernetes_url.");
    cluster->url = arena_printf(&cluster->arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    return true;
}

static bool read_template(Cluster *cluster, Error *error) {
    if (!cluster->template_file)
        return FAIL(error, ERROR_USAGE, "--executor=kubernetes needs --pod_template, which names dray's image.");
    if (!read_file(cluster->template_file, false, &cluster->arena, &cluster->template, error))
        return false;
    json_t *template = json_loads(cluster->template, 0, NULL);
    bool has_image = tree_text(json_array_get(tree_get(template, "spec.containers"), 0), "image");
    json_decref(template);
    return has_image ||
           FAIL(error, ERROR_USAGE, "%s is not JSON with an image in spec.containers[0].", cluster->template_file);
}

bool cluster_open(Cluster *cluster, Error *error) {
    Arena *arena = &cluster->arena;
    const char *folder = cluster->account_folder ? cluster->account_folder : DEFAULT_ACCOUNT_FOLDER;
    cluster->ca_path = arena_printf(arena, "%s/ca.crt", folder);
    cluster->token_path = arena_printf(arena, "%s/token", folder);
    return (cluster->url || find_own_url(cluster, error)) && read_template(cluster, error) &&
           read_file(arena_printf(arena, "%s/namespace", folder), true, arena, &cluster->namespace, error);
}

void cluster_close(Cluster *cluster) {
    arena_free(&cluster->arena);
}

static bool explain(const HttpCall *call, const json_t *reply, Error *error) {
    const char *message = tree_text(reply, "message");
    int status = call->status;
    if (call->outcome != HTTP_COMPLETE)
        error_set(error, ERROR_NETWORK, "Kubernetes gave no answer: %s.", call->detail);
    else
        error_set(error,
                  status == 404   ? ERROR_NOT_FOUND
                  : status == 409 ? ERROR_EXISTS
                                  : ERROR_PRECONDITION,
                  "Kubernetes refused with the status %d: %s.", status, message ? message : "no reason given");
    error->retry = call->outcome == HTTP_COMPLETE ? status >= 500 || status == 429 : call->outcome != HTTP_UNTRUSTED;
    return (status == 401 || status == 403) &&
           ADVISE(error,
                  "The service's account must create, get, list and delete jobs, create secrets, and list pods.");
}

/* The token is read each time, since the kubelet renews it. */
static bool prepare(const Cluster *cluster, const ClusterCall *call, Arena *arena, HttpCall *http, Error *error) {
    static const char *const GROUPS[] = {"apis/batch/v1", "api/v1", "api/v1"}, *const NAMES[] = {"jobs", "pods",
                                                                                                 "secrets"};
    const char *token;
    if (!read_file(cluster->token_path, true, arena, &token, error))
        return false;
    http_call_reset(http, call->method,
                    arena_printf(arena, "%s/%s/namespaces/%s/%s%s", cluster->url, GROUPS[call->resource],
                                 cluster->namespace, NAMES[call->resource], call->rest));
    http_call_add_header(http, "authorization", arena_printf(arena, "Bearer %s", token));
    if (call->body)
        http_call_set_body(http, "application/json", text_of(tree_dump(call->body, arena)));
    return true;
}

bool cluster_call(const Cluster *cluster, const ClusterCall *call, const Cancel *cancel, json_t **reply, Error *error) {
    Arena arena = {0};
    HttpClient *client = http_client_new(&(HttpOptions){cluster->ca_path, STALL_SECONDS, NULL});
    HttpCall http = {0};
    bool ok = prepare(cluster, call, &arena, &http, error) && http_perform(client, &http, cancel, error);
    json_t *tree = ok ? json_loads(buffer_string(&http.body), 0, NULL) : NULL;
    ok = ok && ((http_call_succeeded(&http) && tree) || explain(&http, tree, error));
    if (ok && reply)
        *reply = json_incref(tree);
    json_decref(tree);
    http_call_free(&http);
    http_client_free(client);
    arena_free(&arena);
    return ok;
}

bool cluster_delete_job(const Cluster *cluster, const char *name, const Cancel *cancel, Error *error) {
    char *rest = string_printf("/%s?propagationPolicy=Background", name);
    bool ok = cluster_call(cluster, &(ClusterCall){"DELETE", RESOURCE_JOBS, rest, NULL}, cancel, NULL, error);
    free(rest);
    return ok || error->class == ERROR_NOT_FOUND;
}
