#include "load/commands/undo.h"

#include "data/json_tree.h"
#include "data/moment.h"
#include "dest/ledger/ledger.h"
#include "load/commit/commit.h"
#include "load/params/template.h"
#include "load/plan/past_periods.h"
#include "load/plan/presence.h"
#include "load/routing/each_table.h"

#define MAX_TIMES_NAMED 10

typedef struct Undo {
    TableSession session;
    const UndoOptions *options;
    FileSelection files;
    UndoFacts facts;
    PastPeriods periods;
    bool knows_store; /* `will_load` counts only what is still there */
    Arena arena;
} Undo;

static const char *subject_of(const Undo *undo) {
    return undo->options->uri ? undo->options->uri : "The run";
}

/* A $ suffix counts only where it is not a runtime parameter's. */
static void select_files(Undo *undo) {
    const TableSession *session = &undo->session;
    const TableAddress *address = &session->address;
    undo->files = (FileSelection){.kind = undo->options->uri ? FILES_AT_URI : FILES_OF_RUN,
                                  .run_id = undo->options->run_id,
                                  .uri = undo->options->uri,
                                  .table_id = arena_string(&undo->arena, session->table.id),
                                  .name_template = address->name_template};
    if (address->names_partition &&
        !template_has_parameters(text_of(session->request->params->values[PARAM_TABLE_TEMPLATE])))
        undo->files.partition_time = &address->partition_time;
}

static bool find_run(Undo *undo, Error *error) {
    Destination *destination = undo->session.destination;
    if (!undo->options->run_id || strcmp(undo->options->run_id, LAST_RUN) != 0)
        return true;
    Buffer id = {0};
    bool ok = ledger_of(destination)->find_last_run(destination, &undo->files, &id, error);
    undo->files.run_id = arena_string(&undo->arena, buffer_string(&id));
    buffer_free(&id);
    return ok;
}

/* The commit must be made on a table that has the rows, for its sequence number to guard them. */
static bool turn_to_their_table(Undo *undo, Error *error) {
    TableSession *session = &undo->session;
    Buffer id = {0};
    bool ok = ledger_of(session->destination)->find_last_table(session->destination, &undo->files, &id, error);
    if (ok && id.size && strcmp(id.data, session->table.id) != 0) {
        table_address_turn(&session->address, id.data);
        ok = session_read_table(session, error);
    }
    buffer_free(&id);
    return ok;
}

/* Without an answer the undo can still be forced, since the store may be the very trouble. */
static bool ask_store(Undo *undo, Error *error) {
    uint64_t present;
    if ((undo->knows_store = count_present(&undo->session, &(PresenceQuery){.files = &undo->files}, &present, error)))
        undo->facts.will_load = MIN(undo->facts.will_load, present);
    else if (error->class != ERROR_CANCELLED)
        log_printf(undo->session.request->log, LOG_WARNING,
                   "Cannot tell whether the objects are still in the store. %s", error->message);
    return undo->knows_store || error->class != ERROR_CANCELLED;
}

static bool check_restorable(Undo *undo, Error *error) {
    const UndoFacts *facts = &undo->facts;
    const char *subject = subject_of(undo), *remedy = "To remove its rows all the same, force it (--force).";
    if (facts->deleted_sources) {
        error_set(error, ERROR_PRECONDITION, "%s has the only copy of %ju object%s that dray deleted after loading.",
                  undo->session.table.id, (uintmax_t)facts->deleted_sources, plural(facts->deleted_sources));
    } else if (facts->adopted) {
        error_set(error, ERROR_PRECONDITION, "Adopted rows cannot be told apart, so they would stay and load again.");
        remedy = "If the rows are not in the table after all, force it (--force).";
    } else if (facts->ended) {
        error_set(error, ERROR_PRECONDITION,
                  "%s erased or replaced the rows of %ju earlier object%s, which cannot be restored.", subject,
                  (uintmax_t)facts->ended, plural(facts->ended));
    } else if (facts->overriding && (facts->merged_away || undo->session.table.adopted_rows)) {
        error_set(error, ERROR_PRECONDITION, "%s was merged over earlier rows, which cannot be restored.", subject);
    } else if (!undo->options->skips && facts->will_load < facts->files) {
        error_set(error, ERROR_PRECONDITION, "%s has the only copy of %ju version%s that the store no longer holds.",
                  undo->session.table.id, (uintmax_t)(facts->files - facts->will_load),
                  plural(facts->files - facts->will_load));
    } else if (!undo->options->skips && !undo->knows_store) {
        error_set(error, ERROR_PRECONDITION,
                  "%s may have the only copy of these rows: the store did not say what it holds.",
                  undo->session.table.id);
    } else {
        return true;
    }
    return ADVISE(error, "%s", remedy) || BLAME(error, "force");
}

