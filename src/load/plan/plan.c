#include "load/plan/plan.h"

#include "base/memory.h"
#include "base/pack.h"
#include "data/name.h"
#include "dest/ledger/ledger_batch.h"
#include "load/commit/superseded.h"
#include "load/params/omitted_settings.h"
#include "load/plan/deliveries.h"
#include "load/plan/local_keys.h"
#include "load/plan/predecessors.h"
#include "load/read/sidecar.h"
#include "load/routing/table_check.h"
#include "load/schema/rule_check.h"

bool plan_check_columns(const TableState *table, bool wants_lineage, Error *error) {
    if (table->is_view)
        return FAIL(error, ERROR_TABLE, "%s is a view, and dray loads only into tables.", table->id);
    if (table->unloadable_column) {
        error_set(error, ERROR_TABLE, "Column %s of %s has a type that could change a value without a word.",
                  table->unloadable_column, table->id);
        return ADVISE(error, "Alter it to one of the types in docs/reference/formats.md, or load into another table.");
    }
    const Schema *schema = &table->shape.schema;
    for (size_t i = 0; wants_lineage && i < schema->count; i++) {
        if (name_is_reserved(schema->fields[i].name)) {
            error_set(error, ERROR_TABLE, "%s has a column %s, a name that dray uses.", table->id,
                      schema->fields[i].name);
            return ADVISE(error, "Rename it, or give --lineage=false.");
        }
    }
    return true;
}

static bool check_contents(const LoadRun *run, Error *error) {
    const TableState *table = &run->session.table;
    if (!run->settings.lineage)
        return true;
    if (table->was_rolled_back) {
        error_set(error, ERROR_TABLE, "%s was rolled back or replaced, and no longer holds the rows that dray loaded.",
                  table->id);
        return ADVISE(error,
                      "Make dray's last snapshot the current one again. Or load what is missing with: dray audit "
                      "--repair SOURCE %s. Or load everything again after: dray reset %s",
                      table->id, table->id);
    }
    if (table->has_foreign_rows || (table->has_rows && !table->sequence)) {
        error_set(error, ERROR_TABLE,
                  "%s holds rows that dray did not load, so it cannot tell which objects are in it.", table->id);
        return ADVISE(error, "Say which are with dray adopt, or give --lineage=false to add every object to it.");
    }
    if (run->settings.disposition == WRITE_TRUNCATE && table->deleted_sources && table->has_rows) {
        error_set(
            error, ERROR_TABLE,
            "%s holds the only copy of objects that dray deleted after loading, and WRITE_TRUNCATE could erase it.",
            table->id);
        return ADVISE(error, "To erase those rows for good, run: dray reset --force %s", table->id);
    }
    if (table->adopted_rows && table->has_rows &&
        (run->settings.disposition == REPLACE_FILE || run->settings.remove_deleted)) {
        error_set(error, ERROR_TABLE, "%s holds adopted rows, and %s must know which object each row came from.",
                  table->id, run->settings.remove_deleted ? "remove_deleted" : "REPLACE_FILE");
        return ADVISE(error, "Append or MERGE. Or, to load everything afresh, run: dray reset --force %s", table->id);
    }
    if (table->adopted_rows && table->has_rows && run->settings.replace_by.count) {
        error_set(error, ERROR_TABLE,
                  "%s holds adopted rows, and replace_by must know which object each row came from.", table->id);
        return ADVISE(error, "To load everything afresh, run: dray reset --force %s", table->id);
    }
    bool refills = run->settings.disposition == WRITE_TRUNCATE && !run->session.address.names_partition;
    uint64_t rows = table->loaded_rows + table->adopted_rows;
    if (rows && !table->has_rows && !refills) {
        error_set(error, ERROR_TABLE, "%s is empty, although dray %s %s row%s into it.", table->id,
                  table->adopted_rows ? "adopted or loaded" : "loaded", figure_count(rows).text, plural(rows));
        return ADVISE(error,
                      "To load everything again, run: dray reset %s. If another job drains it, give --lineage=false.",
                      table->id);
    }
    return true;
}

static bool check_partitioning(const LoadRun *run, Error *error) {
    const TableState *table = &run->session.table;
    if (run->session.address.names_partition && table->has_rows &&
        table->shape.partitioning != run->session.address.partitioning)
        return FAIL(error, ERROR_TABLE, "%s is partitioned by %s, and the $ suffix names a partition by %s.", table->id,
                    PARTITIONING_NAMES[table->shape.partitioning],
                    PARTITIONING_NAMES[run->session.address.partitioning]);
    return true;
}

