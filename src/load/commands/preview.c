#include "load/commands/preview.h"

#include "data/column_text.h"
#include "data/moment.h"
#include "data/schema_text.h"
#include "load/read/reading.h"
#include "load/schema/evolution.h"
#include "load/schema/spelling.h"

#define MIN_ROWS 100
#define MAX_OBJECTS_TRIED 5

/* The listing goes on only while nothing has matched. A local one has no pages, and goes by the count. */
#define MAX_LISTED 10000
#define PAGE_SIZE 1000

static void keep_match(const LoadRun *run, const Object *object, Group *candidates, Preview *preview) {
    if (preview->match_count < PREVIEW_FILES)
        preview->files[preview->match_count] =
            (Object){.key = arena_printf(&preview->arena, "%s%s", run->source.selector.root, object->key),
                     .size = object->size,
                     .modified = object->modified};
    preview->match_count++;
    if (object->size && !object->archived && candidates->count < MAX_OBJECTS_TRIED)
        group_add(candidates, object);
}

static bool list_some(LoadRun *run, Group *candidates, Preview *preview, Error *error) {
    Listing *listing = listing_start(run->source.store, run->source.selector.prefix, (FolderFilter){0});
    bool ok = true;
    for (size_t listed = 1; ok; listed++) {
        const Object *object;
        Selection selection;
        if (!(ok = listing_next(listing, &object, error)) || (preview->is_listing_whole = !object))
            break;
        if ((ok = source_listing_count(&run->source.listing, &run->source.selector, object, &selection, error)) &&
            selection == SELECTED)
            keep_match(run, object, candidates, preview);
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
        again = member_learn_styles(member, preview->schema.count);
        if (!ok || !evolution_adapt(evolution, &member->observations, preview->schema.count, error))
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

static bool look(const LoadRun *run, Group *candidates, size_t max_rows, Preview *preview, Error *error) {
    Evolution evolution = {0};
    Pass pass = {.run = run, .group = candidates, .allowance = MIN_ROWS, .keeps_bytes = true};
    bool ok =
        evolution_start(&evolution, run, false, spelling_prepare, error) && pass_start(&pass, DOWNLOAD_HEADS, 1, error);
    if (ok) {
        ok = look_at_any(&pass, &evolution, max_rows, preview, error);
        pass_stop(&pass);
    }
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

bool preview_take(const LoadRequest *request, PreviewDepth depth, size_t max_rows, Preview *preview, Error *error) {
    LoadRun run;
    run_init(&run, request);
    Group candidates = {0};
    bool ok = source_select(&run.source, request, error) && settings_init(&run.settings, request->params, error) &&
              source_open_store(&run.source, error) && list_some(&run, &candidates, preview, error) &&
              (!candidates.count || (depth == PREVIEW_ACCESS ? read_one_byte(&run, candidates.objects, error)
                                                             : look(&run, &candidates, max_rows, preview, error)));
    if (ok && !preview->match_count)
        source_listing_warn_of_no_match(&run.source.listing, &run.source.selector, request->log);
    group_free(&candidates);
    run_close(&run);
    return ok;
}

void preview_free(Preview *preview) {
    batch_free(&preview->rows);
    schema_free(&preview->schema);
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

json_t *preview_to_json(Preview *preview, size_t max_rows) {
    json_t *files = json_array(), *rows = json_array();
    for (const Object *file = preview->files; file < preview->files + MIN(preview->match_count, PREVIEW_FILES); file++)
        json_array_append_new(files, json_pack("{sssIss}", "uri", file->key, "size", (json_int_t)file->size, "modified",
                                               preview_time(preview, file->modified)));
    for (size_t row = 0; row < MIN(preview->rows.rows, max_rows); row++) {
        json_t *object = json_object();
        for (size_t i = 0; i < preview->schema.count; i++)
            json_object_set_new(object, preview->schema.fields[i].name,
                                json_pack("s?", preview_value(preview, i, row)));
        json_array_append_new(rows, object);
    }
    return json_pack("{so sI sb ss? ss? so so}", "files", files, "match_count", (json_int_t)preview->match_count,
                     "is_listing_whole", preview->is_listing_whole, "uri", preview->uri, "read_as", preview->read_as,
                     "schema", schema_to_json(&preview->schema, SCHEMA_PUBLIC), "rows", rows);
}
