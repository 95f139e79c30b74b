/* The API over HTTP, with a thread for each connection. It listens at one address, and at the home's socket. Started
 * and stopped by one thread. */
#pragma once

#include "service/service.h"

#define DEFAULT_LISTEN "127.0.0.1:7460"

/* Borrowed for the life of the server. */
typedef struct ServerOptions {
    const char *listen;            /* HOST:PORT, where port 0 is any that is free */
    const char *certificate, *key; /* PEM files, for TLS; both or neither */
    int64_t request_seconds;       /* how long a request may take to arrive */
} ServerOptions;

typedef struct Server Server;

/* The caller must hold the home's lock, since this replaces its socket. */
MUST_CHECK bool server_start(Service *service, const ServerOptions *options, Server **server, Error *error);

/* SCHEME://HOST:PORT, borrowed. */
const char *server_url(const Server *server);

/* Waits for the calls under way. Accepts NULL. */
void server_stop(Server *server);