static bool check_limits(const Plan *plan, const LoadLimits *limits, Error *error) {
    if (plan->files > limits->files)
        error_set(error, ERROR_LIMIT, "There are %s new files, and the limit of one run is %s.",
                  figure_count(plan->files).text, figure_count(limits->files).text);
    else if (plan->bytes > limits->bytes)
        error_set(error, ERROR_LIMIT, "The new files hold %s bytes, and the limit of one run is %s bytes (%.3g TiB).",
                  figure_count(plan->bytes).text, figure_count(limits->bytes).text, (double)limits->bytes / 0x1p40);
    else
        return true;
    return ADVISE(error, "Split the transfer: load a narrower prefix, or a later --start_date, at a time.");
}

typedef struct Planner {
    Plan *plan;
    LoadRun *run;
    Fingerprint fingerprint;
    MarkBatch gone, in_this_store;
    EtagBatch new_etags;
    Buffer record;
    bool drops_rows; /* a truncation would erase rows that it does not load again */
} Planner;

/* Why an object fails before it is read for its rows. */
typedef struct Refusal {
    FileState state; /* FILE_LOADED if it does not */
    char *reason;    /* for the caller to free */
    const char *remedy;
} Refusal;

static bool gave_records(const FileEntry *entry) {
    return entry->rows || entry->bad_records || entry->is_adopted;
}

static bool would_erase_only_copy(const LoadRun *run, const Standing *standing) {
    return run->settings.disposition == REPLACE_FILE && standing->has_only_copy;
}

static bool might_load_twice(const LoadRun *run, const Standing *standing) {
    Disposition disposition = run->settings.disposition;
    return disposition != REPLACE_FILE && disposition != WRITE_TRUNCATE && !run->settings.assume_changed &&
           standing_is_in_doubt(standing) && gave_records(&standing->loaded);
}

static Refusal find_refusal(const LoadRun *run, const Standing *standing) {
    const char *root = run->source.selector.root, *key = standing->object.key;
    const Checksums *checksums = &standing->checksums;
    if (standing->placement.verdict == VERDICT_VALUELESS)
        return (Refusal){FILE_SET_ASIDE, string_printf("%s%s: %s", root, key, standing->placement.reason),
                         "Name a group of path_pattern or a name=value folder, or leave this object out."};
    if (standing->object.archived)
        return (Refusal){FILE_ARCHIVED, string_printf("%s%s is archived, and waits to be restored.", root, key),
                         "Restore it (aws s3api restore-object), and a later run loads it."};
    if (checksums->failure != ERROR_NONE)
        return (Refusal){state_after_failure(checksums->failure), string_copy(checksums->message), checksums->remedy};
    if (would_erase_only_copy(run, standing))
        return (Refusal){
            FILE_SET_ASIDE,
            string_printf("%s%s has the key of an object that dray deleted after loading, and REPLACE_FILE "
                          "would erase the only copy of that one's rows.",
                          root, key),
            "To keep both, upload it under another key. To erase those rows, run dray undo --force with its URI."};
    if (run->settings.disposition == APPEND_NEW && !standing->placement.slice && standing_is_rewritten(standing) &&
        gave_records(&standing->loaded))
        return (Refusal){
            FILE_SET_ASIDE,
            string_printf("%s%s was rewritten after it was loaded. It may be a correction, or the next delivery.", root,
                          key),
            "Give --write_disposition=REPLACE_FILE to replace its earlier rows, or --write_disposition=WRITE_APPEND to "
            "add to them."};
    if (run->settings.disposition == WRITE_MERGE && standing_is_rewritten(standing) &&
        format_options_name_snapshot(&run->settings.format, key))
        return (Refusal){FILE_SET_ASIDE,
                         string_printf("%s%s is of a new full load, which a merge would mix with the rows and changes "
                                       "from before it.",
                                       root, key),
                         "Remove the older change files from the source, and run dray reset on the table."};
    if (might_load_twice(run, standing))
        return (Refusal){
            FILE_SET_ASIDE,
            string_printf(
                "%s%s has a new ETag and the size of a loaded version that has no digest, so dray cannot tell "
                "whether its bytes are new.",
                root, key),
            "If they are the same, dismiss it with dray skip. If they are new, give --assume_changed."};
    return (Refusal){FILE_LOADED, NULL, NULL};
}

