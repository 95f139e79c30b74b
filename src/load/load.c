#include "load/load.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "dest/ledger/ledger.h"
#include "load/cleanup/delete_sources.h"
#include "load/cleanup/reload.h"
#include "load/cleanup/remove_deleted.h"
#include "load/commit/commit.h"
#include "load/commit/group_loader.h"
#include "load/commit/replacing.h"
#include "load/commit/superseded.h"
#include "load/params/template.h"
#include "load/plan/past_periods.h"
#include "load/report/column_stats.h"
#include "load/routing/routed_load.h"
#include "load/routing/table_check.h"

/* An object that changes while it is read is listed again. One that never rests is reported. */
#define MAX_LISTINGS 4

bool load_check(const LoadRequest *request, Error *error) {
    return routed_load_check(request, error);
}

/* What shards drop is found by their run's id. */
static bool recall_bad_records(LoadRun *run, Error *error) {
    const LoadRequest *request = run->request;
    const char *path = request->params->values[PARAM_DATA_PATH];
    const int64_t *period = path && template_has_parameters(text_of(path)) ? &run->session.time : NULL;
    uint64_t dropped = 0;
    if (request->run_id && run->settings.max_bad_records &&
        !ledger_of(run->session.destination)
             ->count_dropped(run->session.destination, run->session.table.id, request->run_id, period, request->shard,
                             &dropped, error))
        return false;
    run->bad_records = MAX(run->bad_records, dropped);
    return true;
}

static bool check_size(const LoadRun *run, const Plan *plan, LoadReport *report, Error *error) {
    uint64_t most = run->request->hands_over_above;
    if (!most || plan->bytes <= most || plan->files < 2)
        return true;
    report->handed_files = plan->files;
    report->handed_bytes = plan->bytes;
    return FAIL(error, ERROR_LIMIT, "The run is one for shards.");
}

/* A listing can only prove that an object has gone if it began after the ledger was read. So where the first lacks a
 * key, the store is listed again, and the removal commits on the state of the table from before that. */
static bool make_plan(LoadRun *run, Plan *plan, Error *error) {
    if (!plan_make(plan, run, error))
        return false;
    bool is_proof = run->source.is_shared && shared_listing_follows(run->request->listing->shared, &run->session.table);
    if (!plan->removals.count || is_proof)
        return true;
    int64_t sequence = run->session.table.sequence;
    return source_list(&run->source, error) && plan_make(plan, run, error) &&
           (run->session.table.sequence == sequence || ledger_fail_conflict(run->session.table.id, error));
}

static bool start_plan(LoadRun *run, Plan *plan, LoadReport *report, Error *error) {
    bool is_first_period = run->session.time == run->source.periods.times[0];
    if (!make_plan(run, plan, error) || (is_first_period && !past_periods_reopen_erased(run, error)) ||
        !check_size(run, plan, report, error) || !recall_bad_records(run, error))
        return false;
    plan_begin(plan, run, report);
    column_stats_note_table(run);
    return true;
}

/* Sets *is_stale if the plan must be made anew. */
static bool follow_plan(LoadRun *run, Plan *plan, LoadReport *report, bool *is_stale, Error *error) {
    uint64_t failures_before = stats_failure_count(&run->stats), waiting_before = run->stats.waiting.count;
    Step step = run->settings.is_one_commit && failures_before ? STEP_HELD_BACK : STEP_DONE;
    while (step == STEP_DONE && !plan_is_exhausted(plan))
        if (!commit_next(run, plan, &step, error))
            return false;
    if (step == STEP_HELD_BACK)
        report->held_back = plan->files - (stats_failure_count(&run->stats) - failures_before) -
                            (run->stats.waiting.count - waiting_before);
    *is_stale = step == STEP_REPLAN;
    return step != STEP_DONE || replacing_finish(run, &plan->stale, error);
}

static bool load_listing(LoadRun *run, LoadReport *report, Error *error) {
    Plan plan = {0};
    bool ok = true;
    for (bool is_stale = true; ok && is_stale;)
        ok = start_plan(run, &plan, report, error) && follow_plan(run, &plan, report, &is_stale, error);
    ok = ok && removals_finish(&plan.removals, run, error) &&
         (!run->session.table.exists || superseded_commit(plan.superseded, run, error));
    report->removed_files += plan.removals.removed;
    plan_free(&plan);
    return ok;
}

static bool open_destination(LoadRun *run, Error *error) {
    bool evicts = run->request->takes_over && !run->session.destination;
    return session_open(&run->session, ACCESS_LOAD, error) &&
           (!evicts || !run->session.destination->driver->evict ||
            run->session.destination->driver->evict(run->session.destination, error));
}

/* A shared listing lasts through the commits of the run's other tables and periods, which do not make it stale. */
static bool is_listing_stale(const LoadRun *run, bool *is_stale, Error *error) {
    const LoadRequest *request = run->request;
    CommitFilter commits = {.dataset = request->dataset, .since = run->source.listed_at};
    Arena arena = {0};
    if (run->source.is_shared) {
        const char *name = request->params->values[PARAM_TABLE_TEMPLATE];
        commits.id_prefix =
            routed_name_fold(arena_printf(&arena, "%s.%.*s", request->dataset, (int)strcspn(name, "{"), name), &arena);
        commits.other_than_run = request->run_id;
    }
    bool ok = ledger_of(run->session.destination)->changed_since(run->session.destination, &commits, is_stale, error);
    arena_free(&arena);
    return ok;
}

