#include "load/commands/resync.h"

#include "data/json_tree.h"
#include "load/commit/group_loader.h"
#include "load/params/omitted_settings.h"
#include "load/routing/each_table.h"
#include "load/routing/known_tables.h"

typedef struct Resync {
    bool is_dry, is_forced;
    LoadReport *report;
    const char *table_id; /* the one in hand */

    /* Of all tables so far. */
    uint64_t tables, files, rows, lost_files, adopted_rows;
    Error objection; /* to the first that has one */
} Resync;

static bool check_table(const TableState *table, Error *error) {
    if (!table->shape.has_lineage)
        return FAIL(error, ERROR_PRECONDITION, "%s has no lineage, so dray cannot tell which rows are its own.",
                    table->id);
    return !table->has_foreign_rows ||
           FAIL(error, ERROR_PRECONDITION, "%s holds rows that dray did not load, and a re-sync would erase them.",
                table->id);
}

static bool check_losses(const TableState *table, uint64_t lost, Error *error) {
    if (lost)
        error_set(error, ERROR_PRECONDITION,
                  "%s holds the rows of %s object%s that this source no longer gives. They may have been deleted or "
                  "rewritten, or come from another source.",
                  table->id, figure_count(lost).text, plural(lost));
    else if (table->adopted_rows)
        error_set(error, ERROR_PRECONDITION, "%s holds %s adopted row%s, whose objects may no longer be in the store.",
                  table->id, figure_count(table->adopted_rows).text, plural(table->adopted_rows));
    else
        return true;
    return ADVISE(error, "To erase those rows all the same, force it (--force).") || BLAME(error, "force");
}

static void add_to_totals(Resync *resync, const TableState *table, const Plan *plan, uint64_t lost) {
    resync->tables++;
    resync->files += plan->files;
    resync->rows += table->loaded_rows + table->adopted_rows;
    resync->lost_files += lost;
    resync->adopted_rows += table->adopted_rows;
    Error objection;
    if (!check_losses(table, lost, &objection) && resync->objection.class == ERROR_NONE)
        resync->objection = objection;
}

/* What the objects dropped before does not count against the allowance. */
static bool replace_rows(LoadRun *run, Plan *plan, LoadReport *counts, Error *error) {
    if (!plan->files) {
        error_set(error, ERROR_PRECONDITION, "The source gives none of the objects in %s.", run->session.table.id);
        return ADVISE(error, "Check the source. To empty the table, run: dray reset %s", run->session.table.id);
    }
    uint64_t allowed = run->settings.max_bad_records;
    run->settings.max_bad_records += MIN(plan->earlier_bad_records, UINT64_MAX - allowed);
    plan_begin(plan, run, counts);
    Step step;
    bool ok = commit_next(run, plan, &step, error);
    run->settings.max_bad_records = allowed;
    if (ok && step == STEP_HELD_BACK)
        counts->held_back = plan->files - stats_failure_count(&run->stats);
    return ok;
}

static bool attempt(LoadRun *run, Resync *resync, Plan *plan, LoadReport *counts, Error *error) {
    const TableState *table = &run->session.table;
    if (!source_list(&run->source, error) || !plan_make_repair(plan, run, error))
        return false;
    if (!table->exists || table->was_dropped)
        return true;
    uint64_t lost = table->loaded_files - MIN(table->loaded_files, plan->reloadable);
    if (!check_table(table, error) || !omitted_settings_check(run, table, error))
        return false;
    if (resync->is_dry) {
        add_to_totals(resync, table, plan, lost);
        return true;
    }
    return (resync->is_forced || check_losses(table, lost, error)) && replace_rows(run, plan, counts, error);
}

static bool resync_period(LoadRun *run, LoadReport *counts, void *context, Error *error) {
    Resync *resync = context;
    table_address_turn(&run->session.address, resync->table_id);
    if (!source_span_all_times(&run->source, error) ||
        !session_open(&run->session, resync->is_dry ? ACCESS_READ : ACCESS_LOAD, error))
        return false;
    Plan plan = {0};
    bool ok;
    while (!(ok = attempt(run, resync, &plan, counts, error)) && session_await_turn(&run->session, error))
        continue;
    plan_free(&plan);
    return ok;
}