static bool check_possible(Undo *undo, Error *error) {
    const TableState *table = &undo->session.table;
    if (!undo->facts.files || table->was_dropped) {
        error_set(error, ERROR_NOT_FOUND, "%s has nothing in %s.", subject_of(undo), table->id);
        return ADVISE(error, "It was never loaded there, or has been replaced or undone.");
    }
    if (!table->shape.has_lineage && undo->facts.rows)
        return FAIL(error, ERROR_PRECONDITION, "%s has no lineage, so dray cannot tell which rows came from where.",
                    table->id);
    return (undo->options->skips || ask_store(undo, error)) &&
           (undo->options->is_forced || check_restorable(undo, error));
}

static bool reopen_periods(const Undo *undo, Error *error) {
    const PeriodSink *sink = undo->options->periods;
    if (!sink || undo->options->is_dry || !undo->periods.count)
        return true;
    return sink->reopen(sink->context, undo->periods.run_times, undo->periods.count, error);
}

/* The ledger tells only until the entries are changed. */
static bool prepare_reload(Undo *undo, const FileSelection *files, Error *error) {
    past_periods_free(&undo->periods);
    if (undo->options->skips || !undo->facts.will_load)
        return true;
    const LoadRequest *transfer = undo->options->periods ? undo->session.request : NULL;
    return past_periods_find(&undo->periods, undo->session.destination, files, transfer, error) &&
           reopen_periods(undo, error);
}

static bool note_skipped(void *facts, const FileEntry *entry, bool is_in_table, Error *error) {
    (void)entry, (void)is_in_table, (void)error;
    ((UndoFacts *)facts)->will_load = 1;
    return true;
}

/* An object without rows may have been dismissed, which is then what is undone. */
static bool take_back_skip(Undo *undo, Error *error) {
    const UndoOptions *options = undo->options;
    Destination *destination = undo->session.destination;
    if (!options->uri || options->skips || undo->facts.files)
        return true;
    FileSelection skipped = undo->files;
    skipped.kind = FILES_SKIPPED_AT_URI;
    if (!ledger_of(destination)
             ->scan_selection(destination, &skipped, &(EntrySink){note_skipped, &undo->facts}, error) ||
        !prepare_reload(undo, &skipped, error))
        return false;
    return !undo->facts.will_load || options->is_dry ||
           ledger_of(destination)->mark_files(destination, &skipped, (Mark){MARK_STATE, .state = FILE_RETIRED}, error);
}

static bool attempt(void *context, Error *error) {
    Undo *undo = context;
    TableSession *session = &undo->session;
    if (!session_read_table(session, error))
        return false;
    if (!undo->files.table_id)
        select_files(undo);
    if (!find_run(undo, error) || !turn_to_their_table(undo, error) ||
        !ledger_of(session->destination)->read_undo_facts(session->destination, &undo->files, &undo->facts, error) ||
        !take_back_skip(undo, error))
        return false;
    if (!undo->facts.files && undo->facts.will_load)
        return true;
    Change removal = {CHANGE_REMOVE, undo->files, .state = undo->options->skips ? FILE_SKIPPED : FILE_UNDONE};
    return check_possible(undo, error) && prepare_reload(undo, &undo->files, error) &&
           (undo->options->is_dry || commit_change(session, &removal, error));
}

static void describe_run_times(const PastPeriods *periods, Buffer *words) {
    buffer_append_string(words, " Since the path is dated, that takes a run with ");
    if (periods->count > MAX_TIMES_NAMED) {
        buffer_printf(words, "each of %s run times from ", figure_count(periods->count).text);
        timestamp_print(periods->run_times[0], words);
        buffer_append_string(words, " to ");
        timestamp_print(periods->run_times[periods->count - 1], words);
        buffer_append_string(words, ", which --format=json lists.");
        return;
    }
    buffer_append_string(words, periods->count == 1 ? "the run time " : "each of the run times ");
    for (size_t i = 0; i < periods->count; i++) {
        if (i)
            buffer_append_string(words, i + 1 < periods->count ? ", " : " and ");
        timestamp_print(periods->run_times[i], words);
    }
    buffer_append_char(words, '.');
}

static void describe_periods(const Undo *undo, Buffer *words) {
    const PastPeriods *periods = &undo->periods;
    if (periods->count && undo->options->periods)
        buffer_printf(words,
                      " It covers the period%s that they came from, unless it is a backfill or a run for events.",
                      plural(periods->count));
    else if (periods->count && periods->is_dated)
        describe_run_times(periods, words);
    if (periods->unplaced)
        buffer_printf(
            words,
            " The period of %s object%s is not known, so under a dated path it takes a run whose path matches %s.",
            figure_count(periods->unplaced).text, plural(periods->unplaced), periods->unplaced == 1 ? "it" : "them");
}

static json_t *list_run_times(const PastPeriods *periods) {
    json_t *times = json_array();
    for (size_t i = 0; i < periods->count; i++)
        json_array_append_new(times, json_string(rfc3339(periods->run_times[i]).text));
    return times;
}

static void describe_future(Undo *undo, uint64_t will_load, Buffer *words) {
    if (!will_load)
        buffer_printf(words, "Nothing will load again%s.",
                      undo->options->skips ? " unless it is rewritten" : ": those versions have left the store");
    else
        buffer_printf(words, "The next run loads %s object%s again%s.", figure_count(will_load).text, plural(will_load),
                      undo->knows_store ? "" : ", if still in the store");
    describe_periods(undo, words);
}

