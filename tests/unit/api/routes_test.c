/* Every route is described: Google's in the discovery documents, and dray's own in OpenAPI. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ctype.h>

#include "api/call.h"

static json_t *read_openapi(void) {
    Reply reply = {0};
    Error error;
    const Route *route = DESCRIPTION_ROUTES;
    while (!strstr(route->path, "openapi"))
        route++;
    assert_true(route->handle(&(Call){.reply = &reply}, &error));
    json_t *document = json_loadb(reply.body.data, reply.body.size, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    buffer_free(&reply.body);
    return document;
}

/* Removes the route's operation, which must be there. */
static void tick_off(json_t *paths, const Route *route) {
    Buffer path = {0}, method = {0};
    for (const char *c = route->path; *c; c++)
        buffer_append(&path, c, *c != '?');
    for (const char *c = route->method; *c; c++)
        buffer_append_char(&method, (char)tolower(*c));
    if (json_object_del(json_object_get(paths, buffer_string(&path)), buffer_string(&method)) != 0)
        fail_msg("OpenAPI lacks %s %s", route->method, route->path);
    buffer_free(&path);
    buffer_free(&method);
}

static void test_the_descriptions_hold_every_route_and_no_other(void **state) {
    (void)state;
    json_t *document = read_openapi(), *paths = json_object_get(document, "paths");
    for (const Route *const *table = ROUTE_TABLES; *table; table++) {
        for (const Route *route = *table; route->method; route++) {
            if (text_starts_with(text_of(route->path), "/v1/") || text_starts_with(text_of(route->path), "/bigquery/"))
                assert_true(route->id && route->parameters);
            else
                tick_off(paths, route);
        }
    }
    FOR_EACH_MEMBER(member, paths) {
        json_object_del(json_object_iter_value(member), "parameters");
        if (json_object_size(json_object_iter_value(member)))
            fail_msg("There is no route for an operation on %s", json_object_iter_key(member));
    }
    json_decref(document);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_descriptions_hold_every_route_and_no_other)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
