/* The Indexed Job of a run, and the Secret that its pods read their task from. Any thread. */
#pragma once

#include "load/load.h"
#include "service/kubernetes/cluster.h"

/* New trees. The Secret belongs to the Job as the cluster has stored that, and so goes with it. */
json_t *manifest_job(const Cluster *cluster, const char *name, int64_t shards);
json_t *manifest_secret(const json_t *job, const LoadRequest *request);
