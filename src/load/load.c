#include "load/load.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "dest/ledger.h"
#include "load/attempt.h"
#include "load/commit.h"
#include "load/mirror.h"
#include "load/rehearsal.h"
#include "load/reload.h"
#include "load/shard.h"
#include "load/sources.h"
#include "load/template.h"
#include "load/totals.h"

/* An object that changes while it is read is listed again. One that never rests is reported. */
#define MAX_LISTINGS 4

static bool check_request(const Run *run, Error *error) {
    if (!ledger_check_dataset(run->address.name.dataset, error))
        return false;
    if (run->address.names_partition && !run->settings.lineage)
        return FAIL_PARAMETER(error, PARAM_LINEAGE,
                              "A $ partition needs lineage, which holds each row's _PARTITIONTIME.");
    if (run->settings.disposition == WRITE_TRUNCATE &&
        !periods_check_apart(run->request->params, run->request->run_time, error))
        return false;
    const char *url = run->request->destination_url;
    return destination_check_name(url, run->address.name, error) &&
           destination_check_columns(url, &run->settings.schema, error) &&
           destination_check_columns(url, &run->settings.column_types, error) &&
           (!run->settings.schema.count || run->settings.evolution > EVOLUTION_NONE ||
            settings_check_merge_keys(&run->settings, &run->settings.schema, error));
}

/* All that needs neither the network nor the destination. */
static bool prepare(Run *run, Error *error) {
    return run_select(run, error) && run_name_table(run, error) &&
           settings_init(&run->settings, run->request->params, error) &&
           shard_divide(run->request->shard, &run->settings, error) && check_request(run, error) &&
           run_open_store(run, error);
}

bool load_check(const LoadRequest *request, Error *error) {
    Run run = {.request = request};
    bool ok = prepare(&run, error);
    run_close(&run);
    return ok;
}

static void log_nothing_new(const Run *run) {
    char *message = string_printf("No new files found matching URI %s%s", run->selector.root, run->selector.pattern);
    Buffer hint = {0};
    if (!run->inventory.counts[SELECTED] && !run->inventory.counts[LEFT_TO_SIBLING] && !run->request->announced)
        inventory_explain(&run->inventory, &run->selector, &hint);
    log_with_remedy(run->request->log, hint.size ? LOG_WARNING : LOG_INFO, message, buffer_string(&hint));
    buffer_free(&hint);
    free(message);
}

/* The table remembers what a whole run dropped before it was cut off. What shards drop is found by their run's id. */
static bool recall_bad_records(Run *run, Error *error) {
    const LoadRequest *request = run->request;
    const char *path = request->params->values[PARAM_DATA_PATH];
    const int64_t *period = path && template_has_parameters(text_of(path)) ? &run->time : NULL;
    uint64_t dropped = 0;
    if (request->run_id && !request->rehearsal && run->settings.max_bad_records &&
        !ledger_of(run->destination)
             ->count_dropped(run->destination, run->table.id, request->run_id, period, request->shard, &dropped, error))
        return false;
    run->bad_records = MAX(run->bad_records, MAX(dropped, request->shard.count ? 0 : run->table.shape.bad_records));
    return true;
}

static bool check_size(const Run *run, const Plan *plan, LoadReport *report, Error *error) {
    uint64_t most = run->request->hands_over_above;
    if (!most || plan->bytes <= most || plan->files < 2)
        return true;
    report->handed_files = plan->files;
    report->handed_bytes = plan->bytes;
    return FAIL(error, ERROR_LIMIT, "The run is one for shards.");
}

/* A listing can only prove that an object has gone if it began after the ledger was read. So where the first lacks a
 * key, the store is listed again, and the removal commits on the state of the table from before that. */
static bool make_plan(Run *run, Plan *plan, Error *error) {
    if (!plan_make(plan, run, error))
        return false;
    if (!plan->removals.count || run->request->rehearsal)
        return true;
    int64_t sequence = run->table.sequence;
    return run_list(run, error) && plan_make(plan, run, error) &&
           (run->table.sequence == sequence || ledger_fail_conflict(run->table.id, error));
}

static bool start_plan(Run *run, Plan *plan, LoadReport *report, Error *error) {
    if (!make_plan(run, plan, error) || !check_size(run, plan, report, error) || !recall_bad_records(run, error))
        return false;
    const Tally *committed = &run->journal.committed;
    report->already_loaded = plan->already_loaded - MIN(plan->already_loaded, committed->files);
    report->skipped = plan->skipped;
    report->held_back = 0;
    Progress *progress = run->request->progress;
    progress->files = run->earlier.files + committed->files;
    progress->bytes = run->earlier.bytes + committed->bytes;
    progress->total_files = progress->files + plan->files;
    progress->total_bytes = progress->bytes + plan->bytes;
    return true;
}

/* Sets *is_stale if the plan must be made anew. */
static bool follow_plan(Run *run, Plan *plan, LoadReport *report, bool *is_stale, Error *error) {
    uint64_t failures_before = journal_failure_count(&run->journal);
    Step step = run->settings.is_one_commit && failures_before ? STEP_HELD_BACK : STEP_DONE;
    while (step == STEP_DONE && !plan_is_exhausted(plan))
        if (!commit_next(run, plan, &step, error))
            return false;
    if (step == STEP_HELD_BACK)
        report->held_back = plan->files - (journal_failure_count(&run->journal) - failures_before);
    *is_stale = step == STEP_REPLAN;
    return true;
}

static bool load_inventory(Run *run, LoadReport *report, Error *error) {
    Plan plan = {0};
    bool ok = true;
    for (bool is_stale = true; ok && is_stale;)
        ok = start_plan(run, &plan, report, error) && follow_plan(run, &plan, report, &is_stale, error);
    ok = ok && removals_finish(&plan.removals, run, error);
    report->removed_files += plan.removals.removed;
    plan_free(&plan);
    return ok;
}

