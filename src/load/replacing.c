#include "load/replacing.h"

#include "dest/ledger_commit.h"
#include "dest/merge.h"
#include "dest/sql.h"

typedef struct Replacing {
    const Run *run;
    Removals *removals;
    Buffer repaired; /* the ids of entries whose objects have been read again */
    bool merges;
} Replacing;

static bool replace_rows(Destination *destination, const Commit *commit, void *context, Error *error) {
    Replacing *replacing = context;
    Buffer repaired = {0}, fresh = {0};
    sql_append(&repaired, ENTRIES_WITH_IDS, buffer_string(&replacing->repaired));
    sql_append(&fresh, "SELECT file_id FROM _dray.files WHERE load_id = %L", commit->load_id);
    bool ok = (!replacing->removals || removals_apply(replacing->removals, replacing->run, commit, error)) &&
              (!replacing->repaired.size ||
               ledger_remove(destination, commit, &(Removal){buffer_string(&repaired), FILE_RETIRED}, error)) &&
              (!replacing->merges || merge_rows(destination, commit, buffer_string(&fresh), error));
    buffer_free(&repaired);
    buffer_free(&fresh);
    return ok;
}

bool publish_replacing(const Run *run, Transaction *transaction, const Group *group, bool has_rows, Removals *removals,
                       Error *error) {
    Replacing replacing = {run, removals, .merges = transaction->commit.merge_keys && has_rows};
    for (const Member *member = group->members; member < group->members + group->count; member++)
        if (member->repairs.id && member->state == FILE_LOADED &&
            run_lane(run, member->lane) == transaction->destination)
            sql_append(&replacing.repaired, replacing.repaired.size ? ",%I" : "%I", member->repairs.id);
    if (removals || replacing.merges || replacing.repaired.size)
        transaction->commit.amendment = (Amendment){replace_rows, &replacing};
    bool ok =
        (!replacing.merges || settings_check_merge_keys(&run->settings, &transaction->commit.after->schema, error)) &&
        commit_publish(transaction, error);
    transaction->commit.amendment = (Amendment){0};
    buffer_free(&replacing.repaired);
    return ok;
}
