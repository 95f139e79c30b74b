#include "load/schema/alter_ahead.h"

#include "load/commit/commit.h"
#include "load/read/batch_source.h"
#include "load/schema/widening.h"

/* A draft that replaces every row may choose any type, but the old rows stay if the run fails. */
static bool old_rows_survive(const Draft *draft, bool *survive, Error *error) {
    const LoadRun *run = draft->run;
    *survive = true;
    for (size_t i = 0; *survive && draft->erases_rows && run->session.table.has_rows && i < draft->shape.schema.count;
         i++) {
        const Field *from = draft->columns[i].stored, *to = &draft->shape.schema.fields[i];
        if (!from || from->origin == FIELD_UNTYPED || field_same_type(from, to))
            continue;
        *survive = field_only_grows(from, to) || type_in(to->type, widenings_allowed(from, EVOLUTION_SAFE));
        if (*survive && !run->session.destination->driver->can_convert(run->session.destination, &run->session.table,
                                                                       from, to, survive, error))
            return false;
    }
    return true;
}

bool alter_ahead_is_wanted(const Draft *draft, bool *is_wanted, Error *error) {
    const LoadRun *run = draft->run;
    /* A mistyped name in column_types stops the first load before the table gets its columns. */
    bool has_readers = run->session.table.exists || (run->session.table.is_reset && !draft_unused_column_type(draft));
    *is_wanted = run->session.destination->driver->alter_blocks_readers && has_readers &&
                 commit_must_reshape(&run->session, &draft->shape);
    return !*is_wanted || old_rows_survive(draft, is_wanted, error);
}

bool alter_ahead_survey(LoadRun *run, Group *group, Draft *draft, Judgement *judgement, Error *error) {
    Progress *progress = run->request->progress;
    uint64_t files_before = progress->files, bytes_before = progress->bytes;
    progress->phase = PHASE_SURVEYING;
    Target target;
    draft_make_target(draft, &target);
    Pass pass = {run, group, &target, run_allowance(run, 0), .rejects = sorter_new(SORTER_MEMORY)};
    const Commit unmade = {.after = &draft->shape};
    Feed *feed;
    bool ok = feed_start(&pass, &unmade, 1, &feed, error);
    if (ok) {
        ok = feed_survey(feed, error);
        feed_stop(feed);
    }
    target_free(&target);
    ok = ok && judge_group(group, draft, pass.allowance, judgement, error);
    sorter_free(pass.rejects);
    progress->phase = PHASE_LOADING;
    progress->files = files_before;
    progress->bytes = bytes_before;
    return ok;
}