static bool open_destination(Run *run, Error *error) {
    bool evicts = run->request->takes_over && !run->destination;
    return run_open_destination(run, ACCESS_LOAD, error) &&
           (!evicts || !run->destination->driver->evict || run->destination->driver->evict(run->destination, error));
}

/* The first listing comes before the destination is opened, so that nobody waits for it meanwhile. If another run has
 * committed since, the ledger may know later versions than the listing, and would take these for rewritten. */
static bool list_and_open(Run *run, Error *error) {
    int64_t started = clock_now();
    bool is_stale;
    return run_list(run, error) && open_destination(run, error) &&
           ledger_of(run->destination)->changed_since(run->destination, started, &is_stale, error) &&
           (!is_stale || run_list(run, error));
}

static bool load_until_current(Run *run, LoadReport *report, Error *error) {
    for (int listings = 1;;) {
        bool ok = load_inventory(run, report, error);
        if (!(ok ? run->journal.failures[FILE_GONE] && ++listings <= MAX_LISTINGS : run_await_turn(run, error)))
            return ok;
        if (!run_list(run, error))
            return false;
    }
}

static bool rehearse(Run *run, LoadReport *report, Error *error) {
    Plan plan = {0};
    bool ok = run_list(run, error) && run_open_destination(run, ACCESS_READ, error) &&
              start_plan(run, &plan, report, error) && rehearse_plan(run, &plan, report, error) &&
              removals_finish(&plan.removals, run, error);
    report->removed_files = plan.removals.removed;
    plan_free(&plan);
    run->request->rehearsal->requests = run->requests;
    rehearsal_keep_failures(run->request->rehearsal, &run->journal);
    return ok;
}

/* The last commit does this as a rule, but a run that resumes another may have none to make. */
static bool end_run(Run *run, Error *error) {
    TableShape shape = run->table.shape;
    shape.is_settled |= run->table.loaded_rows > 0;
    shape.bad_records = run->request->shard.count ? shape.bad_records : 0;
    return (shape.is_settled == run->table.shape.is_settled && shape.bad_records == run->table.shape.bad_records) ||
           commit_shape(run, &shape, ERASE_NOTHING, error) || error->class == ERROR_CONFLICT;
}

static bool finish(Run *run, LoadReport *report, Error *error) {
    const Settings *settings = &run->settings;
    bool may_remerge = !run->request->announced && (settings->remove_deleted || settings->disposition == WRITE_MERGE);
    if (!end_run(run, error) || !reload_for_spelling(run, error))
        return false;
    if (may_remerge && !reload_for_merge(run, error))
        return false;
    return !settings->delete_source_files || delete_marked_sources(run, &report->deleted_sources, error);
}

static bool load(Run *run, bool is_latest, LoadReport *report, Error *error) {
    bool is_dry = run->journal.is_dry = run->request->rehearsal != NULL;
    if (!(is_dry ? rehearse(run, report, error) : list_and_open(run, error) && load_until_current(run, report, error)))
        return false;
    if (is_latest && !run->journal.committed.files && !journal_failure_count(&run->journal))
        log_nothing_new(run);
    run->request->progress->phase = PHASE_FINISHING;
    return is_dry || finish(run, report, error);
}

static void name_table(const Run *run, LoadReport *report) {
    snprintf(report->table, sizeof report->table, "%s.%s", run->address.name.dataset, run->address.name.table);
    report->run_id = run->id;
}

static void leave_period(Run *run) {
    run->earlier.files += run->journal.committed.files;
    run->earlier.bytes += run->journal.committed.bytes;
    run->earlier.bad_records += run->bad_records;
    run->bad_records = 0;
    run->journal.committed = (Tally){0};
    journal_forget_failures(&run->journal);
    inventory_free(&run->inventory);
}

static bool load_period(Run *run, size_t index, LoadReport *report, Error *error) {
    const char *prefix_before = run->selector.prefix;
    if (!run_enter_period(run, index, error))
        return false;
    LoadReport period = {0};
    name_table(run, &period);
    bool is_latest = index + 1 == run->periods.count, ok = load(run, is_latest, &period, error);
    uint64_t files = run->journal.committed.files;
    if (!is_latest && files && !run->request->rehearsal)
        log_printf(run->request->log, LOG_INFO, "Looking back, loaded %s file%s matching URI %s%s into %s.",
                   figure_count(files).text, plural(files), run->selector.root, run->selector.pattern, period.table);
    totals_add_period(run, &period, index > 0 && strcmp(prefix_before, run->selector.prefix) == 0, report);
    journal_log(&run->journal, run->request->log, period.table, run->settings.disposition == WRITE_APPEND);
    leave_period(run);
    return ok;
}

/* A period that has become empty is a question about itself alone, and does not hold back the later ones. */
static bool load_periods(Run *run, LoadReport *report, Error *error) {
    Error question = {0};
    for (size_t i = 0; i < run->periods.count; i++) {
        if (load_period(run, i, report, error))
            continue;
        if (error->field != PARAMETERS[PARAM_ALLOW_EMPTY].name)
            return false;
        question = *error;
    }
    if (question.class != ERROR_NONE)
        *error = question;
    return question.class == ERROR_NONE;
}

bool load_run(const LoadRequest *request, LoadReport *report, Error *error) {
    Run run = {.request = request};
    *report = (LoadReport){0};
    bool ok = prepare(&run, error);
    if (ok)
        name_table(&run, report);
    ok = ok && load_periods(&run, report, error);
    run_close(&run);
    return ok;
}
