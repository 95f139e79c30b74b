#include "load/plan/predecessors.h"

#include <ctype.h>

#include "dest/catalog.h"
#include "load/params/omitted_settings.h"
#include "load/params/template.h"
#include "load/params/wildcard.h"

typedef struct TableSearch {
    Buffer outline; /* of the name, in lower case */
    const char *own;
    Buffer found;
} TableSearch;

static const char *fold(Buffer *text) {
    for (size_t i = 0; i < text->size; i++)
        text->data[i] = (char)tolower((unsigned char)text->data[i]);
    return buffer_string(text);
}

static Flow consider(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    TableSearch *search = context;
    if (search->found.size)
        return FLOW_CONTINUE;
    buffer_append_text(&search->found, values[0]);
    const char *name = fold(&search->found);
    if (strcmp(name, search->own) == 0 || !wildcard_matches(fold(&search->outline), name))
        buffer_clear(&search->found);
    return FLOW_CONTINUE;
}

/* One that dray has made itself is no sign of another loader. */
static bool fail_if_foreign(const LoadRun *run, const char *table, Error *error) {
    TableState state = {0};
    bool ok = run->session.destination->driver->read_state(
        run->session.destination, (TableName){run->session.address.name.dataset, table}, &state, error);
    if (ok && state.has_rows && !state.sequence) {
        error_set(error, ERROR_TABLE,
                  "%s holds rows that dray did not load, so it cannot tell which objects are new to %s.", state.id,
                  run->session.address.name_template);
        ok = ADVISE(error, "Say which are loaded with dray adopt, or leave older objects out with start_date.");
    }
    table_state_free(&state);
    return ok;
}

bool check_predecessors(const LoadRun *run, Error *error) {
    const char *template = run->session.address.name_template, *const *values = run->request->params->values;
    if (!template || run->session.table.sequence || !run->settings.lineage ||
        run->settings.disposition == WRITE_TRUNCATE || values[PARAM_START_DATE] ||
        (values[PARAM_DATA_PATH] && template_has_parameters(text_of(values[PARAM_DATA_PATH]))))
        return true;
    Destination *destination = run->session.destination;
    TableSearch search = {.own = strchr(run->session.table.id, '.') + 1};
    bool is_known, has_dataset;
    bool ok = ledger_of(destination)->knows_template(destination, template, &is_known, error) &&
              catalog_has_dataset(destination, run->session.address.name.dataset, &has_dataset, error) &&
              (is_known || !has_dataset ||
               (template_outline(strchr(template, '.') + 1, &search.outline, error) &&
                catalog_list_tables(destination, run->session.address.name.dataset,
                                    &(RowSink){.row = consider, .context = &search}, error))) &&
              (!search.found.size || fail_if_foreign(run, buffer_string(&search.found), error));
    buffer_free(&search.outline);
    buffer_free(&search.found);
    return ok;
}

/* The history begins with the latest entry. */
static Flow take_table(void *id, const Text *entry, size_t count, Error *error) {
    (void)count, (void)error;
    buffer_append_text(id, entry[HISTORY_TABLE]);
    return FLOW_STOP;
}

bool predecessor_follow(LoadRun *run, Error *error) {
    TableSession *session = &run->session;
    if (!session->address.name_template || session->table.sequence)
        return true;
    HistoryQuery query = {.latest_id = INT64_MAX,
                          .table_id = session->table.id,
                          .name_template = session->address.name_template,
                          .states = STATE_BIT(FILE_LOADED),
                          .is_latest_only = true};
    Destination *destination = session->destination;
    Buffer id = {0};
    TableState earlier = {0};
    bool ok =
        ledger_of(destination)->scan_history(destination, &query, &(RowSink){.row = take_table, .context = &id}, error);
    if (ok && id.size) {
        TableName name = {session->address.name.dataset, strchr(buffer_string(&id), '.') + 1};
        ok = destination->driver->read_state(destination, name, &earlier, error) &&
             omitted_settings_check(run, &earlier, error);
        settings_expect_columns(&run->settings, &earlier.shape.schema);
    }
    table_state_free(&earlier);
    buffer_free(&id);
    return ok;
}
