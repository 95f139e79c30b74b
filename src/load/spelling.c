#include "load/spelling.h"

#include "base/memory.h"
#include "dest/sql.h"
#include "load/presence.h"

bool spelling_is_at_stake(const Field *from, const Field *to) {
    return type_in(to->type, TYPES_TEXT) && !type_in(from->type, TYPES_TEXT | TYPE_BIT(TYPE_BYTES)) &&
           !from->child_count;
}

/* Whether this run takes the rows of that version away in any case. */
static bool is_on_its_way_out(const Run *run, const Standing *standing) {
    Selection selection;
    Error ignored; /* the plan has met it first */
    if (!run->store || !selector_judge(&run->selector, &standing->object, &selection, &ignored) ||
        selection != SELECTED)
        return false;
    if (standing->is_listed)
        return run->settings.disposition == REPLACE_FILE && !standing_is_noted(standing, FILE_SKIPPED);
    return run->settings.remove_deleted && !*standing->loaded.source_state;
}

static bool refuse(const Run *run, const char *column, const char *cause) {
    char *message =
        string_printf("Column %s of %s cannot become text: its values have lost their spelling, as 1.10 does "
                      "in 1.1, and %s.",
                      column, run->table.id, cause);
    log_with_remedy(run->request->log, LOG_WARNING, message, "Load into a new table, or change the column yourself.");
    free(message);
    return true;
}

/* `values` follows the FROM of a query for the rows that have a value and are to stay. */
static bool check_objects(const Run *run, const char *column, const char *values, bool *is_possible, Error *error) {
    int64_t counts[2]; /* of objects, and of rows that have none */
    if (!sql_read_integers(run->destination, counts, COUNT_OF(counts), error,
                           "SELECT count(DISTINCT _src_file), count(CASE WHEN coalesce(_src_file, " ADOPTED_FILE_ID
                           ") = " ADOPTED_FILE_ID " THEN 1 END) FROM %S",
                           values))
        return false;
    if (counts[1])
        return refuse(run, column, "some are in rows that dray did not load");
    Buffer entries = {0};
    sql_append(&entries, "SELECT * FROM _dray.files WHERE file_id IN (SELECT _src_file FROM %S)", values);
    uint64_t present;
    bool ok = count_present(run, &(PresenceQuery){buffer_string(&entries), is_on_its_way_out, true}, &present, error);
    buffer_free(&entries);
    if (!ok)
        return error->class == ERROR_USAGE && refuse(run, column, "some came from another bucket");
    *is_possible = present >= (uint64_t)counts[0];
    return *is_possible ||
           refuse(run, column, "some came from objects that have since been deleted, rewritten or archived");
}

/* The mark needs no commit: the one that changes the column fails if another comes between. */
static bool prepare(const Run *run, const char *column, const char *values, bool *is_possible, Error *error) {
    int64_t has_values;
    if (!sql_read_integers(run->destination, &has_values, 1, error, "SELECT 1 FROM %S LIMIT 1", values))
        return false;
    *is_possible = !has_values;
    if (!has_values || run->is_repair)
        return true;
    if (!run->table.shape.has_lineage)
        return refuse(run, column, "without lineage dray cannot load them again");
    if (!check_objects(run, column, values, is_possible, error))
        return false;
    return !*is_possible || !run->may_write ||
           sql_run(run->destination, error,
                   "UPDATE _dray.files SET reload_state = '" RELOAD_DUE "' WHERE file_id IN (SELECT _src_file FROM %S)",
                   values);
}

bool spelling_prepare(const Run *run, const char *column, bool *is_possible, Error *error) {
    bool truncates = run->settings.disposition == WRITE_TRUNCATE;
    *is_possible = truncates && !run->address.names_partition;
    if (*is_possible)
        return true;
    Buffer values = {0};
    sql_append(&values, ALIASED_TABLE " WHERE %N IS NOT NULL", run->table.name, column);
    if (truncates && run->table.shape.has_lineage)
        sql_append(&values, " AND (\"_PARTITIONTIME\" IS NULL OR \"_PARTITIONTIME\" <> %Z)",
                   run->address.partition_time);
    bool ok = prepare(run, column, buffer_string(&values), is_possible, error);
    buffer_free(&values);
    return ok;
}
