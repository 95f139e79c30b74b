#include "load/schema/alter_ahead.h"

#include "load/commit/commit.h"
#include "load/read/batch_source.h"
#include "load/schema/widening.h"

/* An evolving schema that replaces every row may choose any type, but the old rows stay if the run fails. */
static bool old_rows_survive(const Evolution *evolution, bool *survive, Error *error) {
    const LoadRun *run = evolution->run;
    *survive = true;
    for (size_t i = 0;
         *survive && evolution->erases_rows && run->session.table.has_rows && i < evolution->shape.schema.count; i++) {
        const Field *from = evolution->columns[i].stored, *to = &evolution->shape.schema.fields[i];
        if (!from || from->origin == FIELD_UNTYPED || field_same_type(from, to))
            continue;
        *survive = field_only_grows(from, to) || type_in(to->type, widenings_allowed(from, EVOLUTION_SAFE));
        if (*survive && !run->session.destination->driver->can_convert(run->session.destination, &run->session.table,
                                                                       from, to, survive, error))
            return false;
    }
    return true;
}

bool alter_ahead_is_wanted(const Evolution *evolution, bool *is_wanted, Error *error) {
    const LoadRun *run = evolution->run;
    /* A mistyped name in column_types stops the first load before the table gets its columns. */
    bool has_readers =
        run->session.table.exists || (run->session.table.is_reset && !evolution_unused_column_type(evolution));
    *is_wanted = run->session.destination->driver->alter_blocks_readers && has_readers &&
                 commit_must_reshape(&run->session, &evolution->shape);
    return !*is_wanted || old_rows_survive(evolution, is_wanted, error);
}

bool alter_ahead_validate(LoadRun *run, Group *group, Evolution *evolution, GroupOutcome *group_outcome, Error *error) {
    Progress *progress = run->request->progress;
    uint64_t files_before = progress->files, bytes_before = progress->bytes;
    progress->phase = PHASE_VALIDATING;
    Target target;
    evolution_make_target(evolution, &target);
    Pass pass = {run, group, &target, run_allowance(run, 0), .rejects = sorter_new(SORTER_MEMORY)};
    const Commit unmade = {.after = &evolution->shape};
    BatchSource *batches;
    bool ok = batch_source_start(&pass, &unmade, 1, &batches, error);
    if (ok) {
        ok = batch_source_validate(batches, error);
        batch_source_stop(batches);
    }
    target_free(&target);
    ok = ok && group_check(group, evolution, pass.allowance, group_outcome, error);
    sorter_free(pass.rejects);
    progress->phase = PHASE_LOADING;
    progress->files = files_before;
    progress->bytes = bytes_before;
    return ok;
}
