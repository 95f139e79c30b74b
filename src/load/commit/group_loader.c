#include "load/commit/group_loader.h"

#include "load/cleanup/delete_sources.h"
#include "load/commit/commit.h"
#include "load/commit/entries.h"
#include "load/commit/replacing.h"
#include "load/commit/staging.h"
#include "load/commit/truncation.h"
#include "load/read/group_check.h"
#include "load/schema/alter_ahead.h"
#include "load/schema/sample.h"

/* Attempts end, since each one that is not clean excludes a member or widens the draft. */
typedef struct Attempts {
    LoadRun *run;
    Plan *plan;
    Group group;
    bool spans_groups; /* the commit has more groups than the one in hand */
    Draft draft;
    uint64_t files_before, bytes_before; /* the progress that earlier commits made */
    bool has_made_table;                 /* ahead of its rows, from objects that may yet fail */
    bool goes_one_by_one;                /* the table has refused rows, and it is not yet known whose */

    bool holds_removals;         /* they were made ahead of rows, and then had to wait after all */
    bool has_checked_truncation; /* which brings no rows */

    /* Of the latest attempt. */
    bool has_removed;
    Lanes lanes;
    Judgement judgement;
    Tally tallies[MOST_LANES];
} Attempts;

static bool is_held_back(const Attempts *attempts) {
    return attempts->run->settings.is_one_commit && group_has_failures(&attempts->group);
}

static bool take_group(Attempts *attempts, Error *error) {
    group_free(&attempts->group);
    return plan_next_group(attempts->plan, attempts->run, &attempts->group, error);
}

static bool start_draft(Attempts *attempts, Error *error) {
    const LoadRun *run = attempts->run;
    return draft_start(&attempts->draft, run, plan_can_reload_all(attempts->plan, run), error) &&
           sample_group(run, &attempts->group, &attempts->draft, error);
}

/* Lanes need a table that has its shape already. So one that is new gets it in a commit of its own, and so does one
 * that only lacks lineage. */
static bool shape_ahead(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    const Draft *draft = &attempts->draft;
    bool is_new = (!run->session.table.exists && !run->session.table.is_reset) || attempts->has_made_table;
    bool only_gains_lineage =
        run->session.table.exists && !run->session.table.shape.has_lineage && draft->evolution == EVOLUTION_NONE;
    if (!(is_new || only_gains_lineage) || attempts->goes_one_by_one || draft_unused_column_type(draft) ||
        !lanes_wait_for_shape(run, &attempts->group, &draft->shape))
        return true;
    if (!commit_shape(&run->session, &draft->shape, ERASE_NOTHING, error))
        return false;
    attempts->has_made_table = is_new;
    draft_log_changes(draft);
    return commit_catch_up(&run->session, error) && start_draft(attempts, error);
}

/* Sets *may_go_on unless the survey ends the attempt. */
static bool alter_ahead(Attempts *attempts, bool *may_go_on, Error *error) {
    LoadRun *run = attempts->run;
    Draft *draft = &attempts->draft;
    bool is_wanted;
    if (!alter_ahead_is_wanted(draft, &is_wanted, error) ||
        (is_wanted && !alter_ahead_survey(run, &attempts->group, draft, &attempts->judgement, error)))
        return false;
    *may_go_on = !is_wanted || (attempts->judgement == JUDGED_CLEAN && !is_held_back(attempts));
    if (!is_wanted || !*may_go_on)
        return true;
    if (!commit_shape(&run->session, &draft->shape, ERASE_NOTHING, error))
        return false;
    draft_log_changes(draft);
    return commit_catch_up(&run->session, error) && start_draft(attempts, error);
}

/* Its columns came from an object that has failed. But other shards may be filling them. */
static bool unmake_table(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    bool has_made_table = attempts->has_made_table;
    attempts->has_made_table = false;
    return !has_made_table || run->request->shard.count ||
           (commit_shape(&run->session, &run->session.table.shape, ERASE_TABLE, error) &&
            commit_catch_up(&run->session, error));
}

static bool stage_entries(Attempts *attempts, size_t lane, Sorter *rejects, Error *error) {
    const Transaction *transaction = &attempts->lanes.transactions[lane];
    Tally *tally = &attempts->tallies[lane];
    uint64_t dropped = tally->bad_records.count;
    tally_group(attempts->run, &attempts->group, lane, tally);
    tally_kept_sources(attempts->run, &attempts->group, lane, tally);
    return stage_files(attempts->run, transaction, &attempts->group, false, error) &&
           (tally->bad_records.count == dropped ||
            stage_rejects(attempts->run, transaction, &attempts->group, rejects, error));
}