/* The first listing comes before the destination is opened, so that nobody waits for it meanwhile. If another run has
 * committed since, the ledger may know later versions than the listing, and would take these for rewritten. */
static bool list_and_open(LoadRun *run, Error *error) {
    bool is_stale;
    return source_list(&run->source, error) && open_destination(run, error) &&
           is_listing_stale(run, &is_stale, error) && (!is_stale || source_list(&run->source, error));
}

static bool load_until_current(LoadRun *run, LoadReport *report, Error *error) {
    for (int listings = 1;;) {
        bool ok = load_listing(run, report, error);
        if (!(ok ? run->stats.failures[FILE_GONE] && ++listings <= MAX_LISTINGS
                 : session_await_turn(&run->session, error)))
            return ok;
        if (!source_list(&run->source, error))
            return false;
    }
}

/* The last commit does this as a rule, but a run that resumes another may have none to make. */
static bool end_run(LoadRun *run, Error *error) {
    TableShape shape = run->session.table.shape;
    shape.is_settled |= run->session.table.loaded_rows > 0;
    shape.bad_records = run->request->shard.count ? shape.bad_records : 0;
    return (shape.is_settled == run->session.table.shape.is_settled &&
            shape.bad_records == run->session.table.shape.bad_records) ||
           commit_shape(&run->session, &shape, ERASE_NOTHING, error) || error->class == ERROR_CONFLICT;
}

static void note_duplicate(void *duplicates, const char *uri, const char *original) {
    sighting_add(duplicates, 1, "%s has the same content as %s.", uri, original);
}

static bool find_duplicates(LoadRun *run, Error *error) {
    const TableSession *session = &run->session;
    Tally *tally = &run->stats.committed;
    DuplicateScan scan = {session->table.id, session->id.text, run->stats.first_file_id, note_duplicate,
                          &tally->duplicates};
    return !tally->rows || session->table.loaded_files < 2 ||
           ledger_of(session->destination)->scan_duplicates(session->destination, &scan, error);
}

static bool finish(LoadRun *run, LoadReport *report, Error *error) {
    const Settings *settings = &run->settings;
    bool may_remerge = !run->request->announced && (settings->remove_deleted || settings->disposition == WRITE_MERGE);
    if (!find_duplicates(run, error))
        return false;
    column_stats_note_duplicates(run);
    if (!end_run(run, error) || !reload_for_spelling(run, error))
        return false;
    if (may_remerge && !reload_for_merge(run, error))
        return false;
    return !settings->delete_source_files || delete_marked_sources(run, &report->deleted_sources, error);
}

/* An earlier period must not replace what a later one has loaded. Where tables are chosen by keys, each has its own
 * latest period. */
static bool is_superseded(LoadRun *run, bool *superseded, Error *error) {
    *superseded = false;
    if (!run->request->is_earlier_period || !run->request->listing || run->settings.disposition != WRITE_TRUNCATE)
        return true;
    *superseded = !run->source.listing.counts[SELECTED];
    return *superseded ||
           (session_read_table(&run->session, error) && routed_table_has_later_period(run, superseded, error));
}

static bool load_period(LoadRun *run, LoadReport *report, void *context, Error *error) {
    (void)context;
    bool superseded;
    if (!list_and_open(run, error) || !is_superseded(run, &superseded, error))
        return false;
    if (superseded)
        return true;
    if (!load_until_current(run, report, error))
        return false;
    run_log_if_nothing_new(run);
    run->request->progress->phase = PHASE_FINISHING;
    return finish(run, report, error);
}

static bool load_table(const LoadRequest *request, LoadReport *report, void *context, Error *error) {
    LoadRun run;
    run_init(&run, request);
    bool ok = run_prepare(&run, error) && run_each_period(&run, load_period, context, report, error);
    run_close(&run);
    return ok;
}

bool load_run(const LoadRequest *request, LoadReport *report, Error *error) {
    *report = (LoadReport){0};
    if (!params_have_routing(request->params))
        return load_table(request, report, NULL, error);
    request->progress->files = request->progress->bytes = 0;
    Router router;
    TableFailures failures = {0};
    bool ok = router_init(&router, request, ACCESS_LOAD, error) &&
              routed_load(&router, load_table, NULL, report, &failures, error) &&
              routed_load_outcome(&router, report, &failures, error);
    router_close(&router);
    return ok;
}

bool load_recount(const LoadRequest *request, LoadReport *report, Error *error) {
    TableSession session = {.request = request};
    RunTotals totals;
    bool ok =
        session_open(&session, ACCESS_LOAD, error) &&
        ledger_of(session.destination)->sum_run(session.destination, request->dataset, request->run_id, &totals, error);
    session_close(&session);
    if (ok && totals.files > report->files) {
        /* What others committed was listed as already loaded, unless they deleted it. */
        uint64_t others = totals.files - report->files;
        uint64_t unlisted = totals.deleted_sources - MIN(totals.deleted_sources, report->deleted_sources);
        report->already_loaded -= MIN(report->already_loaded, others - MIN(others, unlisted));
        report->deleted_sources += unlisted;
        report->files = totals.files;
        report->rows = totals.rows;
        report->bytes = totals.bytes;
        report->empty_files = totals.empty_files;
        report->bad_records = totals.bad_records;
    }
    return ok;
}