static json_t *describe(Undo *undo, const char *table) {
    const UndoOptions *options = undo->options;
    uint64_t files = undo->facts.files, rows = undo->facts.rows;
    uint64_t will_load = options->skips ? 0 : undo->facts.will_load;
    Buffer words = {0};
    buffer_printf(&words, "%s %s row%s of %s file%s from %s. ", options->is_dry ? "This would remove" : "Removed",
                  figure_count(rows).text, plural(rows), figure_count(files).text, plural(files), table);
    describe_future(undo, will_load, &words);
    json_t *report = json_pack("{so so? sI sI sI so so}", "table", tree_string(table), "run_id",
                               options->run_id ? tree_string(undo->files.run_id) : NULL, "files", (json_int_t)files,
                               "rows", (json_int_t)rows, "will_load_again", (json_int_t)will_load, "run_times",
                               list_run_times(&undo->periods), "message", tree_string(buffer_string(&words)));
    buffer_free(&words);
    return report;
}

static bool undo_table(Undo *undo, const LoadRequest *request, Error *error) {
    return session_init(&undo->session, request, error) &&
           session_open(&undo->session, undo->options->is_dry ? ACCESS_READ : ACCESS_LOAD, error) &&
           session_retry(&undo->session, attempt, undo, error) && reopen_periods(undo, error);
}

static void undo_free(Undo *undo) {
    past_periods_free(&undo->periods);
    arena_free(&undo->arena);
    session_close(&undo->session);
}

/* An undo in the tables that keys have led to. */
typedef struct RoutedUndo {
    UndoOptions options;
    Undo total; /* only what describes it */
    json_t *tables;
} RoutedUndo;

static bool check_table(const LoadRequest *request, void *context, Error *error) {
    UndoOptions options = ((const RoutedUndo *)context)->options;
    options.is_dry = true;
    Undo undo = {.options = &options};
    bool ok = undo_table(&undo, request, error);
    undo_free(&undo);
    return ok;
}

static bool add_table(const LoadRequest *request, void *context, Error *error) {
    RoutedUndo *routed = context;
    Undo undo = {.options = &routed->options}, *total = &routed->total;
    bool ok = undo_table(&undo, request, error);
    if (ok) {
        total->facts.files += undo.facts.files;
        total->facts.rows += undo.facts.rows;
        total->facts.will_load += undo.facts.will_load;
        total->knows_store &= undo.knows_store;
        past_periods_add(&total->periods, &undo.periods);
        json_array_append_new(routed->tables, describe(&undo, undo.session.table.id));
    }
    undo_free(&undo);
    return ok;
}

static const char *key_of(const char *uri) {
    const char *slash = text_starts_with(text_of(uri), "s3://") ? strchr(uri + strlen("s3://"), '/') : NULL;
    return slash ? slash + 1 : uri;
}

static bool find_tables(Router *router, UndoOptions *options, Error *error) {
    if (options->uri)
        return router_recall_pattern(router, error) && router_add_key(router, key_of(options->uri), error);
    if (strcmp(options->run_id, LAST_RUN) == 0 &&
        !(router_recall_pattern(router, error) &&
          router_recall_tables(router, STATE_BIT(FILE_LOADED), &options->run_id, error)))
        return false;
    return !options->run_id || router_recall_run(router, options->run_id, error);
}

/* Each table has its own commit. So that a refusal leaves them all as they are, all are asked first. */
static bool undo_tables(const LoadRequest *request, const UndoOptions *options, json_t **report, Error *error) {
    Router router;
    RoutedUndo routed = {*options, {.options = options, .knows_store = true}, json_array()};
    bool ok = router_init(&router, request, ACCESS_READ, error) && find_tables(&router, &routed.options, error);
    size_t count = json_object_size(router.tables);
    if (ok && !count)
        ok = FAIL(error, ERROR_NOT_FOUND, "%s has nothing in %s.", subject_of(&routed.total), router_name(&router));
    bool checks_first = count > 1 && !options->is_dry;
    ok = ok && (!checks_first || each_table(&router, check_table, &routed, error)) &&
         each_table(&router, add_table, &routed, error);
    routed.total.files.run_id = routed.options.run_id;
    const char *name = count == 1 ? tree_text(json_array_get(routed.tables, 0), "table")
                                  : arena_printf(&routed.total.arena, "%zu tables of %s", count, router_name(&router));
    *report = ok ? describe(&routed.total, name) : NULL;
    if (ok)
        json_object_update_new(*report, json_pack("{ss sO}", "table", router_name(&router), "tables", routed.tables));
    json_decref(routed.tables);
    undo_free(&routed.total);
    router_close(&router);
    return ok;
}

bool undo_run(const LoadRequest *request, const UndoOptions *options, json_t **report, Error *error) {
    if (params_have_routing(request->params))
        return undo_tables(request, options, report, error);
    Undo undo = {.options = options};
    bool ok = undo_table(&undo, request, error);
    *report = ok ? describe(&undo, undo.session.table.id) : NULL;
    undo_free(&undo);
    return ok;
}
