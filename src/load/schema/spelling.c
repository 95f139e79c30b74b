#include "load/schema/spelling.h"

#include "base/memory.h"
#include "load/plan/presence.h"
#include "load/schema/reload_check.h"

/* Whether this run takes the rows of that version away in any case. */
static bool is_on_its_way_out(const void *context, const Standing *standing) {
    const LoadRun *run = context;
    Selection selection;
    Error ignored; /* the plan has met it first */
    if (!run->source.store || !selector_match(&run->source.selector, &standing->object, &selection, &ignored) ||
        selection != SELECTED)
        return false;
    if (standing->is_listed)
        return run->settings.disposition == REPLACE_FILE && !standing_is_noted(standing, FILE_SKIPPED);
    return run->settings.remove_deleted && !*standing->loaded.source_state;
}

static bool refuse(const LoadRun *run, const char *column, const char *cause) {
    char *message =
        string_printf("Column %s of %s cannot become text: its values have lost their spelling, as 1.10 does "
                      "in 1.1, and %s.",
                      column, run->session.table.id, cause);
    log_with_remedy(run->request->log, LOG_WARNING, message, "Load into a new table, or change the column yourself.");
    free(message);
    return true;
}

static bool check_rows(const LoadRun *run, const FileSelection *files, bool *is_possible, Error *error) {
    if (run->settings.reads_otherwise)
        return refuse(run, files->column, "loading them again would lose the rows of a replay under other settings");
    char *different;
    if (!reload_check(run, files, &different, error))
        return false;
    *is_possible = !different;
    if (different) {
        char *cause = string_printf("loading %s again would undo a change to its rows", different);
        refuse(run, files->column, cause);
        free(cause);
        free(different);
    }
    return true;
}

static bool check_objects(const LoadRun *run, const FileSelection *files, ValueCounts counts, bool *is_possible,
                          Error *error) {
    if (!run->session.table.shape.has_lineage)
        return refuse(run, files->column, "without lineage dray cannot load them again");
    if (counts.foreign_rows)
        return refuse(run, files->column, "some are in rows that dray did not load");
    uint64_t present;
    if (!count_present(&run->session, &(PresenceQuery){files, is_on_its_way_out, run, true}, &present, error))
        return error->class == ERROR_USAGE && refuse(run, files->column, "some came from another bucket");
    if (present < counts.files)
        return refuse(run, files->column, "some came from objects that have since been deleted, rewritten or archived");
    return check_rows(run, files, is_possible, error);
}

/* The mark needs no commit: the one that changes the column fails if another comes between. */
bool spelling_prepare(const LoadRun *run, const char *column, bool *is_possible, Error *error) {
    Destination *destination = run->session.destination;
    bool truncates = run->settings.disposition == WRITE_TRUNCATE;
    *is_possible = truncates && !run->session.address.names_partition;
    if (*is_possible)
        return true;
    FileSelection files = {FILES_WITH_VALUES, .table = &run->session.table, .column = column};
    if (truncates && run->session.table.shape.has_lineage)
        files.partition_time = &run->session.address.partition_time;
    ValueCounts counts;
    if (!ledger_of(destination)->count_values(destination, &files, &counts, error))
        return false;
    *is_possible = !counts.has_any;
    if (*is_possible)
        return true;
    if (!check_objects(run, &files, counts, is_possible, error))
        return false;
    return !*is_possible || !run->session.may_write ||
           ledger_of(destination)
               ->mark_files(destination, &files, (Mark){MARK_DUE, .reload = RELOAD_FOR_SPELLING}, error);
}