static bool must_have_rows(const LoadRun *run, const Standing *standing) {
    Disposition disposition = run->settings.disposition;
    if (run->settings.allow_empty || !standing->rows)
        return false;
    if (disposition != WRITE_TRUNCATE)
        return disposition == REPLACE_FILE && !standing->placement.slice;
    return standing->is_in_table && (!run->session.address.names_partition ||
                                     standing->loaded.partition_time == run->session.address.partition_time);
}

/* A version never ranks below its own earlier ones, though an upload in parts has the time at which it began. */
static int64_t merge_time_of(const Standing *standing) {
    return standing->loaded.id && standing->merge_time > standing->object.modified ? standing->merge_time : 0;
}

static bool still_fails(const Planner *planner, const Standing *standing) {
    if (standing_is_noted(standing, FILE_SET_ASIDE))
        return strcmp(standing->note.fingerprint, planner->fingerprint.text) == 0;
    return standing_is_noted(standing, FILE_ARCHIVED) && standing->object.archived;
}

/* A failure that stands is pending only to hold its delivery back. */
static bool add_pending(Planner *planner, const Standing *standing, const FileEntry *repaired, Error *error) {
    Plan *plan = planner->plan;
    const LoadRun *run = planner->run;
    const Placement *placement = &standing->placement;
    const FileEntry *note = &standing->note;
    bool has_failed = placement->delivery && still_fails(planner, standing);
    Refusal refusal =
        has_failed ? (Refusal){note->state, string_copy(note->reason), note->remedy} : find_refusal(run, standing);
    plan->files++;
    if (refusal.state == FILE_LOADED)
        plan->bytes += MIN(standing->object.size, UINT64_MAX - plan->bytes);
    Buffer *record = &planner->record;
    buffer_clear(record);
    pack_number(record, placement->unit);
    pack_number(record, placement->slice);
    pack_object(record, &standing->object);
    pack_string(record, repaired->id ? repaired->delivery : placement->delivery);
    pack_number(record, (uint64_t)(repaired->id ? repaired->delivery_time : placement->delivery_time));
    pack_number(record, placement->replaces_rows);
    pack_number(record, standing_is_rewritten(standing) && !placement->slice ? (uint64_t)standing->loaded.id : 0);
    pack_number(record, must_have_rows(run, standing));
    pack_number(record, (uint64_t)merge_time_of(standing));
    pack_number(record, standing_is_noted(standing, standing->note.state) ? standing->note.state : FILE_LOADED);
    pack_number(record, (uint64_t)repaired->id);
    pack_number(record, repaired->bad_records);
    pack_number(record, run->settings.is_resync ? (uint64_t)repaired->partition_time : 0);
    pack_number(record, repaired->overrides_rows);
    pack_number(record, repaired->source_state && *repaired->source_state);
    pack_number(record, has_failed || would_erase_only_copy(run, standing));
    pack_number(record, refusal.state);
    pack_string(record, refusal.reason);
    pack_string(record, refusal.remedy);
    free(refusal.reason);
    return sorter_add(plan->pending, buffer_text(record), error);
}

/* Adopted rows lie in no partition, unless the warehouse has given them one. */
static bool is_erased_first(const LoadRun *run, const FileEntry *loaded) {
    return run->settings.disposition == WRITE_TRUNCATE &&
           !(loaded->is_adopted && run->session.address.names_partition && run->session.table.adopted_rows &&
             !dialect_has_own_partitions(run->session.destination->driver->dialect, &run->session.table.shape));
}

/* Tells the ledger what the listing has shown, so that no later run has to find it out again. */
static bool update_ledger(Planner *planner, const Standing *standing, Error *error) {
    const FileEntry *note = &standing->note;
    bool is_loaded = standing_is_loaded(standing);
    if (note->id && note->state != FILE_SKIPPED && (!standing->is_listed || is_loaded) &&
        !mark_batch_add(&planner->gone, note->id, error))
        return false;
    const FileEntry *listed = is_loaded ? &standing->loaded : standing_is_noted(standing, note->state) ? note : NULL;
    if (!listed && standing_is_replaced(standing))
        listed = &standing->replaced;
    if (!listed)
        return true;
    if (planner->in_this_store.mark.store && !*listed->store &&
        !mark_batch_add(&planner->in_this_store, listed->id, error))
        return false;
    const Checksums *checksums = &standing->checksums;
    return !checksums->key || checksums->failure != ERROR_NONE ||
           etag_batch_add(&planner->new_etags, listed->id, standing->object.etag, checksums->digest, error);
}

