#include "load/commands/preview.h"

#include "data/column_text.h"
#include "data/json_tree.h"
#include "data/moment.h"
#include "data/schema_text.h"
#include "load/params/preset.h"
#include "load/params/routed_name.h"
#include "load/params/table_params.h"
#include "load/plan/deliveries.h"
#include "load/read/reading.h"
#include "load/schema/evolution.h"
#include "load/schema/rule_check.h"
#include "load/schema/sample.h"
#include "load/schema/spelling.h"

#define MIN_ROWS 100
#define MAX_OBJECTS_TRIED 5

/* The listing goes on only while nothing has matched. A local one has no pages, and goes by the count. */
#define MAX_LISTED 10000
#define PAGE_SIZE 1000

static void count_table(Preview *preview, const char *name) {
    const char *folded = routed_name_fold(name, &preview->arena);
    json_t *table = json_object_get(preview->tables, folded);
    if (!table)
        json_object_set_new(preview->tables, folded, table = json_pack("{ss}", "table", name));
    tree_set(table, "match_count", json_integer(json_integer_value(tree_get(table, "match_count")) + 1));
}

/* Only the objects of one table are read: that of the first which can be. */
static bool route_match(const LoadRun *run, const Object *object, bool *is_candidate, Preview *preview, Error *error) {
    RoutedName routed = {0};
    bool ok = routed_name_of_key(&routed, run->request->params->values[PARAM_TABLE_TEMPLATE],
                                 run->source.selector.path_pattern, object->key, error);
    count_table(preview, buffer_string(&routed.name));
    if (*is_candidate && !preview->table)
        preview->table = arena_text(&preview->arena, buffer_text(&routed.name));
    *is_candidate = *is_candidate && strcmp(preview->table, buffer_string(&routed.name)) == 0;
    routed_name_free(&routed);
    return ok;
}

static bool keep_path_values(const PathPattern *pattern, const char *key, Preview *preview, Error *error) {
    Text values[MAX_PATH_GROUPS];
    bool is_found;
    if (!path_pattern_match(pattern, key, &is_found, values, error))
        return false;
    json_t *named = json_object();
    for (size_t i = 0; is_found && i < pattern->count; i++)
        json_object_set_new(named, pattern->names[i],
                            values[i].data ? tree_string(arena_text(&preview->arena, values[i])) : json_null());
    preview->path_values = preview->path_values ? preview->path_values : json_array();
    json_array_append_new(preview->path_values, named);
    return true;
}

static bool keep_match(const LoadRun *run, const Object *object, Group *candidates, Preview *preview, Error *error) {
    bool is_candidate = object->size && !object->archived && candidates->count < MAX_OBJECTS_TRIED;
    if (preview->tables && !route_match(run, object, &is_candidate, preview, error))
        return false;
    const PathPattern *pattern = run->source.selector.path_pattern;
    if (pattern && preview->match_count < PREVIEW_FILES && !keep_path_values(pattern, object->key, preview, error))
        return false;
    if (preview->match_count < PREVIEW_FILES)
        preview->files[preview->match_count] =
            (Object){.key = arena_printf(&preview->arena, "%s%s", run->source.selector.root, object->key),
                     .size = object->size,
                     .modified = object->modified};
    preview->match_count++;
    if (is_candidate)
        group_add(candidates, object);
    return true;
}

typedef struct Matcher {
    const LoadRun *run;
    Group *candidates;
    Preview *preview;
    bool takes_any;
} Matcher;

static bool keep_if_ready(void *context, const Standing *standing, Error *error) {
    const Matcher *matcher = context;
    return !(matcher->takes_any || standing->placement.verdict == VERDICT_READY) ||
           keep_match(matcher->run, &standing->object, matcher->candidates, matcher->preview, error);
}

/* Only a whole listing shows which deliveries are ready. While none is, any object is better than no preview. */
static bool list_deliveries(LoadRun *run, Group *candidates, Preview *preview, Error *error) {
    Source *source = &run->source;
    Matcher matcher = {run, candidates, preview, false};
    StandingSink sink = {keep_if_ready, &matcher};
    preview->is_listing_whole = true;
    if (!source_list(source, error) ||
        !deliveries_diff(&(DeliveryQuery){source, .settings = &run->settings}, &sink, error))
        return false;
    if (preview->match_count || !source->listing.counts[SELECTED])
        return true;
    log_printf(run->request->log, LOG_WARNING, "No delivery is ready, so a load would take none of these objects yet.");
    matcher.takes_any = true;
    return ledger_diff(&source->listing, &source->selector, NULL, NULL, &sink, error);
}

