/* Makes transfers from those of Google's Data Transfer Service. */
#include "api/dray/import_one.h"
#include "api/warehouse.h"

/* A mistake here would reject every transfer, so it rejects the request. */
static bool check_params(json_t *params, Error *error) {
    Params read = {0};
    bool ok = (json_is_object(params) || FAIL(error, ERROR_USAGE, "They must be an object.")) &&
              params_set_from_object(&read, params, error);
    params_free(&read);
    return ok;
}

static bool check_shared_params(json_t *params, Error *error) {
    if (!check_params(params, error))
        return LOCATE(error, "params: ");
    if (!tree_text(params, "access_key_id") == !tree_text(params, "secret_access_key"))
        return true;
    error_set(error, ERROR_USAGE,
              "access_key_id and secret_access_key go together, since they are for every transfer.");
    return ADVISE(error, "To give each key its own secret, use credentials.");
}

/* A key is not quoted, in case the file was written the wrong way round. */
static bool check_credentials(json_t *credentials, Error *error) {
    if (!json_is_object(credentials))
        return FAIL(error, ERROR_USAGE, "credentials must be an object.") || BLAME(error, "credentials");
    size_t number = 1;
    FOR_EACH_MEMBER(member, credentials) {
        json_t *entry = json_object_iter_value(member);
        if (!json_is_string(entry) && !check_params(entry, error))
            return LOCATE(error, "Entry %zu of credentials is neither a secret nor parameters: ", number) ||
                   BLAME(error, "credentials");
        number++;
    }
    return true;
}

static bool import_transfers(Call *call, Error *error) {
    json_t *configs = json_object_get(call->body, "transferConfigs");
    Import import = {call, .params = json_object_get(call->body, "params"),
                     .credentials = json_object_get(call->body, "credentials")};
    const char *url;
    if (!json_is_array(configs))
        return FAIL(error, ERROR_USAGE, "transferConfigs is required: an array of transfers as Google lists them.");
    if ((import.params && !check_shared_params(import.params, error)) ||
        (import.credentials && !check_credentials(import.credentials, error)) ||
        !call_choose_destination(call, error) || !call_find_warehouse(call, &url, error))
        return false;
    import.destination = call->destination;
    import.made_datasets = json_object();
    json_t *results = json_array();
    for (size_t i = 0; i < json_array_size(configs); i++)
        json_array_append_new(results, import_one(&import, json_array_get(configs, i)));
    json_decref(import.made_datasets);
    return call_reply(call, json_pack("{so}", "results", results));
}

const Route IMPORT_ROUTES[] = {
    {"POST", OWN_PROJECT "/transfers:import", PERMISSION_TRANSFERS_UPDATE, import_transfers, NULL, NULL},
    {0},
};