/* Under REPLACE_FILE a version that comes back must still replace those that were appended after it. */
static bool is_current(const LoadRun *run, const Standing *standing) {
    return standing_is_loaded(standing) && !is_erased_first(run, &standing->loaded) &&
           !(standing->is_earlier && run->settings.disposition == REPLACE_FILE);
}

/* Returns whether the placement leaves the object out without a failure. */
static bool count_left_out(RunStats *stats, const char *root, const Standing *standing) {
    const Placement *placement = &standing->placement;
    const char *key = standing->object.key;
    switch (placement->verdict) {
    case VERDICT_WAITING: sighting_add(&stats->waiting, 1, "%s%s. %s", root, key, placement->reason); return true;
    case VERDICT_UNLISTED: sighting_add(&stats->unlisted, 1, "%s%s.", root, key); return true;
    case VERDICT_DUPLICATE:
        sighting_add(&stats->skipped_duplicates, 1, "%s%s. %s", root, key, placement->reason);
        return true;
    case VERDICT_SUPERSEDED: stats->superseded++; return true;
    case VERDICT_EARLY: stats->early++; return true;
    default: return false;
    }
}

static bool consider(void *context, const Standing *standing, Error *error) {
    Planner *planner = context;
    Plan *plan = planner->plan;
    const FileEntry *note = &standing->note;
    bool is_loaded = standing_is_loaded(standing);
    if (planner->run->session.may_write && !update_ledger(planner, standing, error))
        return false;
    if (!removals_consider(&plan->removals, planner->run, standing, error) ||
        !superseded_consider(&plan->superseded, planner->run, standing, error))
        return false;
    planner->run->has_tabular_objects |= sidecar_key_is_tabular(standing->object.key);
    bool is_ready = standing->is_listed && standing->placement.verdict == VERDICT_READY;
    planner->drops_rows |=
        !is_ready && standing->rows && standing->is_in_table && is_erased_first(planner->run, &standing->loaded);
    if (!standing->is_listed)
        return true;
    if (planner->run->settings.disposition == WRITE_TRUNCATE && standing_is_rewritten(standing) &&
        !is_erased_first(planner->run, &standing->loaded))
        return FAIL(error, ERROR_TABLE,
                    "%s%s was rewritten, and its adopted rows lie in no partition that could be replaced. Replace the "
                    "whole table.",
                    planner->run->source.selector.root, standing->object.key);
    plan->reloadable += is_loaded && is_ready && standing->is_in_table && !standing->object.archived;
    if (is_current(planner->run, standing))
        plan->already_loaded++;
    else if (standing_is_noted(standing, FILE_SKIPPED))
        plan->skipped++;
    else if (count_left_out(&planner->run->stats, planner->run->source.selector.root, standing))
        return true;
    else if (still_fails(planner, standing) && !standing->placement.delivery)
        stats_add_failure(&planner->run->stats, note->state, note->reason, note->remedy);
    else
        return add_pending(planner, standing, &(FileEntry){0}, error);
    return true;
}

/* The same bytes may have come back since, and that entry is not the one to replace. */
static bool consider_for_repair(void *planner, const Standing *standing, Error *error) {
    if (!standing_is_loaded(standing) || standing->loaded.modified != standing->object.modified)
        return true;
    return add_pending(planner, standing, &standing->loaded, error);
}

/* A rewritten object is read as it is now. Where that is how the table is kept, its old rows are no loss. */
static bool consider_for_resync(void *context, const Standing *standing, Error *error) {
    Planner *planner = context;
    const Params *params = planner->run->settings.params;
    if (!standing->loaded.id || !standing->is_in_table)
        return true;
    bool is_readable = standing->is_listed && !standing->object.archived && !standing_is_noted(standing, FILE_SKIPPED);
    Disposition own = params_choice(params, PARAM_WRITE_DISPOSITION);
    bool is_kept = is_readable && (standing_is_loaded(standing) || own == REPLACE_FILE || own == WRITE_TRUNCATE);
    planner->plan->reloadable += is_kept || !gave_records(&standing->loaded);
    if (!is_readable)
        return true;
    FileEntry earlier = standing->loaded;
    planner->plan->earlier_bad_records += earlier.bad_records;
    earlier.bad_records += MIN(planner->run->settings.max_bad_records, UINT64_MAX - earlier.bad_records);
    earlier.overrides_rows = false;
    return add_pending(planner, standing, &earlier, error);
}