static bool list_some(LoadRun *run, Group *candidates, Preview *preview, Error *error) {
    if (selector_has_signals(&run->source.selector))
        return list_deliveries(run, candidates, preview, error);
    Listing *listing = listing_start(run->source.store, run->source.selector.prefix, (FolderFilter){0});
    bool ok = true;
    for (size_t listed = 1; ok; listed++) {
        const Object *object;
        Selection selection;
        if (!(ok = listing_next(listing, &object, error)) || (preview->is_listing_whole = !object))
            break;
        if ((ok = source_listing_count(&run->source.listing, &run->source.selector, object, &selection, error)) &&
            selection == SELECTED)
            ok = keep_match(run, object, candidates, preview, error);
        if ((listing->needs_request || listed % PAGE_SIZE == 0) && (candidates->count || listed >= MAX_LISTED))
            break;
    }
    listing_stop(listing);
    return ok;
}

static bool read_rows(Pass *pass, size_t index, Batch *batch, Error *error) {
    Member *member = &pass->group->members[index];
    member_reset(member);
    Reading *reading = reading_new(pass, index);
    bool ok = true;
    while (ok && !member->is_read && !batch->rows)
        ok = reading_step(reading, batch, error);
    reading_free(reading);
    if (ok && member->state != FILE_LOADED) {
        error_set(error, ERROR_DATA, "%s", member->reason);
        return ADVISE(error, "%s", member->remedy);
    }
    return ok;
}

/* Reads the same rows until they call for no other columns. */
static bool look_at(Pass *pass, size_t index, Evolution *evolution, size_t max_rows, Preview *preview, Error *error) {
    Member *member = &pass->group->members[index];
    for (bool again = true; again;) {
        batch_free(&preview->rows);
        schema_assign(&preview->schema, &evolution->shape.schema);
        batch_init(&preview->rows, &preview->schema);
        preview->rows.row_limit = MIN(preview->rows.row_limit, MAX(max_rows, MIN_ROWS));
        Target target;
        evolution_make_target(evolution, &target);
        pass->target = &target;
        bool ok = read_rows(pass, index, &preview->rows, error);
        pass->target = NULL;
        target_free(&target);
        uint64_t revision = evolution->revision;
        again = member_learn(member, preview->schema.count);
        if (!ok || !evolution_adapt(evolution, &member->observations, preview->schema.count, error) ||
            !evolution_add_nanos(evolution, error))
            return false;
        again = member->observations.needs_other_schema && (again || evolution->revision != revision);
    }
    preview->uri =
        arena_printf(&preview->arena, "%s%s", pass->run->source.selector.root, pass->group->objects[index].key);
    preview->read_as = arena_string(&preview->arena, member->observations.detected);
    return true;
}

/* An object that cannot be read is only worth a warning, as long as another can. */
static bool look_at_any(Pass *pass, Evolution *evolution, size_t max_rows, Preview *preview, Error *error) {
    const Log *log = pass->run->request->log;
    for (size_t i = 0; i < pass->group->count && !preview->rows.rows; i++) {
        const Observations *observations = &pass->group->members[i].observations;
        if (!look_at(pass, i, evolution, max_rows, preview, error)) {
            if (error->class != ERROR_DATA || i + 1 == pass->group->count)
                return false;
            log_with_remedy(log, LOG_WARNING, error->message, error->remedy);
            batch_free(&preview->rows);
        } else if (observations->bad_records) {
            log_with_remedy(log, LOG_WARNING, observations->first_bad_message, observations->first_bad_remedy);
        }
    }
    return true;
}

