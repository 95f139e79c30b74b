#include "load/commands/audit.h"

#include "base/pack.h"
#include "data/json_tree.h"
#include "format/io/non_data.h"
#include "load/cleanup/repair.h"
#include "load/plan/deliveries.h"
#include "load/routing/each_table.h"
#include "load/run.h"

/* The audit's report is documented with a word of its own for one state. */
static const char *name_of(ObjectState state) {
    return state == OBJECT_REWRITTEN ? "changed" : OBJECT_STATE_NAMES[state];
}

typedef struct Audit {
    Source source;
    const Source *listed_source; /* that one, or a router's */
    TableSession session;
    Settings settings;
    const AuditOptions *options;
    uint64_t counts[OBJECT_STATE_COUNT], discrepancy_count, duplicate_count;
    json_t *listed[OBJECT_STATE_COUNT], *discrepancies, *duplicates;
    uint64_t elsewhere; /* miscounts of objects that the source does not cover */
    RowCheck check;
    Sorter *miscounts; /* by key */
    Text next_miscount;
    Sorter *repairs;
} Audit;

static json_t *uri_of(const Audit *audit, const Object *object) {
    return json_sprintf("%s%s", audit->listed_source->selector.root, object->key);
}

static void note(Audit *audit, const Object *object, ObjectState state, const char *reason) {
    bool is_simply_loaded = state == OBJECT_ADOPTED || (state == OBJECT_LOADED && !*reason);
    audit->counts[state]++;
    if (!is_simply_loaded && json_array_size(audit->listed[state]) < audit->options->most_listed)
        json_array_append_new(audit->listed[state],
                              json_pack("{so? ss so sI so}", "uri", uri_of(audit, object), "state", name_of(state),
                                        "reason", tree_string(reason), "size", (json_int_t)object->size, "modified",
                                        tree_time(object->modified)));
}

static void note_left_out(void *audit, const Object *object, Selection selection) {
    static const char *const REASONS[] = {
        [LEFT_BY_PATTERN] = "The source's pattern leaves it out.",
        [LEFT_AS_LINK] = "A link leads to this file, which the source has under another name.",
        [LEFT_BY_REGEX] = "file_regex leaves it out.",
        [LEFT_BY_EXCLUSION] = "exclude_regex, which a preset may set, leaves it out.",
        [LEFT_BY_PATH_PATTERN] = "path_pattern leaves it out.",
        [LEFT_BY_DATE] = "start_date leaves it out.",
    };
    const Selector *selector = &((Audit *)audit)->listed_source->selector;
    const char *reason = REASONS[selection];
    if (selection == LEFT_AS_MARKER)
        reason = selector_is_signal(selector, object->key)
                     ? "It announces a delivery."
                     : non_data_reason(selector->pattern, selector->prefix, object->key);
    note(audit, object, OBJECT_FILTERED_OUT, reason);
}

static const char *why_gone(const FileEntry *loaded) {
    return !loaded->id             ? "It failed to load, and has left the store."
           : *loaded->source_state ? "dray deleted it after loading."
                                   : "It was loaded, and has left the store.";
}

static const char *reason_for(const Standing *standing, ObjectState state) {
    const char *noted = standing_is_noted(standing, standing->note.state) ? standing->note.reason : "";
    switch (state) {
    case OBJECT_GONE: return why_gone(&standing->loaded);
    case OBJECT_LOADED: return standing->loaded.reason;
    case OBJECT_EMPTY: return *standing->loaded.reason ? standing->loaded.reason : "It gave no rows.";
    case OBJECT_REWRITTEN: return "It was rewritten after it was loaded.";
    case OBJECT_NEW: return "No run has loaded it.";
    case OBJECT_ARCHIVED: return *noted ? noted : "It waits to be restored.";
    case OBJECT_SKIPPED: return *noted ? noted : "It was undone, and dismissed.";
    default: return noted;
    }
}

/* Takes the URI. */
static void note_discrepancy(Audit *audit, json_t *uri, const Miscount *miscount, bool is_repairable) {
    json_t *found = json_pack("{so? so sI sI sb}", "uri", uri, "table", tree_string(miscount->table_id),
                              "expected_rows", (json_int_t)miscount->expected, "found_rows",
                              (json_int_t)miscount->found, "is_repairable", is_repairable);
    if (audit->discrepancy_count++ < audit->options->most_listed)
        json_array_append(audit->discrepancies, found);
    json_decref(found);
}

static bool keep_miscount(void *context, const Miscount *miscount, Error *error) {
    Audit *audit = context;
    if (!miscount->key) {
        note_discrepancy(audit, json_string("(adopted rows)"), miscount, false);
        return true;
    }
    audit->elsewhere++;
    Buffer record = {0};
    pack_string(&record, miscount->key);
    pack_miscount(&record, miscount);
    bool ok = strcmp(miscount->bucket, audit->source.selector.store.bucket) != 0 ||
              sorter_add(audit->miscounts, buffer_text(&record), error);
    buffer_free(&record);
    return ok;
}

