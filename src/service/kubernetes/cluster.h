/* The Kubernetes cluster that large runs go to, and calls to its API. Any thread. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/cancel.h"

/* A Job's name is this and its run's id. */
#define JOB_PREFIX "dray-"
#define SERVICE_LABEL "dray-service"

#define DEFAULT_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

/* The caller fills in the first five, which are borrowed, and calls cluster_close. */
typedef struct Cluster {
    const char *url;            /* NULL for the one that this pod is in */
    const char *account_folder; /* with token, ca.crt and namespace */
    const char *template_file;  /* a pod's template, as JSON */
    uint64_t shard_bytes;
    int64_t most_shards;

    char service[17]; /* tells this service's Jobs from another's; set by reaper_start */
    const char *namespace, *ca_path, *token_path;
    const char *template; /* as text, since a tree cannot be shared */
    Arena arena;
} Cluster;

/* Reads its files, and makes no request. */
MUST_CHECK bool cluster_open(Cluster *cluster, Error *error);
void cluster_close(Cluster *cluster);

typedef enum Resource { RESOURCE_JOBS, RESOURCE_PODS, RESOURCE_SECRETS } Resource;

typedef struct ClusterCall {
    const char *method;
    Resource resource;
    const char *rest;   /* of the target: a slash and a name, a query, or nothing */
    const json_t *body; /* or NULL */
} ClusterCall;

/* Sets *reply, unless that is NULL, to a new tree. Fails with ERROR_NOT_FOUND or ERROR_EXISTS where that is the answer.
 */
MUST_CHECK bool cluster_call(const Cluster *cluster, const ClusterCall *call, const Cancel *cancel, json_t **reply,
                             Error *error);

/* With its pods and its Secret. One that is not there counts as deleted. */
MUST_CHECK bool cluster_delete_job(const Cluster *cluster, const char *name, const Cancel *cancel, Error *error);
