#include "base/http.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/path.h"

#define CONNECT_SECONDS 5L
#define IDLE_CONNECTIONS 256L
#define RECEIVE_BUFFER_SIZE (256 * KIB)
#define LARGEST_KEPT_BODY (32 * MIB)
#define CANCEL_INTERVAL (50 * MICROS_PER_MILLISECOND)

_Static_assert(sizeof((HttpCall){0}.detail) >= CURL_ERROR_SIZE, "libcurl writes its errors there");

struct HttpClient {
    CURLM *multi;
    HttpOptions options;
};

static char *own_bundle;

static void find_own_bundle(void) {
    own_bundle = path_of_installed("ssl/cacert.pem");
}

const char *http_default_ca_bundle(void) {
    static const char *const SYSTEM_BUNDLES[] = {
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
        "/etc/ssl/cert.pem",
    };
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    for (size_t i = 0; i < COUNT_OF(SYSTEM_BUNDLES); i++)
        if (access(SYSTEM_BUNDLES[i], R_OK) == 0)
            return SYSTEM_BUNDLES[i];
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_own_bundle);
    return own_bundle ? own_bundle : SYSTEM_BUNDLES[0];
}

static void *reallocate(void *block, size_t size) {
    return memory_resize(block, size, 1);
}

/* With our allocator, libcurl's constructors and setters cannot fail for want of memory. */
static void initialize_curl(void) {
    curl_global_init_mem(CURL_GLOBAL_DEFAULT, memory_alloc, free, reallocate, string_copy, memory_zeroed);
}

void http_require_curl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_curl);
}

HttpClient *http_client_new(const HttpOptions *options) {
    http_require_curl();
    HttpClient *client = NEW(HttpClient);
    client->options = *options;
    client->multi = curl_multi_init();
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
    return client;
}

void http_client_free(HttpClient *client) {
    if (client)
        curl_multi_cleanup(client->multi);
    free(client);
}

static void note_status(HttpCall *call) {
    long status = 0;
    curl_easy_getinfo(call->handle, CURLINFO_RESPONSE_CODE, &status);
    call->status = (int)status;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    HttpCall *call = context;
    Text text = {bytes, size * count};
    if (!call->status)
        note_status(call);
    if (call->sink && http_status_is_success(call->status))
        return call->sink(call, text) ? text.size : CURL_WRITEFUNC_ERROR;
    if (call->body.size + text.size > LARGEST_KEPT_BODY)
        return CURL_WRITEFUNC_ERROR;
    buffer_append_text(&call->body, text);
    return text.size;
}

static CURL *new_handle(void) {
    http_require_curl();
    CURL *handle = curl_easy_init();
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Separate connections carry more than streams that share one. */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "dray/" DRAY_VERSION);
    curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(handle, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* An abandoned call does not wait for its name to be resolved. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_SIZE);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    return handle;
}

void http_call_reset(HttpCall *call, const char *method, const char *url) {
    if (!call->handle)
        call->handle = new_handle();
    curl_slist_free_all(call->headers);
    call->headers = NULL;
    call->status = 0;
    call->detail[0] = '\0';
    buffer_clear(&call->body);
    curl_easy_setopt(call->handle, CURLOPT_URL, url);
    curl_easy_setopt(call->handle, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(call->handle, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    curl_easy_setopt(call->handle, CURLOPT_CUSTOMREQUEST, method);
}

void http_call_add_header(HttpCall *call, const char *name, const char *value) {
    char *line = string_printf("%s: %s", name, value);
    call->headers = curl_slist_append(call->headers, line);
    free(line);
}

void http_call_set_body(HttpCall *call, const char *content_type, Text body) {
    http_call_add_header(call, "content-type", content_type);
    curl_easy_setopt(call->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(call->handle, CURLOPT_COPYPOSTFIELDS, body.data);
}

void http_call_free(HttpCall *call) {
    curl_easy_cleanup(call->handle);
    curl_slist_free_all(call->headers);
    buffer_free(&call->body);
    *call = (HttpCall){0};
}

const char *http_reply_header(const HttpCall *call, const char *name) {
    struct curl_header *header;
    return curl_easy_header(call->handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : NULL;
}

bool http_reply_time(const HttpCall *call, const char *name, int64_t *time) {
    const char *date = http_reply_header(call, name);
    time_t seconds = date ? curl_getdate(date, NULL) : -1;
    return seconds > 0 && !__builtin_mul_overflow(seconds, MICROS_PER_SECOND, time);
}

void http_start(HttpClient *client, HttpCall *call) {
    curl_easy_setopt(call->handle, CURLOPT_PRIVATE, call);
    curl_easy_setopt(call->handle, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(call->handle, CURLOPT_ERRORBUFFER, call->detail);
    curl_easy_setopt(call->handle, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(call->handle, CURLOPT_CAINFO, client->options.ca_bundle);
    curl_easy_setopt(call->handle, CURLOPT_LOW_SPEED_TIME, (long)client->options.stall_seconds);
    curl_easy_setopt(call->handle, CURLOPT_UNIX_SOCKET_PATH, client->options.unix_socket);
    curl_multi_add_handle(client->multi, call->handle);
}

void http_advance(HttpClient *client, int64_t micros) {
    int running;
    int milliseconds = (int)((MAX(micros, 0) + MICROS_PER_MILLISECOND - 1) / MICROS_PER_MILLISECOND);
    curl_multi_poll(client->multi, NULL, 0, milliseconds, NULL);
    curl_multi_perform(client->multi, &running);
}

static HttpOutcome outcome_of(const HttpCall *call, CURLcode code) {
    long sent = 0;
    switch (code) {
    case CURLE_OK: return HTTP_COMPLETE;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: return HTTP_UNTRUSTED;
    default:
        curl_easy_getinfo(call->handle, CURLINFO_REQUEST_SIZE, &sent);
        return sent ? HTTP_BROKEN : HTTP_UNREACHABLE;
    }
}

HttpCall *http_next_finished(HttpClient *client) {
    int left;
    const CURLMsg *message = curl_multi_info_read(client->multi, &left);
    if (!message)
        return NULL;
    char *private;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
    HttpCall *call = (HttpCall *)private;
    note_status(call);
    call->outcome = outcome_of(call, message->data.result);
    if (call->outcome != HTTP_COMPLETE && !call->detail[0])
        snprintf(call->detail, sizeof call->detail, "%s", curl_easy_strerror(message->data.result));
    curl_multi_remove_handle(client->multi, call->handle);
    return call;
}

void http_abandon(HttpClient *client, HttpCall *call) {
    curl_multi_remove_handle(client->multi, call->handle);
}

void http_wake(HttpClient *client) {
    curl_multi_wakeup(client->multi);
}

bool http_perform(HttpClient *client, HttpCall *call, const Cancel *cancel, Error *error) {
    http_start(client, call);
    while (cancel_check(cancel, error)) {
        http_advance(client, CANCEL_INTERVAL);
        if (http_next_finished(client))
            return true;
    }
    http_abandon(client, call);
    return false;
}