static bool note_miscount(Audit *audit, const Standing *standing, Text record, Error *error) {
    Miscount miscount = unpack_miscount(&record);
    bool is_repairable =
        standing_is_loaded(standing) && standing->loaded.id == miscount.file_id && !standing->object.archived;
    audit->elsewhere--;
    note_discrepancy(audit, uri_of(audit, &standing->object), &miscount, is_repairable);
    Object as_loaded = standing->object;
    as_loaded.modified = standing->loaded.modified;
    return !is_repairable || repairs_add(audit->repairs, &miscount, &as_loaded, error);
}

static bool visit(void *context, const Standing *standing, Error *error) {
    Audit *audit = context;
    ObjectState state = standing_state(standing);
    Arena arena = {0};
    const char *placed = standing_placement_reason(standing, audit->source.selector.root, &arena);
    note(audit, &standing->object, state, placed ? placed : reason_for(standing, state));
    arena_free(&arena);
    for (Text *next = &audit->next_miscount; next->data && strcmp(next->data, standing->object.key) <= 0;) {
        Text record = *next;
        if ((strcmp(unpack_string(&record), standing->object.key) == 0 &&
             !note_miscount(audit, standing, record, error)) ||
            !sorter_next(audit->miscounts, next, error))
            return false;
    }
    return true;
}

static void note_duplicate(void *context, const char *uri, const char *original) {
    Audit *audit = context;
    if (audit->duplicate_count++ < audit->options->most_listed)
        json_array_append_new(audit->duplicates,
                              json_pack("{so so}", "uri", tree_string(uri), "original", tree_string(original)));
}

static bool find_duplicates(Audit *audit, Error *error) {
    const TableSession *session = &audit->session;
    DuplicateScan scan = {session->table.id, .visit = note_duplicate, .context = audit};
    return session->table.loaded_files < 2 ||
           ledger_of(session->destination)->scan_duplicates(session->destination, &scan, error);
}

static bool audit_period(Audit *audit, size_t index, Error *error) {
    TableSession *session = &audit->session;
    Source *source = &audit->source;
    if (!source_enter_period(source, index, error) ||
        !session_enter_period(session, source->periods.times[index], error) ||
        (!audit->options->is_of_one_run && !source_span_all_times(source, error)) || !source_list(source, error) ||
        !session_open(session, ACCESS_READ, error) || !session_read_table(session, error))
        return false;
    bool is_named_outright = !session->address.name_template && !source->selector.table;
    if (!session->table.exists && !session->table.sequence && is_named_outright)
        return FAIL(error, ERROR_NOT_FOUND, "There is no table %s, and nothing was ever loaded into it.",
                    session->table.id);
    if (session->table.was_dropped && is_named_outright) {
        error_set(error, ERROR_TABLE, "%s was dropped, with all that dray had loaded into it.", session->table.id);
        return ADVISE(error, "The next run loads every object afresh.");
    }
    LedgerScope scope = session_scope(session);
    sorter_free(audit->miscounts);
    audit->miscounts = sorter_new(SORTER_MEMORY);
    audit->elsewhere = 0;
    audit->check = (RowCheck){.miscount = keep_miscount, .context = audit};
    return ledger_of(session->destination)->check_rows(session->destination, &scope, &audit->check, error) &&
           sorter_rewind(audit->miscounts, error) && sorter_next(audit->miscounts, &audit->next_miscount, error) &&
           deliveries_diff(&(DeliveryQuery){source, &audit->settings, session->destination, .scope = &scope},
                           &(StandingSink){visit, audit}, error);
}

static json_t *describe(Audit *audit, const char *table) {
    json_t *counts = json_object(), *objects = json_array();
    for (ObjectState state = 0; state < OBJECT_STATE_COUNT; state++) {
        json_object_set_new(counts, name_of(state), json_integer((json_int_t)audit->counts[state]));
        json_array_extend(objects, audit->listed[state]);
    }
    const RowCheck *check = &audit->check;
    return json_pack("{so sb sb so so sI sO sI sI sO}", "table", tree_string(table), "is_sound",
                     !audit->discrepancy_count && !check->stray_rows, "rows_checked", check->tables > 0, "counts",
                     counts, "objects", objects, "discrepancy_count", (json_int_t)audit->discrepancy_count,
                     "discrepancies", audit->discrepancies, "stray_rows", (json_int_t)check->stray_rows,
                     "duplicate_count", (json_int_t)audit->duplicate_count, "duplicates", audit->duplicates);
}

static void start_lists(Audit *audit) {
    audit->discrepancies = json_array();
    audit->duplicates = json_array();
    for (ObjectState state = 0; state < OBJECT_STATE_COUNT; state++)
        audit->listed[state] = json_array();
}

static void free_lists(Audit *audit) {
    for (ObjectState state = 0; state < OBJECT_STATE_COUNT; state++)
        json_decref(audit->listed[state]);
    json_decref(audit->discrepancies);
    json_decref(audit->duplicates);
}

