#include "load/commands/only_copy.h"

#include "dest/catalog.h"
#include "dest/ledger/ledger.h"
#include "load/commands/reset.h"

static bool check_whole(const TableState *table, Error *error) {
    ResetPlan loss = {table->id, .deleted_sources = table->deleted_sources, .adopted_rows = table->adopted_rows};
    return table->is_view || !table->has_rows || reset_check_sources(&loss, error);
}

static bool check_partition(const OpenTable *table, Error *error) {
    OnlyCopies counts;
    if (!ledger_of(table->destination)
             ->count_only_copies(table->destination, &table->state, table->address.partition_time, &counts, error))
        return false;
    ResetPlan loss = {table->state.id, .deleted_sources = counts.deleted_sources, .adopted_rows = counts.adopted_rows};
    return reset_check_sources(&loss, error) || LOCATE(error, "In the partition %s, ", table->address.suffix);
}

bool only_copy_check_table(const OpenTable *table, Error *error) {
    if (table->address.names_partition && table->state.has_rows && !table->state.is_view)
        return check_partition(table, error);
    return check_whole(&table->state, error);
}

static Flow gather_table(void *names, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    if (strcmp(values[1].data, "VIEW") != 0)
        buffer_append(names, values[0].data, values[0].size + 1);
    return FLOW_CONTINUE;
}

bool only_copy_check_dataset(Destination *destination, const char *dataset, Error *error) {
    Buffer names = {0};
    TableState table = {0};
    bool ok = catalog_list_tables(destination, dataset, &(RowSink){.row = gather_table, .context = &names}, error);
    for (size_t at = 0; ok && at < names.size; at += strlen(names.data + at) + 1)
        ok = destination->driver->read_state(destination, (TableName){dataset, names.data + at}, &table, error) &&
             check_whole(&table, error);
    table_state_free(&table);
    buffer_free(&names);
    return ok;
}
