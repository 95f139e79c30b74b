#include "load/mirror.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/pack.h"
#include "dest/ledger.h"

/* A commit has their ids in memory. */
#define MAX_REMOVALS 1000000

/* What dray deleted itself is in the table and nowhere else. An entry that names no store may be another store's. */
static bool is_gone(const Run *run, const Standing *standing) {
    const FileEntry *loaded = &standing->loaded;
    return !standing->is_listed && loaded->id && !*loaded->source_state && !loaded->is_adopted &&
           (*loaded->store || !run->store_identity.has_others);
}

bool removals_consider(Removals *removals, const Run *run, const Standing *standing, Error *error) {
    const FileEntry *loaded = &standing->loaded;
    removals->source_has_rows |= standing_is_loaded(standing) && loaded->rows;
    if (!run->settings.remove_deleted || run->request->announced || !is_gone(run, standing))
        return true;
    if (!removals->ids)
        removals->ids = sorter_new(SORTER_MEMORY);
    removals->count++;
    removals->rows += standing->rows;
    removals->winners += loaded->overrides_rows;
    Buffer record = {0};
    pack_number(&record, (uint64_t)loaded->id);
    bool ok = sorter_add(removals->ids, buffer_text(&record), error);
    buffer_free(&record);
    return ok;
}

void removals_free(Removals *removals) {
    sorter_free(removals->ids);
    free(removals->next_ids);
    *removals = (Removals){0};
}

static uint64_t count_next(const Removals *removals, const Run *run) {
    size_t limit = run->destination->driver->max_removals;
    return MIN(removals->count - removals->removed, limit ? limit : MAX_REMOVALS);
}

/* A folder that is not mounted, or a bucket that is being filled anew, lists as empty. */
static bool would_empty(const Removals *removals, const Run *run, uint64_t rows) {
    return removals->rows && !removals->source_has_rows && !run->journal.committed.rows && !rows &&
           !run->settings.allow_empty;
}

bool removals_fit_commit(const Removals *removals, const Run *run, uint64_t rows) {
    return removals->count && count_next(removals, run) == removals->count && !journal_failure_count(&run->journal) &&
           !would_empty(removals, run, rows);
}

/* An object that is gone takes its earlier versions with it. */
bool removals_next(Removals *removals, const Run *run, Change *change, Error *error) {
    size_t count = count_next(removals, run);
    int64_t *ids = removals->next_ids = memory_resize(removals->next_ids, count, sizeof *ids);
    if (!sorter_rewind(removals->ids, error))
        return false;
    for (uint64_t taken = 0; taken < removals->removed + count; taken++) {
        Text record;
        if (!sorter_next(removals->ids, &record, error))
            return false;
        if (taken >= removals->removed)
            ids[taken - removals->removed] = (int64_t)unpack_number(&record);
    }
    FileSelection files = {FILES_OF_OBJECTS, ids, count, .table_id = run->table.id,
                           .name_template = run->address.name_template};
    *change = (Change){CHANGE_REMOVE, files, .state = FILE_REMOVED};
    return true;
}

/* Even where the source may be empty. */
static bool check_folder(const Selector *selector, Error *error) {
    if (*selector->root)
        return true;
    char *folder = text_copy(text_between(selector->prefix, strrchr(selector->prefix, '/') + 1));
    bool ok =
        access(folder, F_OK) == 0 ||
        FAIL(error, ERROR_NOT_FOUND,
             "There is no folder %s, so remove_deleted removes nothing. If that is meant, make it empty.", folder);
    free(folder);
    return ok;
}

static bool fail_empty(const Removals *removals, const Run *run, Error *error) {
    error_set(error, ERROR_TABLE,
              "%s%s matches no object that has rows, so remove_deleted would erase all %s row%s that it gave to %s.",
              run->selector.root, run->selector.pattern, figure_count(removals->rows).text, plural(removals->rows),
              run->table.id);
    return ADVISE(error, "Nothing was removed. If the source is meant to be empty, give --allow_empty.") ||
           BLAME_PARAMETER(error, PARAM_ALLOW_EMPTY);
}

bool removals_finish(Removals *removals, Run *run, Error *error) {
    const Log *log = run->request->log;
    if (removals->removed == removals->count)
        return true;
    if (journal_failure_count(&run->journal)) {
        log_printf(log, LOG_WARNING,
                   "The rows of %s deleted object%s stay until no object fails, in case that one replaces them.",
                   figure_count(removals->count).text, plural(removals->count));
        return true;
    }
    if (would_empty(removals, run, 0))
        return fail_empty(removals, run, error);
    if (!check_folder(&run->selector, error))
        return false;
    if (run->request->rehearsal) {
        removals->removed = removals->count;
        if (removals->winners)
            log_printf(log, LOG_WARNING,
                       "Objects that lost keys to deleted ones would be merged again, and are not counted here.");
    }
    while (removals->removed < removals->count) {
        Change removal;
        if (!removals_next(removals, run, &removal, error) || !commit_change(run, &removal, error))
            return false;
        removals->removed += count_next(removals, run);
        if (!commit_catch_up(run, error))
            return false;
    }
    return true;
}
