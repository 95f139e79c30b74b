/* The flags of dray serve, read and checked. The main thread. */
#pragma once

#include "api/http/server.h"
#include "cli/arguments/command.h"
#include "service/kubernetes/cluster.h"

/* It must stay where it is. */
typedef struct ServeOptions {
    ServiceOptions service;
    ServerOptions server;
    Cluster cluster;
    int64_t drain_seconds;
} ServeOptions;

/* The caller frees them either way. */
MUST_CHECK bool serve_options_read(Invocation *invocation, ServeOptions *options, Error *error);
void serve_options_free(ServeOptions *options);
