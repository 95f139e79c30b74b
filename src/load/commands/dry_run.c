#include "load/commands/dry_run.h"

#include "base/memory.h"
#include "data/json_tree.h"
#include "load/cleanup/delete_sources.h"
#include "load/commit/truncation.h"
#include "load/plan/plan.h"
#include "load/read/batch_source.h"
#include "load/read/group_check.h"
#include "load/report/report.h"
#include "load/schema/sample.h"

/* What a dry run finds beyond the counts of its report. */
typedef struct Rehearsal {
    size_t most_rejects; /* to list */
    uint64_t requests;   /* to the store */
    bool creates_table;
    const char *erases; /* "table", "partition" or NULL */
    char *table_id;     /* of an empty table that an earlier period would have filled */
    TableShape shape;   /* and as it would have left it */
    json_t *changes, *rejects, *failures;
} Rehearsal;

typedef struct Survey {
    LoadRun *run;
    Rehearsal *rehearsal;
    Group group;
    Draft draft;
    Draft settled; /* as the groups before this one left it */
} Survey;

static bool keep_rejects(const Survey *survey, Sorter *rejects, Error *error) {
    Rehearsal *rehearsal = survey->rehearsal;
    Text record = {"", 0};
    bool ok = sorter_rewind(rejects, error);
    while (ok && json_array_size(rehearsal->rejects) < rehearsal->most_rejects &&
           (ok = sorter_next(rejects, &record, error)) && record.data) {
        size_t index;
        Reject reject = unpack_reject(record, &index);
        if (survey->group.members[index].state == FILE_LOADED)
            json_array_append_new(rehearsal->rejects, reject_to_json(survey->run->source.selector.root,
                                                                     survey->group.objects[index].key, &reject));
    }
    return ok;
}

static bool survey_once(Survey *survey, Judgement *judgement, Error *error) {
    Target target;
    draft_make_target(&survey->draft, &target);
    Pass pass = {survey->run, &survey->group, &target, run_allowance(survey->run, 0),
                 .rejects = sorter_new(SORTER_MEMORY)};
    const Commit unmade = {.after = &survey->draft.shape};
    Feed *feed;
    bool ok = feed_start(&pass, &unmade, 1, &feed, error);
    if (ok) {
        ok = feed_survey(feed, error);
        feed_stop(feed);
    }
    target_free(&target);
    ok = ok && judge_group(&survey->group, &survey->draft, pass.allowance, judgement, error) &&
         (*judgement != JUDGED_CLEAN || keep_rejects(survey, pass.rejects, error));
    sorter_free(pass.rejects);
    return ok;
}

static void count_group(Survey *survey) {
    LoadRun *run = survey->run;
    Tally tally = {0};
    tally_group(run, &survey->group, 0, &tally);
    tally_kept_sources(run, &survey->group, 0, &tally);
    tally_add(&run->journal.committed, &tally);
    run->bad_records += tally.bad_records.count;
    journal_group_failures(&run->journal, &survey->group);
}

static bool is_empty_truncation(const Survey *survey) {
    const LoadRun *run = survey->run;
    uint64_t rows = run->journal.committed.rows;
    for (size_t i = 0; i < survey->group.count; i++)
        rows += survey->group.members[i].findings.rows;
    return !rows && truncation_needs_rows(run) && !group_has_failures(&survey->group);
}

static bool survey_group(Survey *survey, bool is_last, Error *error) {
    Progress *progress = survey->run->request->progress;
    uint64_t files_before = progress->files, bytes_before = progress->bytes;
    for (Judgement judgement = JUDGED_TAINTED; judgement != JUDGED_CLEAN;) {
        progress->phase = PHASE_SURVEYING;
        progress->files = files_before;
        progress->bytes = bytes_before;
        if (judgement == JUDGED_TAINTED)
            draft_assign(&survey->draft, &survey->settled);
        if ((judgement == JUDGED_TAINTED && !sample_group(survey->run, &survey->group, &survey->draft, error)) ||
            !survey_once(survey, &judgement, error))
            return false;
    }
    draft_assign(&survey->settled, &survey->draft);
    if (is_last && is_empty_truncation(survey) && !truncation_refuse_empty(survey->run, &survey->group, error))
        return false;
    count_group(survey);
    return true;
}

static json_t *describe_type(const Field *field) {
    Buffer text = {0};
    field_describe_type(field, &text);
    json_t *type = tree_string(buffer_string(&text));
    buffer_free(&text);
    return type;
}

/* Each period of a lookback starts from the table as it is, and may find the same. */
static void keep_change(Rehearsal *rehearsal, json_t *change) {
    for (size_t i = 0; i < json_array_size(rehearsal->changes); i++) {
        if (json_equal(change, json_array_get(rehearsal->changes, i))) {
            json_decref(change);
            return;
        }
    }
    json_array_append_new(rehearsal->changes, change);
}

static void keep_changes(Rehearsal *rehearsal, const LoadRun *run, const Draft *draft) {
    const Schema *schema = &draft->shape.schema;
    rehearsal->creates_table |= !run->session.table.exists && schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i], *stored = draft->columns[i].stored;
        if (!stored || !field_same_type(stored, field))
            keep_change(rehearsal, json_pack("{so so so? so}", "table", tree_string(run->session.table.id), "column",
                                             tree_string(field->name), "from", stored ? describe_type(stored) : NULL,
                                             "to", describe_type(field)));
    }
    draft_log_doubts(draft);
}