static bool start_plan(Plan *plan, LoadRun *run, Error *error) {
    plan_free(plan);
    stats_forget_failures(&run->stats);
    run->request->progress->phase = PHASE_PLANNING;
    return session_read_table(&run->session, error) &&
           plan_check_columns(&run->session.table, run->settings.lineage, error) && rule_check_table(run, error);
}

static bool visit_standings(Planner *planner, const LedgerScope *scope, bool is_repair, Error *error) {
    LoadRun *run = planner->run;
    Source *source = &run->source;
    if (is_repair)
        return ledger_diff(
            &source->listing, &source->selector, run->session.destination, scope,
            &(StandingSink){run->settings.is_resync ? consider_for_resync : consider_for_repair, planner}, error);
    DeliveryQuery query = {source, &run->settings, run->session.destination, scope, &run->stats, &planner->plan->stale};
    return deliveries_diff(&query, &(StandingSink){consider, planner}, error);
}

/* The delivery that waits may be the one that is to take the place of those rows. */
static void hold_truncation(Plan *plan, RunStats *stats) {
    stats->waiting.count += plan->files;
    plan->files = plan->bytes = 0;
}

static bool fill_plan(Plan *plan, LoadRun *run, bool is_repair, Error *error) {
    if (!check_partitioning(run, error))
        return false;
    LedgerScope scope = session_scope(&run->session);
    if (run->session.may_write && !local_keys_update(run->session.destination, &scope, &run->source.selector, error))
        return false;
    plan->pending = sorter_new(SORTER_MEMORY);
    Planner planner = {plan,
                       run,
                       settings_fingerprint(&run->settings, &run->session.table.shape.schema),
                       {run->session.destination, .mark = {MARK_STATE, .state = FILE_GONE}},
                       {run->session.destination, .mark = {MARK_STORE, .store = run->source.store->address}},
                       {.destination = run->session.destination},
                       {0},
                       false};
    bool ok = visit_standings(&planner, &scope, is_repair, error);
    if (planner.drops_rows && run->stats.waiting.count)
        hold_truncation(plan, &run->stats);
    plan->may_reload &= !plan->stale.count;
    buffer_free(&planner.record);
    ok = mark_batch_end(&planner.gone, ok, error);
    ok = mark_batch_end(&planner.in_this_store, ok, error);
    ok = etag_batch_end(&planner.new_etags, ok, error);
    return ok && check_limits(plan, &run->request->limits, error) && plan_rewind(plan, error);
}

bool plan_make(Plan *plan, LoadRun *run, Error *error) {
    if (!start_plan(plan, run, error) || !check_contents(run, error) || !check_predecessors(run, error))
        return false;
    plan->may_reload = true;
    /* A truncation reads every object in any case. */
    if (run->settings.disposition == WRITE_TRUNCATE && !run->session.table.adopted_rows)
        run->source.listing.store = NULL;
    return fill_plan(plan, run, false, error) &&
           (!plan->files || (routed_table_check(run, error) && predecessor_follow(run, error) &&
                             omitted_settings_check(run, &run->session.table, error))) &&
           removals_check_store(&plan->removals, run, error);
}

bool plan_make_repair(Plan *plan, LoadRun *run, Error *error) {
    return start_plan(plan, run, error) && fill_plan(plan, run, true, error);
}

void plan_free(Plan *plan) {
    sorter_free(plan->pending);
    sorter_free(plan->superseded);
    removals_free(&plan->removals);
    free(plan->stale.items);
    *plan = (Plan){0};
}

bool plan_rewind(Plan *plan, Error *error) {
    plan->taken = 0;
    return sorter_rewind(plan->pending, error) && sorter_next(plan->pending, &plan->next, error);
}

