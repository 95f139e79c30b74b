/* BigQuery: tables and tabledata. What the warehouse says of a table overrides what a client once sent. */
#include "api/bigquery/columns.h"
#include "api/bigquery/resource.h"
#include "api/bigquery/rows.h"
#include "dest/catalog.h"
#include "load/commands/only_copy.h"
#include "service/config/datasets.h"

/* A table that a client made without timePartitioning is shown without, or Terraform would make it anew. */
static void add_facts(const TableState *state, const Schema *columns, int64_t rows, json_t *record) {
    const TableShape *shape = &state->shape;
    if (shape->has_lineage && !state->is_view &&
        (tree_get(record, "timePartitioning") || !tree_get(record, "creationTime") ||
         shape->partitioning != PARTITION_DAY))
        tree_set(record, "timePartitioning.type", json_string(PARTITIONING_NAMES[shape->partitioning]));
    if (columns->count)
        tree_set(record, "schema.fields",
                 bigquery_fields(columns->fields, columns->count, tree_get(record, "schema.fields")));
    else
        tree_set(record, "schema", NULL);
    tree_set(record, "type", json_string(state->is_view ? "VIEW" : "TABLE"));
    tree_set(record, "numRows", json_sprintf("%jd", (intmax_t)rows));
}

static bool add_location(Call *call, json_t *record, Error *error) {
    TableName name = {call->dataset, NULL};
    json_t *dataset;
    bool ok = record_load(call->db, call->project, name, &dataset, error);
    resource_identify(call, name, dataset);
    json_object_set(record, "location", json_object_get(dataset, "location"));
    json_decref(dataset);
    return ok;
}

static bool reply_table(Call *call, const OpenTable *table, Error *error) {
    json_t *record;
    Schema columns = {0};
    int64_t rows = 0;
    bool ok = record_load(call->db, call->project, table->address.name, &record, error) &&
              select_columns(call, &table->state.shape.schema, &columns, error) && add_location(call, record, error) &&
              catalog_count_rows(table->destination, &table->state, table_partition(table), &rows, error);
    add_facts(&table->state, &columns, rows, record);
    resource_identify(call, (TableName){call->dataset, call->table}, record);
    schema_free(&columns);
    return call_reply(call, record) && ok;
}

static bool get_table(Call *call, Error *error) {
    OpenTable table = {0};
    bool ok = call_open_table(call, ACCESS_READ, &table, error) && reply_table(call, &table, error);
    table_close(&table);
    return ok;
}

static Flow list_table(void *context, const Text *values, size_t count, Error *error) {
    (void)count;
    ResourceList *list = context;
    return flow_if(resource_list_add(list, (TableName){list->call->dataset, values[0].data}, values[1].data, error));
}

static bool list_tables(Call *call, Error *error) {
    ResourceList list;
    Destination *destination = NULL;
    bool ok = resource_list_begin(call, "tables", &list, error) &&
              call_open_dataset(call, ACCESS_READ, &destination, error) &&
              catalog_list_tables(destination, call->dataset, &(RowSink){.row = list_table, .context = &list}, error);
    destination_close(destination);
    return ok && call_end_list(call, list.next);
}

static bool edit(Call *call, json_t *record, Error *error) {
    static const char *const OTHER_KINDS[] = {"view", "materializedView", "externalDataConfiguration", NULL};
    return address_check_name("table", call->table, error) && call_refuse_fields(call, OTHER_KINDS, error) &&
           resource_check_reference(call, "tableReference", error) && resource_edit(call, record, error);
}

static bool open_new_table(Call *call, OpenTable *table, Error *error) {
    return call_address_table(call, &table->address, error) &&
           call_open_dataset(call, ACCESS_LOAD, &table->destination, error) && table_read(table, error) &&
           (!table->state.exists ||
            FAIL(error, ERROR_EXISTS, "Already exists: Table %s:%s.%s.", call->project, call->dataset, call->table));
}

static bool insert_table(Call *call, Error *error) {
    OpenTable table = {0};
    TableShape shape = {0};
    json_t *record = json_object();
    bool ok = call_required_text(call, "tableReference.tableId", &call->table, error) && edit(call, record, error) &&
              shape_for_insert(call, &shape, error) && open_new_table(call, &table, error) &&
              table_commit(&table, &shape, ERASE_NOTHING, service_now(call->service), error) &&
              record_save(call->db, call->project, table.address.name, record, error) &&
              reply_table(call, &table, error);
    json_decref(record);
    schema_free(&shape.schema);
    table_close(&table);
    return ok;
}

static bool update_table(Call *call, Error *error) {
    OpenTable table = {0};
    TableShape shape = {0};
    json_t *record = NULL;
    bool ok = call_open_table(call, ACCESS_LOAD, &table, error) &&
              record_load(call->db, call->project, table.address.name, &record, error) && edit(call, record, error) &&
              shape_for_update(call, &table.state, &shape, error) &&
              (shape.schema.count == table.state.shape.schema.count ||
               table_commit(&table, &shape, ERASE_NOTHING, service_now(call->service), error)) &&
              record_save(call->db, call->project, table.address.name, record, error) &&
              reply_table(call, &table, error);
    json_decref(record);
    schema_free(&shape.schema);
    table_close(&table);
    return ok;
}

static bool delete_table(Call *call, Error *error) {
    OpenTable table = {0};
    bool ok = call_open_table(call, ACCESS_LOAD, &table, error) &&
              (call_switch(call, "force") || only_copy_check_table(&table, error) || advise_force(error)) &&
              table_drop(&table, service_now(call->service), error) &&
              (table.address.names_partition || record_remove(call->db, call->project, table.address.name, error));
    table_close(&table);
    return ok && reply_no_content(call);
}

static bool list_rows(Call *call, Error *error) {
    OpenTable table = {0};
    Schema columns = {0};
    RowPage page;
    int64_t total;
    bool ok = page_begin(call, &columns, &page, error) && call_open_table(call, ACCESS_READ, &table, error) &&
              select_columns(call, &table.state.shape.schema, &columns, error) &&
              catalog_read_rows(table.destination, &table.state,
                                &(RowRange){&columns, table_partition(&table), page.start, page.most},
                                &(RowSink){.row = page_add, .context = &page}, error) &&
              catalog_count_rows(table.destination, &table.state, table_partition(&table), &total, error) &&
              page_end(&page, total, json_pack("{ss}", "kind", "bigquery#tableDataList"));
    schema_free(&columns);
    table_close(&table);
    return ok;
}

const Route TABLE_ROUTES[] = {
    {"POST", BIGQUERY_DATASET "/tables", PERMISSION_TABLES_CREATE, insert_table, "tables.insert", ""},
    {"GET", BIGQUERY_DATASET "/tables", PERMISSION_TABLES_LIST, list_tables, "tables.list", BIGQUERY_PAGING},
    {"GET", BIGQUERY_TABLE, PERMISSION_TABLES_GET, get_table, "tables.get", "selectedFields view"},
    {"PATCH", BIGQUERY_TABLE, PERMISSION_TABLES_UPDATE, update_table, "tables.patch", "autodetect_schema?"},
    {"PUT", BIGQUERY_TABLE, PERMISSION_TABLES_UPDATE, update_table, "tables.update", "autodetect_schema?"},
    {"DELETE", BIGQUERY_TABLE, PERMISSION_TABLES_DELETE, delete_table, "tables.delete", "force?"},
    {"GET", BIGQUERY_TABLE "/data", PERMISSION_TABLES_GET_DATA, list_rows, "tabledata.list",
     ROW_PARAMETERS " selectedFields"},
    {0},
};
