#include "service/kubernetes/manifests.h"

#include <stdlib.h>

#include "data/json_tree.h"
#include "load/params/task.h"

#define RETRIES_PER_SHARD 3
#define TASK_VOLUME "dray-task"
#define TASK_FOLDER "/var/run/dray"
#define TASK_KEY "task"
#define SECRET_NOTE "dray-secret"
#define TERMINATION_LOG "/dev/termination-log"

/* Only for a Job whose service never came back. */
#define KEPT_SECONDS 86400

/* The template's own come later, and win. */
static json_t *make_variables(const json_t *container) {
    static const char *const PASSED[] = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL_STS",
                                         "AWS_REGION", "AWS_DEFAULT_REGION"};
    json_t *variables = json_array();
    for (size_t i = 0; i < COUNT_OF(PASSED); i++)
        if (getenv(PASSED[i]))
            json_array_append_new(variables, json_pack("{ss ss}", "name", PASSED[i], "value", getenv(PASSED[i])));
    json_array_extend(variables, tree_get(container, "env"));
    return variables;
}

static void add_to_list(json_t *tree, const char *path, json_t *item) {
    if (!tree_get(tree, path))
        tree_set(tree, path, json_array());
    json_array_append_new(tree_get(tree, path), item);
}

/* The task is a file, since a long schema would not fit in a variable. */
static json_t *make_template(const Cluster *cluster, int64_t shards, const json_t *secret) {
    json_t *template = json_loads(cluster->template, 0, NULL);
    json_t *container = json_array_get(tree_get(template, "spec.containers"), 0);
    json_t *arguments =
        json_pack("[s o s s]", "load", json_sprintf("--shard=$(JOB_COMPLETION_INDEX)/%jd", (intmax_t)shards),
                  "--task=file:" TASK_FOLDER "/" TASK_KEY, "--warnings_file=" TERMINATION_LOG);
    json_array_extend(arguments, tree_get(container, "args"));
    tree_set(container, "args", arguments);
    tree_set(container, "env", make_variables(container));
    add_to_list(container, "volumeMounts", json_pack("{ss ss}", "name", TASK_VOLUME, "mountPath", TASK_FOLDER));
    add_to_list(template, "spec.volumes", json_pack("{ss s{sO}}", "name", TASK_VOLUME, "secret", "secretName", secret));
    tree_set(container, "terminationMessagePath", json_string(TERMINATION_LOG));
    if (!tree_text(container, "name"))
        tree_set(container, "name", json_string("dray"));
    tree_set(template, "spec.restartPolicy", json_string("Never"));
    return template;
}

/* The Secret of an earlier attempt may not have been cleared away yet, so each has a name of its own. */
json_t *manifest_job(const Cluster *cluster, const char *name, int64_t shards) {
    json_t *secret = json_sprintf("%s-%.8s", name, uuid_new().text);
    return json_pack("{ss ss s{ss s{ss} s{so}} s{ss sI sI si si so}}", "apiVersion", "batch/v1", "kind", "Job",
                     "metadata", "name", name, "labels", SERVICE_LABEL, cluster->service, "annotations", SECRET_NOTE,
                     secret, "spec", "completionMode", "Indexed", "completions", (json_int_t)shards, "parallelism",
                     (json_int_t)shards, "backoffLimitPerIndex", RETRIES_PER_SHARD, "ttlSecondsAfterFinished",
                     KEPT_SECONDS, "template", make_template(cluster, shards, secret));
}

json_t *manifest_secret(const json_t *job, const LoadRequest *request) {
    Arena arena = {0};
    json_t *secret =
        json_pack("{ss ss s{ss s[{ss ss ss ss}]} sb s{ss}}", "apiVersion", "v1", "kind", "Secret", "metadata", "name",
                  tree_text(job, "metadata.annotations." SECRET_NOTE), "ownerReferences", "apiVersion", "batch/v1",
                  "kind", "Job", "name", tree_text(job, "metadata.name"), "uid", tree_text(job, "metadata.uid"),
                  "immutable", true, "stringData", TASK_KEY, task_write(request, &arena));
    arena_free(&arena);
    return secret;
}
