#include "cli/warehouse.h"

#include "cli/output/console.h"
#include "cli/place.h"
#include "cli/request.h"

static bool look_and_close(Invocation *invocation, const Look *look, Destination *destination, Error *error) {
    bool ok = look->directly(invocation, destination, look->context, error);
    destination_close(destination);
    return ok;
}

bool look_at_warehouse(Invocation *invocation, const Look *look, Error *error) {
    static const Cancel NO_WAITING = {.requested = true};
    if (remote_api_url(invocation))
        return look->by_service(invocation, look->context, error);
    Destination *destination;
    DestinationOptions options = {.access = ACCESS_READ, .cancel = &NO_WAITING};
    if (!find_destination(invocation, look->subject, &options.url, error))
        return false;
    if (destination_is_file(options.url) && client_has_service(invocation)) {
        if (destination_open(&options, &destination, error))
            return look_and_close(invocation, look, destination, error);
        if (look->by_service(invocation, look->context, error))
            return true;
        if (error->class == ERROR_NOT_FOUND || error->class == ERROR_REPORTED || error->class == ERROR_SYSTEM)
            return false;
        log_printf(&CONSOLE_LOG, LOG_INFO, "The service did not answer it: %s", error->message);
    }
    return open_destination(invocation, look->subject, ACCESS_READ, &destination, error) &&
           look_and_close(invocation, look, destination, error);
}

const char *take_destination(Invocation *invocation) {
    const char *name = gives_destination_url(invocation) ? NULL : invocation->flags[FLAG_DESTINATION];
    if (name)
        invocation->flags[FLAG_DESTINATION] = NULL;
    return name;
}

const char *take_project(Invocation *invocation, const char *word) {
    const char *colon = strchr(word, ':');
    if (colon)
        invocation->flags[FLAG_PROJECT_ID] = arena_text(&invocation->arena, text_between(word, colon));
    return colon ? colon + 1 : word;
}

bool address_from_word(Invocation *invocation, TableAddress *address, Error *error) {
    LoadRequest request;
    return request_from_table(invocation, &request, error) &&
           table_address_init(address, request.dataset, request.params->values[PARAM_TABLE_TEMPLATE], request.run_time,
                              error);
}

bool warehouse_target(Invocation *invocation, const char *api, TableName name, const char **target, Error *error) {
    const char *project;
    if (!invocation_project(invocation, &project, error))
        return false;
    const char *format = name.table     ? "/projects/%/datasets/%/tables/%"
                         : name.dataset ? "/projects/%/datasets/%"
                                        : "/projects/%";
    *target = arena_printf(&invocation->arena, "%s%s", api,
                           client_target(invocation, format, project, name.dataset, name.table));
    return true;
}

TableName address_with_suffix(Invocation *invocation, const TableAddress *address) {
    if (!address->names_partition)
        return address->name;
    return (TableName){address->name.dataset,
                       arena_printf(&invocation->arena, "%s$%s", address->name.table, address->suffix)};
}

static bool send_grid(const json_t *grid, const RowSink *sink, Arena *arena, Error *error) {
    const json_t *described = tree_get(grid, "columns"), *rows = tree_get(grid, "rows");
    size_t count = json_array_size(described);
    if (!count)
        return true;
    ResultColumn *columns = arena_alloc(arena, count * sizeof *columns);
    Text *values = arena_alloc(arena, count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const char *name = tree_text(json_array_get(described, i), "name");
        columns[i] = (ResultColumn){name ? name : "", tree_is_true(json_array_get(described, i), "isNumber")};
    }
    sink->begin(sink->context, columns, count);
    Flow flow = FLOW_CONTINUE;
    for (size_t row = 0; flow == FLOW_CONTINUE && row < json_array_size(rows); row++) {
        for (size_t i = 0; i < count; i++) {
            const json_t *value = json_array_get(json_array_get(rows, row), i);
            values[i] = (Text){json_string_value(value), json_string_length(value)};
        }
        flow = sink->row(sink->context, values, count, error);
    }
    return flow != FLOW_FAIL;
}

bool print_grid(Invocation *invocation, const char *target, json_t *body, Error *error) {
    const json_t *grid;
    if (!client_call(invocation, body ? "POST" : "GET", target, body, &grid, error))
        return false;
    Output *output = output_new(invocation->format, INT64_MAX);
    return output_end(output, send_grid(grid, output_sink(output), &invocation->arena, error), error);
}
