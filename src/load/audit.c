#include "load/audit.h"

#include "base/pack.h"
#include "data/json_tree.h"
#include "load/comparison.h"
#include "load/repair.h"
#include "load/run.h"

/* In the order in which they are listed: what most needs a look comes first. */
typedef enum Verdict {
    IS_SET_ASIDE,
    IS_UNREADABLE,
    IS_ARCHIVED,
    IS_CHANGED,
    IS_NEW,
    IS_GONE,
    IS_SKIPPED,
    IS_EMPTY,
    IS_FILTERED_OUT,
    IS_ADOPTED, /* from here on they are only counted */
    IS_LOADED,
    VERDICT_COUNT,
} Verdict;

static const char *const VERDICT_NAMES[VERDICT_COUNT] = {"set_aside",    "unreadable", "archived", "changed",
                                                         "new",          "gone",       "skipped",  "empty",
                                                         "filtered_out", "adopted",    "loaded"};

typedef struct Audit {
    Source source;
    TableSession session;
    const AuditOptions *options;
    uint64_t counts[VERDICT_COUNT], discrepancy_count;
    json_t *listed[VERDICT_COUNT], *discrepancies;
    uint64_t elsewhere; /* miscounts of objects that the source does not cover */
    RowCheck check;
    Sorter *miscounts; /* by key */
    Text next_miscount;
    Sorter *repairs;
} Audit;

static json_t *uri_of(const Audit *audit, const Object *object) {
    return json_sprintf("%s%s", audit->source.selector.root, object->key);
}

static void note(Audit *audit, const Object *object, Verdict verdict, const char *reason) {
    if (audit->counts[verdict]++ < audit->options->most_listed && verdict < IS_ADOPTED)
        json_array_append_new(audit->listed[verdict],
                              json_pack("{so? ss so sI so}", "uri", uri_of(audit, object), "state",
                                        VERDICT_NAMES[verdict], "reason", tree_string(reason), "size",
                                        (json_int_t)object->size, "modified", tree_time(object->modified)));
}

static void note_left_out(void *audit, const Object *object, Selection selection) {
    static const char *const REASONS[] = {
        [LEFT_BY_PATTERN] = "The source's pattern leaves it out.",
        [LEFT_AS_MARKER] = "It marks a folder or a job.",
        [LEFT_AS_LINK] = "A link leads to this file, which the source has under another name.",
        [LEFT_BY_REGEX] = "file_regex leaves it out.",
        [LEFT_BY_DATE] = "start_date leaves it out.",
    };
    note(audit, object, IS_FILTERED_OUT, REASONS[selection]);
}

static const char *why_gone(const FileEntry *loaded) {
    return !loaded->id             ? "It failed to load, and has left the store."
           : *loaded->source_state ? "dray deleted it after loading."
                                   : "It was loaded, and has left the store.";
}

static void note_standing(Audit *audit, const Standing *standing) {
    static const Verdict OF_NOTES[] = {[FILE_SET_ASIDE] = IS_SET_ASIDE,
                                       [FILE_ARCHIVED] = IS_ARCHIVED,
                                       [FILE_UNREADABLE] = IS_UNREADABLE,
                                       [FILE_SKIPPED] = IS_SKIPPED};
    const FileEntry *loaded = &standing->loaded, *entry = &standing->note;
    const Object *object = &standing->object;
    if (!standing->is_listed)
        note(audit, object, IS_GONE, why_gone(loaded));
    else if (standing_is_loaded(standing))
        note(audit, object, loaded->is_adopted ? IS_ADOPTED : loaded->rows ? IS_LOADED : IS_EMPTY, "It gave no rows.");
    else if (standing_is_noted(standing, entry->state))
        note(audit, object, OF_NOTES[entry->state], *entry->reason ? entry->reason : "It was undone, and dismissed.");
    else if (object->archived)
        note(audit, object, IS_ARCHIVED, "It waits to be restored.");
    else if (standing_is_rewritten(standing))
        note(audit, object, IS_CHANGED, "It was rewritten after it was loaded.");
    else
        note(audit, object, IS_NEW, "No run has loaded it.");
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
    note_standing(audit, standing);
    for (Text *next = &audit->next_miscount; next->data && strcmp(next->data, standing->object.key) <= 0;) {
        Text record = *next;
        if ((strcmp(unpack_string(&record), standing->object.key) == 0 &&
             !note_miscount(audit, standing, record, error)) ||
            !sorter_next(audit->miscounts, next, error))
            return false;
    }
    return true;
}

static bool audit_period(Audit *audit, size_t index, Error *error) {
    TableSession *session = &audit->session;
    Source *source = &audit->source;
    if (!source_enter_period(source, index, error) ||
        !session_enter_period(session, source->periods.times[index], error) ||
        (!audit->options->is_of_one_run && !source_span_all_times(source, error)) || !source_list(source, error) ||
        !session_open(session, ACCESS_READ, error) || !session_read_table(session, error))
        return false;
    if (!session->table.exists && !session->table.sequence && !session->address.name_template)
        return FAIL(error, ERROR_NOT_FOUND, "There is no table %s, and nothing was ever loaded into it.",
                    session->table.id);
    if (session->table.was_dropped && !session->address.name_template) {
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
           compare_with_ledger(&audit->source.inventory, &audit->source.selector, session->destination, &scope,
                               &(StandingSink){visit, audit}, error);
}

static json_t *describe(Audit *audit) {
    json_t *counts = json_object(), *objects = json_array();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        json_object_set_new(counts, VERDICT_NAMES[verdict], json_integer((json_int_t)audit->counts[verdict]));
        json_array_extend(objects, audit->listed[verdict]);
    }
    const RowCheck *check = &audit->check;
    return json_pack("{so sb sb so so sI sO sI}", "table", tree_string(audit->session.table.id), "is_sound",
                     !audit->discrepancy_count && !check->stray_rows, "rows_checked", check->tables > 0, "counts",
                     counts, "objects", objects, "discrepancy_count", (json_int_t)audit->discrepancy_count,
                     "discrepancies", audit->discrepancies, "stray_rows", (json_int_t)check->stray_rows);
}

/* Fills `repairs` with what a repair could mend. */
static bool audit_once(const LoadRequest *request, const AuditOptions *options, Sorter *repairs, json_t **report,
                       Error *error) {
    Audit audit = {.options = options, .discrepancies = json_array(), .repairs = repairs};
    Source *source = &audit.source;
    audit.session.source = source;
    source->left_out = (LeftOutSink){note_left_out, &audit};
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        audit.listed[verdict] = json_array();
    bool ok = source_select(source, request, error) && session_init(&audit.session, request, error);
    for (size_t i = options->is_of_one_run ? 0 : source->periods.count - 1; ok && i < source->periods.count; i++)
        ok = audit_period(&audit, i, error);
    if (ok && !source->inventory.counts[SELECTED])
        inventory_warn_of_no_match(&source->inventory, &source->selector, request->log);
    if (ok && audit.elsewhere && !options->is_of_one_run)
        log_printf(request->log, LOG_WARNING,
                   "The table has the wrong number of rows for %s object%s that this source does not match.",
                   figure_count(audit.elsewhere).text, plural(audit.elsewhere));
    *report = ok ? describe(&audit) : NULL;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_decref(audit.listed[verdict]);
    json_decref(audit.discrepancies);
    sorter_free(audit.miscounts);
    session_close(&audit.session);
    source_close(source);
    return ok;
}

bool audit_run(const LoadRequest *request, const AuditOptions *options, json_t **report, Error *error) {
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