static void add_member(Group *group, Text record) {
    uint64_t unit = unpack_number(&record), slice = unpack_number(&record);
    Object object = unpack_object(&record);
    Member *member = group_add(group, &object);
    const char *delivery = unpack_string(&record);
    member->delivery.name = *delivery ? arena_string(&group->arena, delivery) : NULL;
    member->delivery.time = (int64_t)unpack_number(&record);
    member->delivery.unit = unit;
    member->delivery.slice = slice;
    member->delivery.replaces_rows = unpack_number(&record);
    member->earlier_id = (int64_t)unpack_number(&record);
    member->must_have_rows = unpack_number(&record);
    member->merge_time = (int64_t)unpack_number(&record);
    member->noted = (FileState)unpack_number(&record);
    member->repairs.id = (int64_t)unpack_number(&record);
    member->repairs.bad_records = unpack_number(&record);
    member->repairs.partition_time = (int64_t)unpack_number(&record);
    member->repairs.overrides_rows = unpack_number(&record);
    member->repairs.is_delete_pending = unpack_number(&record);
    member->is_refused = unpack_number(&record);
    FileState state = (FileState)unpack_number(&record);
    const char *reason = unpack_string(&record), *remedy = unpack_string(&record);
    if (state != FILE_LOADED) {
        member_fail(member, state, reason, remedy);
        member->is_excluded = true;
    }
}

static uint64_t next_unit(const Plan *plan) {
    Text record = plan->next;
    return unpack_number(&record);
}

static uint64_t count_stale(const Plan *plan, uint64_t unit) {
    return unit ? stale_of_unit(&plan->stale, unit).count : 0;
}

static void refuse_too_many(const LoadRun *run, Group *group, size_t index, uint64_t stale) {
    const DestinationDriver *driver = run->session.destination->driver;
    char *reason = string_printf("The delivery of %s%s replaces %s objects, and one commit in %s can replace %s.",
                                 run->source.selector.root, group->objects[index].key, figure_count(stale).text,
                                 driver->dialect->title, figure_count(driver->max_removals).text);
    Member *member = &group->members[index];
    member_fail(member, FILE_SET_ASIDE, reason, "Replace by narrower values, or use WRITE_TRUNCATE.");
    member->is_excluded = member->is_refused = true;
    free(reason);
}

/* Takes the objects that must commit together. None is read if one is known to fail. */
static bool take_unit(Plan *plan, const LoadRun *run, Group *group, Error *error) {
    size_t first = group->count, most = run->session.destination->driver->max_removals;
    uint64_t unit = next_unit(plan);
    do {
        add_member(group, plan->next);
        plan->taken++;
        if (!sorter_next(plan->pending, &plan->next, error))
            return false;
    } while (unit && !plan_is_exhausted(plan) && next_unit(plan) == unit);
    if (most && count_stale(plan, unit) > most)
        refuse_too_many(run, group, first, count_stale(plan, unit));
    if (group_hold_unit(group, first, group->count, run->source.selector.root))
        for (size_t i = first; i < group->count; i++)
            group->members[i].is_excluded = true;
    return true;
}

static bool has_room(const Plan *plan, const LoadRun *run, const Group *group, uint64_t stale) {
    const LoadLimits *limits = &run->request->limits;
    size_t most = run->session.destination->driver->max_removals;
    if (group->count >= limits->group_files)
        return false;
    return run->settings.is_one_commit ||
           (group->bytes < limits->group_bytes && (!most || stale + count_stale(plan, next_unit(plan)) <= most));
}

bool plan_next_group(Plan *plan, LoadRun *run, Group *group, Error *error) {
    uint64_t stale = 0;
    do {
        stale += count_stale(plan, next_unit(plan));
        if (!take_unit(plan, run, group, error))
            return false;
    } while (!plan_is_exhausted(plan) && has_room(plan, run, group, stale));
    return !run->session.may_write || run->session.destination->driver->reserve_file_ids(
                                          run->session.destination, group->count, &group->first_id, error);
}

void plan_begin(const Plan *plan, LoadRun *run, LoadReport *counts) {
    const Tally *committed = &run->stats.committed;
    counts->already_loaded = plan->already_loaded - MIN(plan->already_loaded, committed->files);
    counts->skipped = plan->skipped;
    counts->held_back = 0;
    if (!run->request->shard.count)
        run->bad_records = MAX(run->bad_records, run->session.table.shape.bad_records);
    Progress *progress = run->request->progress;
    progress->files = run->earlier.files + committed->files;
    progress->bytes = run->earlier.bytes + committed->bytes;
    progress->total_files = progress->files + plan->files;
    progress->total_bytes = progress->bytes + plan->bytes;
}