static bool stage_group(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    Group *group = &attempts->group;
    Target target;
    draft_make_target(&attempts->draft, &target);
    Pass pass = {run, group, &target, run_allowance(run, attempts->tallies->bad_records.count),
                 .rejects = sorter_new(SORTER_MEMORY)};
    bool ok = stage_rows(&pass, &attempts->lanes, attempts->goes_one_by_one, error);
    target_free(&target);
    ok = ok && judge_group(group, &attempts->draft, pass.allowance, &attempts->judgement, error);
    for (size_t lane = 0;
         ok && attempts->judgement == JUDGED_CLEAN && !is_held_back(attempts) && lane < attempts->lanes.count; lane++)
        ok = stage_entries(attempts, lane, pass.rejects, error);
    sorter_free(pass.rejects);
    return ok;
}

/* Removals go with the run's last commit, so that a reader sees the old objects or the new ones, and never both. */
static bool takes_removals(const Attempts *attempts, uint64_t rows) {
    return (attempts->spans_groups || plan_is_exhausted(attempts->plan)) && !attempts->holds_removals &&
           !group_has_failures(&attempts->group) && removals_fit_commit(&attempts->plan->removals, attempts->run, rows);
}

/* The rows that the table has refused may be those of an object that was renamed, so its old ones must go first. */
static bool remove_ahead(Attempts *attempts, Error *error) {
    const Transaction *transaction = attempts->lanes.transactions;
    const DestinationDriver *driver = transaction->destination->driver;
    attempts->has_removed = attempts->goes_one_by_one && driver->change_early && takes_removals(attempts, 1);
    Change removal;
    return !attempts->has_removed ||
           (removals_next(&attempts->plan->removals, attempts->run, &removal, error) &&
            driver->change_early(transaction->destination, &transaction->commit, &removal, error));
}

/* What an attempt has erased ahead of its rows may turn out to be wanted. It is then no longer clean. */
static bool check_erasures(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    uint64_t rows = attempts->tallies->rows;
    if (attempts->has_removed && !takes_removals(attempts, rows)) {
        attempts->holds_removals = true;
        attempts->judgement = JUDGED_AGAIN;
    }
    if (rows || attempts->has_checked_truncation || !truncation_needs_rows(run))
        return true;
    commit_abandon(&run->session);
    attempts->judgement = JUDGED_AGAIN;
    attempts->has_checked_truncation = true;
    return truncation_refuse_empty(run, &attempts->group, error);
}

/* Leaves the transaction open, and ready to publish if the judgement is clean. */
static bool attempt(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    Progress *progress = run->request->progress;
    progress->phase = PHASE_LOADING;
    progress->files = attempts->files_before;
    progress->bytes = attempts->bytes_before;
    memset(attempts->tallies, 0, sizeof attempts->tallies);
    bool may_go_on;
    if (!shape_ahead(attempts, error) || !alter_ahead(attempts, &may_go_on, error))
        return false;
    if (!may_go_on)
        return true;
    bool needs_one_lane = attempts->goes_one_by_one || takes_removals(attempts, 1);
    size_t count = needs_one_lane ? 1 : lanes_wanted(run, &attempts->group, &attempts->draft.shape);
    if (!lanes_begin(run, count, &attempts->draft.shape, truncation_erasure(run), &attempts->lanes, error) ||
        !remove_ahead(attempts, error) || !stage_group(attempts, error))
        return false;
    while (attempts->spans_groups && !plan_is_exhausted(attempts->plan) && attempts->judgement == JUDGED_CLEAN &&
           !is_held_back(attempts))
        if (!take_group(attempts, error) || !stage_group(attempts, error))
            return false;
    return attempts->judgement != JUDGED_CLEAN || is_held_back(attempts) || check_erasures(attempts, error);
}

static bool has_news(const Group *group, bool failures_only) {
    for (const Member *member = group->members; member < group->members + group->count; member++)
        if (member_needs_entry(member) && (member->is_excluded || !failures_only))
            return true;
    return false;
}

/* Notes the failures in the ledger, and changes nothing else. */
static bool hold_back(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    Transaction *transaction = attempts->lanes.transactions;
    journal_group_failures(&attempts->run->journal, &attempts->group);
    if (!has_news(&attempts->group, true))
        return true;
    for (size_t i = 0; i < attempts->group.count; i++)
        attempts->group.members[i].fingerprint = (Fingerprint){0};
    return commit_begin(&run->session, &run->session.table.shape, ERASE_NOTHING, transaction, error) &&
           stage_files(run, transaction, &attempts->group, true, error) &&
           commit_publish(transaction, NULL, 0, error) && commit_catch_up(&run->session, error);
}