/* It is a truncation that keeps the merge rule, if there is one. */
static bool resync_table(const LoadRequest *given, int64_t run_time, Resync *resync, Error *error) {
    Params params = *given->params; /* borrows its text */
    params.values[PARAM_LOOKBACK] = NULL;
    LoadRequest request = *given;
    request.params = &params;
    request.run_time = run_time;
    request.announced = NULL;
    request.column_stats = NULL;
    request.hands_over_above = 0;
    LoadRun run;
    run_init(&run, &request);
    bool ok = run_prepare(&run, error);
    run.settings.disposition = WRITE_TRUNCATE;
    run.settings.is_resync = run.settings.is_one_commit = true;
    run.settings.remove_deleted = run.settings.delete_source_files = false;
    ok = ok && run_each_period(&run, resync_period, resync, resync->report, error);
    if (ok && load_report_failures(resync->report))
        ok = FAIL(error, ERROR_DATA, "%s is unchanged, since %s of its objects cannot be loaded with these settings.",
                  resync->table_id, figure_count(load_report_failures(resync->report)).text);
    run_close(&run);
    return ok;
}

static Flow take_table(void *tables, const Text *entry, size_t count, Error *error) {
    (void)count, (void)error;
    json_object_set_new_nocheck(tables, entry[HISTORY_TABLE].data, json_integer(entry_run_time(entry)));
    return FLOW_CONTINUE;
}

/* Fills `tables` with the latest run time of each, by its id. */
static bool find_tables(const LoadRequest *request, json_t *tables, Error *error) {
    TableSession session = {0};
    bool ok = session_init(&session, request, error) && session_open(&session, ACCESS_READ, error) &&
              session_read_table(&session, error);
    HistoryQuery query = {.latest_id = INT64_MAX,
                          .table_id = session.table.id,
                          .name_template = session.address.name_template,
                          .states = STATE_BIT(FILE_LOADED),
                          .is_latest_only = true};
    ok = ok && ledger_of(session.destination)
                   ->scan_history(session.destination, &query, &(RowSink){.row = take_table, .context = tables}, error);
    session_close(&session);
    return ok;
}

static bool resync_name(const LoadRequest *request, void *context, Error *error) {
    Resync *resync = context;
    json_t *tables = json_object();
    bool ok = find_tables(request, tables, error);
    FOR_EACH_MEMBER(member, tables) {
        resync->table_id = json_object_iter_key(member);
        ok = ok && resync_table(request, json_integer_value(json_object_iter_value(member)), resync, error);
    }
    json_decref(tables);
    return ok;
}

static bool resync_all(const LoadRequest *request, Resync *resync, Error *error) {
    return each_loaded_table(request, resync->is_dry ? ACCESS_READ : ACCESS_LOAD, STATE_BIT(FILE_LOADED), resync_name,
                             resync, error);
}

bool resync_plan(const LoadRequest *request, json_t **plan, Error *error) {
    LoadReport unused = {0};
    Resync resync = {.is_dry = true, .report = &unused};
    if (!resync_all(request, &resync, error))
        return false;
    *plan = json_pack("{sI sI sI sI sI so*}", "tables", (json_int_t)resync.tables, "files", (json_int_t)resync.files,
                      "rows", (json_int_t)resync.rows, "lost_files", (json_int_t)resync.lost_files, "adopted_rows",
                      (json_int_t)resync.adopted_rows, "objection",
                      resync.objection.class == ERROR_NONE ? NULL : tree_string(resync.objection.message));
    return true;
}

bool resync_run(const LoadRequest *request, bool is_forced, LoadReport *report, Error *error) {
    LoadReport unused = {0};
    Resync check = {.is_dry = true, .report = &unused};
    if (!resync_all(request, &check, error))
        return false;
    if (!is_forced && check.objection.class != ERROR_NONE) {
        *error = check.objection;
        return false;
    }
    return resync_all(request, &(Resync){.is_forced = is_forced, .report = report}, error);
}
