/* What the end-to-end tests would take too long to show: a server that falls silent. */
#include <arpa/inet.h>
#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/http.h"

typedef struct Server {
    int socket;
    char url[64];
} Server;

static Server bind_loopback(void) {
    Server server = {.socket = socket(AF_INET, SOCK_STREAM, 0)};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (server.socket < 0 || bind(server.socket, (struct sockaddr *)&address, size) != 0 ||
        getsockname(server.socket, (struct sockaddr *)&address, &size) != 0)
        abort();
    snprintf(server.url, sizeof server.url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    return server;
}

static HttpOutcome get(const char *url) {
    HttpClient *client = http_client_new(&(HttpOptions){.ca_bundle = http_default_ca_bundle(), .stall_seconds = 1});
    HttpCall call = {0};
    Error error;
    http_call_reset(&call, "GET", url);
    assert_true(http_perform(client, &call, NULL, &error));
    HttpOutcome outcome = call.outcome;
    http_call_free(&call);
    http_client_free(client);
    return outcome;
}

static void tells_a_refusal_from_a_stall(void **state) {
    (void)state;
    Server server = bind_loopback();
    assert_int_equal(get(server.url), HTTP_UNREACHABLE);
    assert_int_equal(listen(server.socket, 1), 0);
    assert_int_equal(get(server.url), HTTP_BROKEN);
    close(server.socket);
}

int main(void) {
    setenv("no_proxy", "*", true);
    const struct CMUnitTest tests[] = {cmocka_unit_test(tells_a_refusal_from_a_stall)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