static bool empty_for_reload(Attempts *attempts, Error *error) {
    LoadRun *run = attempts->run;
    attempts->draft.shape.bad_records = 0;
    if (!commit_shape(&run->session, &attempts->draft.shape, ERASE_ROWS, error))
        return false;
    draft_log_changes(&attempts->draft);
    log_printf(run->request->log, LOG_INFO,
               "Loading the earlier objects again, so that their values keep their own spelling.");
    run->journal.committed = (Tally){0};
    run->bad_records = 0;
    return true;
}

/* The draft borrows from the table's state, which catching up replaces, so it is logged after the first lane. */
static bool publish_lane(Attempts *attempts, size_t lane, Error *error) {
    LoadRun *run = attempts->run;
    TableShape *shape = &attempts->draft.shape;
    const Tally *tally = &attempts->tallies[lane];
    bool ends_run = plan_is_exhausted(attempts->plan) && lane + 1 == attempts->lanes.count;
    uint64_t bad_records = run->bad_records + tally->bad_records.count;
    if (!run->request->shard.count)
        shape->bad_records = ends_run ? 0 : bad_records;
    shape->is_settled |= ends_run && run->session.table.loaded_rows + tally->rows > 0;
    run->request->progress->phase = ends_run ? PHASE_FINISHING : PHASE_LOADING;
    Removals *removals = ends_run && takes_removals(attempts, tally->rows) ? &attempts->plan->removals : NULL;
    if (!publish_replacing(run, &attempts->lanes.transactions[lane], &attempts->group, tally->rows > 0, removals,
                           error))
        return false;
    if (removals)
        removals->removed = removals->count;
    if (lane == 0) {
        draft_log_changes(&attempts->draft);
        journal_group_failures(&attempts->run->journal, &attempts->group);
    }
    tally_add(&run->journal.committed, tally);
    run->bad_records = bad_records;
    attempts->plan->reloadable += tally->files;
    return commit_catch_up(&run->session, error);
}

static bool publish(Attempts *attempts, Error *error) {
    if (!has_news(&attempts->group, false)) {
        journal_group_failures(&attempts->run->journal, &attempts->group);
        return true;
    }
    bool ok = !(attempts->tallies[0].rows || attempts->lanes.count > 1) || !plan_is_exhausted(attempts->plan) ||
              draft_check_column_types(&attempts->draft, error);
    for (size_t lane = 0; ok && lane < attempts->lanes.count; lane++)
        ok = publish_lane(attempts, lane, error);
    return ok;
}

static bool prepare_again(Attempts *attempts, Error *error) {
    return (!attempts->spans_groups || (plan_rewind(attempts->plan, error) && take_group(attempts, error))) &&
           (attempts->judgement != JUDGED_TAINTED || (unmake_table(attempts, error) && start_draft(attempts, error)));
}

static bool attempt_until_settled(Attempts *attempts, Step *step, Error *error) {
    while (!is_held_back(attempts)) {
        attempts->judgement = JUDGED_AGAIN;
        bool ok = attempt(attempts, error);
        if (ok && attempts->judgement == JUDGED_CLEAN && !is_held_back(attempts))
            return publish(attempts, error);
        commit_abandon(&attempts->run->session);
        bool is_refused = !ok && error->class == ERROR_DATA && !attempts->goes_one_by_one;
        if (!ok && !is_refused && !(error->class == ERROR_DESTINATION && error->retry))
            return false;
        attempts->goes_one_by_one |= is_refused;
        if (is_held_back(attempts))
            break;
        if (attempts->draft.needs_reload && attempts->judgement != JUDGED_TAINTED) {
            *step = STEP_REPLAN;
            return empty_for_reload(attempts, error);
        }
        if (!prepare_again(attempts, error))
            return false;
    }
    *step = STEP_HELD_BACK;
    return hold_back(attempts, error);
}

bool commit_next(LoadRun *run, Plan *plan, Step *step, Error *error) {
    const Progress *progress = run->request->progress;
    Attempts attempts = {.run = run, .plan = plan, .files_before = progress->files, .bytes_before = progress->bytes};
    *step = STEP_DONE;
    bool ok = take_group(&attempts, error);
    attempts.spans_groups = run->settings.is_one_commit && !plan_is_exhausted(plan);
    ok = ok && start_draft(&attempts, error) && attempt_until_settled(&attempts, step, error);
    commit_abandon(&run->session);
    draft_free(&attempts.draft);
    group_free(&attempts.group);
    return ok;
}
