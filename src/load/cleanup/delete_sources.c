#include "load/cleanup/delete_sources.h"

#include "dest/ledger/ledger_batch.h"
#include "load/plan/ledger_diff.h"

/* A new table takes its columns from a header, so they are no evidence for it until a second object has it too. */
static bool has_unconfirmed_header(const LoadRun *run, const Group *group, size_t index) {
    if (!group->members[index].observations.has_plain_header || run->session.table.loaded_files ||
        run->session.table.shape.is_declared || run->settings.schema.count ||
        run->settings.format.column_match == MATCH_NAME)
        return false;
    for (size_t i = 0; i < group->count; i++)
        if (i != index && group->members[i].state == FILE_LOADED && group->members[i].observations.shares_columns)
            return false;
    return true;
}

/* Or NULL. */
static const char *reason_to_keep(const LoadRun *run, const Group *group, size_t index) {
    if (group->objects[index].is_outside)
        return "it lies outside the source, behind a linked folder";
    if (group->members[index].observations.caveats[CAVEAT_TITLES].count)
        return "its first rows were skipped on a guess, which skip_leading_rows would confirm";
    if (has_unconfirmed_header(run, group, index))
        return "its first row was taken for a header on a guess, which skip_leading_rows would confirm";
    return NULL;
}

bool source_is_to_be_deleted(const LoadRun *run, const Group *group, size_t index) {
    return run->settings.delete_source_files && !reason_to_keep(run, group, index);
}

void tally_kept_sources(const LoadRun *run, const Group *group, size_t connection, Tally *tally) {
    for (size_t i = 0; run->settings.delete_source_files && i < group->count; i++) {
        const Member *member = &group->members[i];
        const char *reason =
            member->state == FILE_LOADED && member->connection == connection ? reason_to_keep(run, group, i) : NULL;
        if (reason)
            sighting_add(&tally->kept_sources, 1, "%s%s: %s.", run->source.selector.root, group->objects[i].key,
                         reason);
    }
}

typedef struct Deleter {
    LoadRun *run;
    MarkBatch done;
    uint64_t deleted;
} Deleter;

/* Bytes that come back after their delete are in the table already, and go again. A version that another has
 * overwritten keeps its mark: that dray did not delete it is what makes the other a rewritten object. */
static bool delete_if_marked(void *context, const Standing *standing, Error *error) {
    Deleter *deleter = context;
    const FileEntry *loaded = &standing->loaded;
    if (!loaded->id || !*loaded->source_state)
        return true;
    if (standing->is_listed) {
        if (!standing_is_loaded(standing) || standing->object.is_outside)
            return true;
        if (!store_remove(deleter->run->source.store, &standing->object, error))
            return error->class == ERROR_CHANGED;
        deleter->deleted++;
    }
    return strcmp(loaded->source_state, SOURCE_DELETED) == 0 || mark_batch_add(&deleter->done, loaded->id, error);
}

bool delete_marked_sources(LoadRun *run, uint64_t *deleted, Error *error) {
    Deleter deleter = {.run = run, .done = {.destination = run->session.destination, .mark.kind = MARK_SOURCE_DELETED}};
    LedgerScope scope = session_scope(&run->session);
    bool ok = ledger_diff(&run->source.listing, &run->source.selector, run->session.destination, &scope,
                          &(StandingSink){delete_if_marked, &deleter}, error);
    *deleted = deleter.deleted;
    /* What was deleted before a failure is recorded all the same. */
    Error later;
    return mark_batch_end(&deleter.done, true, ok ? error : &later) && ok;
}