/* Fills `repairs` with what a repair could repair. */
static bool audit_once(const LoadRequest *request, const AuditOptions *options, Sorter *repairs, json_t **report,
                       Error *error) {
    Audit audit = {.options = options, .repairs = repairs};
    Source *source = &audit.source;
    audit.listed_source = audit.session.source = source;
    if (!request->listing)
        source->left_out = (LeftOutSink){note_left_out, &audit};
    start_lists(&audit);
    bool ok = source_select(source, request, error) && session_init(&audit.session, request, error) &&
              settings_init_for_listing(&audit.settings, request->params, error);
    for (size_t i = options->is_of_one_run ? 0 : source->periods.count - 1; ok && i < source->periods.count; i++)
        ok = audit_period(&audit, i, error);
    ok = ok && find_duplicates(&audit, error);
    if (ok && !source->listing.counts[SELECTED] && !request->listing)
        source_listing_warn_of_no_match(&source->listing, &source->selector, request->log);
    if (ok && audit.elsewhere && !options->is_of_one_run)
        log_printf(request->log, LOG_WARNING,
                   "The table has the wrong number of rows for %s object%s that this source does not match.",
                   figure_count(audit.elsewhere).text, plural(audit.elsewhere));
    *report = ok ? describe(&audit, audit.session.table.id) : NULL;
    free_lists(&audit);
    sorter_free(audit.miscounts);
    settings_free(&audit.settings);
    session_close(&audit.session);
    source_close(source);
    return ok;
}

static bool audit_table(const LoadRequest *request, const AuditOptions *options, json_t **report, Error *error) {
    Sorter *repairs = sorter_new(SORTER_MEMORY), *left = sorter_new(SORTER_MEMORY);
    Repaired repaired = {0};
    bool ok = audit_once(request, options, repairs, report, error);
    if (ok && options->repairs && json_integer_value(tree_get(*report, "discrepancy_count"))) {
        json_decref(*report);
        *report = NULL;
        ok = repairs_make(repairs, request, &repaired, error) && audit_once(request, options, left, report, error);
    }
    if (ok)
        tree_set(*report, "repaired", json_integer((json_int_t)repaired.files));
    sorter_free(repairs);
    sorter_free(left);
    return ok;
}

/* The audits of the tables that keys lead to, as one. */
typedef struct RoutedAudit {
    Audit total;
    uint64_t repaired;
    json_t *tables;
} RoutedAudit;

static uint64_t count_in(const json_t *object, const char *name) {
    return (uint64_t)json_integer_value(json_object_get(object, name));
}

static void add_objects(Audit *total, const json_t *report, ObjectState state) {
    const json_t *objects = json_object_get(report, "objects");
    total->counts[state] += count_in(json_object_get(report, "counts"), name_of(state));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        json_t *object = json_array_get(objects, i);
        if (strcmp(tree_text(object, "state"), name_of(state)) == 0 &&
            json_array_size(total->listed[state]) < total->options->most_listed)
            json_array_append(total->listed[state], object);
    }
}

static void move_list(const Audit *total, json_t *report, const char *name, json_t *list) {
    const json_t *found = json_object_get(report, name);
    for (size_t i = 0; i < json_array_size(found) && json_array_size(list) < total->options->most_listed; i++)
        json_array_append(list, json_array_get(found, i));
    json_object_del(report, name);
}

static bool add_table(const LoadRequest *request, void *context, Error *error) {
    RoutedAudit *routed = context;
    Audit *total = &routed->total;
    json_t *report = NULL;
    if (!audit_table(request, total->options, &report, error))
        return false;
    for (ObjectState state = 0; state < OBJECT_STATE_COUNT; state++)
        add_objects(total, report, state);
    move_list(total, report, "discrepancies", total->discrepancies);
    move_list(total, report, "duplicates", total->duplicates);
    total->duplicate_count += count_in(report, "duplicate_count");
    total->discrepancy_count += count_in(report, "discrepancy_count");
    total->check.stray_rows += count_in(report, "stray_rows");
    total->check.tables += tree_is_true(report, "rows_checked");
    routed->repaired += count_in(report, "repaired");
    json_object_del(report, "objects");
    json_array_append_new(routed->tables, report);
    return true;
}

bool audit_run(const LoadRequest *request, const AuditOptions *options, json_t **report, Error *error) {
    if (!params_have_routing(request->params))
        return audit_table(request, options, report, error);
    Router router;
    RoutedAudit routed = {{.listed_source = &router.source, .options = options}, .tables = json_array()};
    start_lists(&routed.total);
    bool ok = router_init(&router, request, ACCESS_READ, error) && router_recall_pattern(&router, error);
    router.source.left_out = (LeftOutSink){note_left_out, &routed.total};
    ok = ok && router_list(&router, !options->is_of_one_run, error) && each_table(&router, add_table, &routed, error);
    if (ok && !router.source.listing.counts[SELECTED])
        source_listing_warn_of_no_match(&router.source.listing, &router.source.selector, request->log);
    *report = ok ? describe(&routed.total, router_name(&router)) : NULL;
    if (ok)
        json_object_update_new(*report,
                               json_pack("{sI sO}", "repaired", (json_int_t)routed.repaired, "tables", routed.tables));
    json_decref(routed.tables);
    free_lists(&routed.total);
    router_close(&router);
    return ok;
}