/* As in a load, the other objects may show whether the first has a header. What fails here fails again, aloud. */
static void weigh_first_rows(Pass *pass, const Evolution *evolution) {
    Group *group = pass->group;
    bool is_in_doubt = false;
    for (size_t i = 0; !evolution->shape.schema.count && group->count > 1 && i < group->count; i++) {
        Target target;
        Batch batch;
        Error ignored;
        evolution_make_target(evolution, &target);
        batch_init(&batch, target.schema);
        batch.row_limit = MIN(batch.row_limit, MIN_ROWS);
        pass->target = &target;
        bool is_read = read_rows(pass, i, &batch, &ignored);
        pass->target = NULL;
        batch_free(&batch);
        target_free(&target);
        is_in_doubt |= !is_read;
        if (!is_in_doubt && group->objects[i].size)
            return;
    }
    sample_hint_at_header(group);
}

static bool look(const LoadRun *run, Group *candidates, size_t max_rows, Preview *preview, Error *error) {
    Evolution evolution = {0};
    Pass pass = {.run = run, .group = candidates, .allowance = MIN_ROWS, .keeps_bytes = true};
    bool ok =
        evolution_start(&evolution, run, false, spelling_prepare, error) && pass_start(&pass, DOWNLOAD_HEADS, 1, error);
    if (ok) {
        weigh_first_rows(&pass, &evolution);
        ok = look_at_any(&pass, &evolution, max_rows, preview, error);
        pass_stop(&pass);
    }
    const Rule *unmet = ok && preview->rows.rows ? rule_check_unmet(run, &evolution.rules_met) : NULL;
    if (unmet)
        log_printf(run->request->log, LOG_WARNING, "%s names %s, which these rows lack. A load stops if all do.",
                   RULE_NAMES[unmet->kind], unmet->source);
    evolution_log_doubts(&evolution);
    evolution_free(&evolution);
    return ok;
}

static bool read_one_byte(const LoadRun *run, const Object *object, Error *error) {
    Download *download;
    if (!download_start(run->source.store, &(DownloadOptions){object, 1, DOWNLOAD_HEADS, .readers = 1}, &download,
                        error))
        return false;
    char byte;
    bool ok = download_read_at(download, 0, 0, &byte, 1, error);
    download_stop(download);
    return ok;
}

static bool check_settings(const Params *params, void *context, Error *error) {
    (void)context;
    Settings settings;
    bool ok = settings_init(&settings, params, error);
    settings_free(&settings);
    return ok;
}

static bool check_params(const LoadRun *run, Preview *preview, Error *error) {
    const Params *params = run->request->params;
    if (params_have_routing(params)) {
        preview->tables = json_object();
        if (!routed_name_check(params->values[PARAM_TABLE_TEMPLATE], run->source.selector.path_pattern, error))
            return false;
    }
    return table_params_check_each(params, check_settings, NULL, error);
}

/* `own` gets the parameters of the table that is shown, if keys choose it. */
static bool choose_settings(LoadRun *run, const Preview *preview, Params *own, Error *error) {
    if (!preview->table)
        return settings_init(&run->settings, run->request->params, error);
    TableParams tables;
    bool ok = table_params_init(&tables, run->request->params, error);
    table_params_of(&tables, preview->table, own);
    /* A key's table may lie beyond the part that was listed. */
    if (ok && !own->has_overrides &&
        (preview->is_listing_whole || table_params_seem_mistyped(&tables, preview->tables)))
        ok = table_params_check_rules(&tables, preview->tables, NULL, error);
    table_params_free(&tables);
    return ok && settings_init(&run->settings, own, error);
}

static PresetName recognise_rows(Preview *preview) {
    Buffer names = {0}, values = {0};
    for (size_t i = 0; i < preview->schema.count; i++) {
        const char *value = preview->rows.rows ? preview_value(preview, i, 0) : NULL;
        buffer_printf(&names, "%s ", preview->schema.fields[i].name);
        buffer_printf(&values, "%s ", value ? value : "-");
    }
    PresetName preset = preset_recognise(SIGN_ROW, buffer_string(&names));
    if (!preset.name)
        preset = preset_recognise(SIGN_ROW, buffer_string(&values));
    buffer_free(&names);
    buffer_free(&values);
    return preset;
}

static void suggest_preset(Preview *preview, const Log *log) {
    PresetName preset = recognise_rows(preview);
    for (size_t i = 0; !preset.name && i < MIN(preview->match_count, PREVIEW_FILES); i++)
        preset = preset_recognise(SIGN_KEY, preview->files[i].key);
    if ((preview->preset = preset.name))
        log_with_remedy(log, LOG_WARNING, arena_printf(&preview->arena, "This source looks like %s.", preset.title),
                        arena_printf(&preview->arena, "Give --preset=%s.", preset.name));
}