/* The first period that brings rows ends a table's first load. */
static void pass_shape_on(Rehearsal *rehearsal, const LoadRun *run, const Draft *draft) {
    if (run->session.table.has_rows)
        return;
    free(rehearsal->table_id);
    rehearsal->table_id = string_copy(run->session.table.id);
    table_shape_assign(&rehearsal->shape, &draft->shape);
    rehearsal->shape.is_settled = true;
}

static void take_shape_over(const Rehearsal *rehearsal, LoadRun *run) {
    TableShape *shape = &run->session.table.shape;
    for (size_t i = 0; rehearsal->table_id && strcmp(rehearsal->table_id, run->session.table.id) == 0 &&
                       i < rehearsal->shape.schema.count;
         i++) {
        const Field *field = &rehearsal->shape.schema.fields[i];
        size_t index = schema_find(&shape->schema, field->name);
        if (index == NOT_FOUND)
            schema_add(&shape->schema, field);
        else
            schema_retype(&shape->schema, index, field);
        shape->is_settled = true;
    }
}

static void note_outcome(Rehearsal *rehearsal, const LoadRun *run, const Draft *draft, LoadReport *report) {
    const Tally *tally = &run->journal.committed;
    keep_changes(rehearsal, run, draft);
    if (tally->rows)
        pass_shape_on(rehearsal, run, draft);
    if (run->settings.disposition == WRITE_TRUNCATE && run->session.table.has_rows)
        rehearsal->erases = run->session.address.names_partition ? "partition" : "table";
    report->deleted_sources = run->settings.delete_source_files ? tally->files - tally->kept_sources.count : 0;
}

/* What would have been committed, and what fails, goes to the journal. */
static bool survey_plan(Rehearsal *rehearsal, LoadRun *run, Plan *plan, LoadReport *report, Error *error) {
    Survey survey = {.run = run, .rehearsal = rehearsal};
    if (plan_is_exhausted(plan))
        return true;
    take_shape_over(rehearsal, run);
    bool ok = draft_start(&survey.settled, run, plan_can_reload_all(plan, run), error);
    while (ok && !plan_is_exhausted(plan)) {
        ok = plan_next_group(plan, run, &survey.group, error) && survey_group(&survey, plan_is_exhausted(plan), error);
        group_free(&survey.group);
    }
    Tally *tally = &run->journal.committed;
    if (run->settings.is_one_commit && journal_failure_count(&run->journal)) {
        report->held_back = tally->files;
        *tally = (Tally){0};
    }
    ok = ok && (!tally->rows || (draft_check_column_types(&survey.settled, error) &&
                                 settings_check_merge_keys(&run->settings, &survey.settled.shape.schema, error)));
    if (ok && tally->files)
        note_outcome(rehearsal, run, &survey.settled, report);
    draft_free(&survey.draft);
    draft_free(&survey.settled);
    return ok;
}

static void keep_failures(Rehearsal *rehearsal, const Journal *journal) {
    for (size_t i = 0; i < journal->shown_count; i++)
        json_array_append_new(rehearsal->failures, json_pack("{so so*}", "message", tree_string(journal->shown[i][0]),
                                                             "remedy", tree_string(journal->shown[i][1])));
}

static bool survey_period(LoadRun *run, LoadReport *report, void *context, Error *error) {
    Rehearsal *rehearsal = context;
    Plan plan = {0};
    bool ok = source_list(&run->source, error) && session_open(&run->session, ACCESS_READ, error) &&
              plan_make(&plan, run, error);
    if (ok)
        run_start_plan(run, &plan, report);
    ok = ok && survey_plan(rehearsal, run, &plan, report, error) && removals_foresee(&plan.removals, run, error);
    report->removed_files = plan.removals.removed;
    plan_free(&plan);
    rehearsal->requests = run->source.requests;
    keep_failures(rehearsal, &run->journal);
    if (ok)
        run_log_if_nothing_new(run);
    return ok;
}

static json_t *describe(const Rehearsal *rehearsal, const LoadReport *report, int64_t elapsed) {
    Buffer words = {0};
    report_describe_dry(report, rehearsal->requests, &words);
    if (rehearsal->erases)
        buffer_printf(&words, " These rows would replace all that the %s holds.", rehearsal->erases);
    json_t *object = report_to_json(report, elapsed);
    json_object_del(object, "run_id");
    tree_set(object, "erases", tree_string(rehearsal->erases));
    json_object_update_new(object,
                           json_pack("{sb sI sb sO sO sO so}", "dry_run", true, "requests",
                                     (json_int_t)rehearsal->requests, "creates_table", rehearsal->creates_table,
                                     "schema_changes", rehearsal->changes, "rejects", rehearsal->rejects, "failures",
                                     rehearsal->failures, "message", tree_string(buffer_string(&words))));
    buffer_free(&words);
    return object;
}

bool rehearsal_run(const LoadRequest *request, size_t most_rejects, json_t **report, Error *error) {
    Rehearsal rehearsal = {most_rejects, .changes = json_array(), .rejects = json_array(), .failures = json_array()};
    LoadRun run;
    run_init(&run, request);
    run.journal.is_dry = true;
    LoadReport counts = {0};
    int64_t started = clock_steady();
    bool ok = run_prepare(&run, error) && run_each_period(&run, survey_period, &rehearsal, &counts, error);
    run_close(&run);
    *report = ok ? describe(&rehearsal, &counts, clock_steady() - started) : NULL;
    free(rehearsal.table_id);
    schema_free(&rehearsal.shape.schema);
    json_decref(rehearsal.changes);
    json_decref(rehearsal.rejects);
    json_decref(rehearsal.failures);
    return ok;
}
