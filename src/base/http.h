/* HTTP calls over libcurl, one at a time or many at once. Nothing is retried, redirected or decompressed here.
 *
 * A client and its calls belong to one thread at a time. Only http_wake may come from another. */
#pragma once

#include "base/buffer.h"
#include "base/cancel.h"

/* A pool of connections that are kept alive. */
typedef struct HttpClient HttpClient;

typedef struct HttpOptions {
    const char *ca_bundle;   /* a PEM file of trusted certificates, borrowed for the life of the client */
    int stall_seconds;       /* how long a reply may stand still before it counts as broken */
    const char *unix_socket; /* if set, every call goes there, whatever its URL. Borrowed likewise. */
} HttpOptions;

typedef enum HttpOutcome {
    HTTP_COMPLETE,    /* a whole reply arrived, of any status */
    HTTP_UNREACHABLE, /* no connection was made */
    HTTP_UNTRUSTED,   /* the server's certificate could not be verified */
    HTTP_BROKEN,      /* the reply was cut, stalled, too large, or stopped by the sink */
} HttpOutcome;

/* One request and its reply. A zeroed HttpCall is ready; it may be reused, and must not move while it runs. */
typedef struct HttpCall {
    /* If set, receives the body of a 2xx reply as it arrives, and returns false to hang up. */
    bool (*sink)(struct HttpCall *call, Text bytes);
    void *context;

    HttpOutcome outcome;
    int status;       /* 0 until a reply begins */
    Buffer body;      /* what did not go to the sink */
    char detail[256]; /* why the outcome is not HTTP_COMPLETE */

    void *handle;
    struct curl_slist *headers;
} HttpCall;

/* SSL_CERT_FILE, else the system's bundle, else the one that came with libcurl. */
const char *http_default_ca_bundle(void);

/* Sets libcurl up, once. Only code that calls it directly needs to. */
void http_require_curl(void);

HttpClient *http_client_new(const HttpOptions *options);

/* No call may be running. Accepts NULL. */
void http_client_free(HttpClient *client);

/* Begins a new request without a body. The URL's path is sent exactly as given. */
void http_call_reset(HttpCall *call, const char *method, const char *url);
void http_call_add_header(HttpCall *call, const char *name, const char *value);

/* Gives the request a copy of the body. */
void http_call_set_body(HttpCall *call, const char *content_type, Text body);

void http_call_free(HttpCall *call);

static inline bool http_status_is_success(int status) {
    return status >= 200 && status < 300;
}

static inline bool http_call_succeeded(const HttpCall *call) {
    return call->outcome == HTTP_COMPLETE && http_status_is_success(call->status);
}

/* A header of the reply, borrowed until the call is reset; or NULL. */
const char *http_reply_header(const HttpCall *call, const char *name);

/* The time in a header of the reply, if it has one. */
bool http_reply_time(const HttpCall *call, const char *name, int64_t *time);

/* Runs one call to its end, on a client that runs no other. Fails only when cancelled. */
MUST_CHECK bool http_perform(HttpClient *client, HttpCall *call, const Cancel *cancel, Error *error);

/* To run many calls at once: start them, then advance and collect the finished ones in turn. */
void http_start(HttpClient *client, HttpCall *call);

/* Waits until the network has news, http_wake is called or the time is up, and moves every call forward. */
void http_advance(HttpClient *client, int64_t micros);

/* A call that has ended since it was started, or NULL. */
HttpCall *http_next_finished(HttpClient *client);

/* Stops a running call. */
void http_abandon(HttpClient *client, HttpCall *call);

void http_wake(HttpClient *client);
