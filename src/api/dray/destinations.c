/* dray's own routes for a project's destinations. */
#include "service/config/destinations.h"

#include "api/warehouse.h"
#include "dest/catalog.h"

static bool list_destinations(Call *call, Error *error) {
    json_t *list = json_array();
    bool ok = destinations_list(call->db, call->project, list, error);
    return call_reply(call, json_pack("{so}", "destinations", list)) && ok;
}

static bool save(Call *call, Error *error) {
    NewDestination destination = {call->project, call->id, NULL, call->caller.is_home_owner, call->id != NULL};
    return (call->id || call_required_text(call, "name", &destination.name, error)) &&
           call_required_text(call, "url", &destination.url, error) &&
           destination_save(call->service, call->db, &destination, error) &&
           call_reply(call, json_pack("{ss}", "name", destination.name));
}

static bool remove_destination(Call *call, Error *error) {
    return destination_remove(call->db, call->project, call->id, call_switch(call, "force"), error) &&
           call_reply(call, json_object());
}

static bool test_connection(Call *call, Error *error) {
    Destination *destination = NULL;
    call->destination = call->id;
    bool ok = call_open_warehouse(call, ACCESS_READ, &destination, error) &&
              catalog_list_datasets(destination, &(RowSink){0}, error);
    destination_close(destination);
    if (!ok && error->class != ERROR_NOT_FOUND)
        error->class = ERROR_PRECONDITION;
    return ok && call_reply(call, json_object());
}

const Route DESTINATION_ROUTES[] = {
    {"GET", OWN_PROJECT "/destinations", ANY_MEMBER, list_destinations, NULL, NULL},
    {"POST", OWN_PROJECT "/destinations", PERMISSION_CONNECTIONS_UPDATE, save, NULL, NULL},
    {"PATCH", OWN_PROJECT "/destinations/{id}", PERMISSION_CONNECTIONS_UPDATE, save, NULL, NULL},
    {"DELETE", OWN_PROJECT "/destinations/{id}", PERMISSION_CONNECTIONS_UPDATE, remove_destination, NULL, NULL},
    {"POST", OWN_PROJECT "/destinations/{id}:testConnection", PERMISSION_CONNECTIONS_USE, test_connection, NULL, NULL},
    {0},
};