/* The preview is how one finds the keys for a preset that merges. */
static void put_off_merging(Params *params) {
    if (params->values[PARAM_MERGE_KEYS] || !params_preset_value(params, PARAM_WRITE_DISPOSITION))
        return;
    params->values[PARAM_WRITE_DISPOSITION] = params->values[PARAM_MERGE_ORDER_BY] =
        params->values[PARAM_MERGE_DELETE_WHEN] = NULL;
    params->is_named[PARAM_WRITE_DISPOSITION] = true;
}

bool preview_take(const LoadRequest *given, PreviewDepth depth, size_t max_rows, Preview *preview, Error *error) {
    Params params = *given->params; /* borrows its text */
    put_off_merging(&params);
    LoadRequest copy = *given, *request = &copy;
    copy.params = &params;
    LoadRun run;
    run_init(&run, request);
    Group candidates = {0};
    Params own = {0};
    bool ok = source_select(&run.source, request, error) && check_params(&run, preview, error) &&
              source_open_store(&run.source, error) && list_some(&run, &candidates, preview, error);
    if (ok && candidates.count && depth == PREVIEW_ACCESS)
        ok = read_one_byte(&run, candidates.objects, error);
    else if (ok && candidates.count)
        ok = choose_settings(&run, preview, &own, error) && look(&run, &candidates, max_rows, preview, error);
    if (ok && !preview->match_count)
        source_listing_warn_of_no_match(&run.source.listing, &run.source.selector, request->log);
    if (!params.values[PARAM_PRESET])
        suggest_preset(preview, request->log);
    group_free(&candidates);
    run_close(&run);
    params_free(&own);
    return ok;
}

void preview_free(Preview *preview) {
    batch_free(&preview->rows);
    schema_free(&preview->schema);
    json_decref(preview->tables);
    json_decref(preview->path_values);
    arena_free(&preview->arena);
}

static const char *keep(Preview *preview, Buffer *text) {
    const char *kept = arena_text(&preview->arena, buffer_text(text));
    buffer_free(text);
    return kept;
}

const char *preview_value(Preview *preview, size_t column, size_t row) {
    if (!bit_is_set(preview->rows.columns[column].validity, row))
        return NULL;
    Buffer text = {0};
    column_print(&preview->rows.columns[column], row, &text);
    return keep(preview, &text);
}

const char *preview_time(Preview *preview, int64_t time) {
    Buffer text = {0};
    timestamp_print(time, &text);
    return keep(preview, &text);
}

json_t *preview_list_tables(const Preview *preview) {
    json_t *tables = preview->tables ? json_array() : NULL;
    FOR_EACH_MEMBER(member, preview->tables)
        json_array_append(tables, json_object_iter_value(member));
    return tables;
}

json_t *preview_to_json(Preview *preview, size_t max_rows) {
    json_t *files = json_array(), *rows = json_array();
    for (const Object *file = preview->files; file < preview->files + MIN(preview->match_count, PREVIEW_FILES); file++)
        json_array_append_new(files, json_pack("{sO* ss sI ss}", "values",
                                               json_array_get(preview->path_values, (size_t)(file - preview->files)),
                                               "uri", file->key, "size", (json_int_t)file->size, "modified",
                                               preview_time(preview, file->modified)));
    for (size_t row = 0; row < MIN(preview->rows.rows, max_rows); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < preview->schema.count; i++)
            json_object_set_new(object, preview->schema.fields[i].name,
                                json_pack("s?", preview_value(preview, i, row)));
        json_array_append_new(rows, object);
    }
    return json_pack("{so sI sb ss? ss? so so ss* so* ss*}", "files", files, "match_count",
                     (json_int_t)preview->match_count, "is_listing_whole", preview->is_listing_whole, "uri",
                     preview->uri, "read_as", preview->read_as, "schema",
                     schema_to_json(&preview->schema, SCHEMA_PUBLIC), "rows", rows, "table", preview->table, "tables",
                     preview_list_tables(preview), "preset", preview->preset);
}
