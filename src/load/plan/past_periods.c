#include "load/plan/past_periods.h"

#include <stdlib.h>

#include "base/memory.h"
#include "data/moment.h"
#include "load/plan/selector.h"

typedef struct PeriodFinder {
    PastPeriods *periods;
    const LoadRequest *transfer;
    int64_t *ids; /* of the selected entries; NULL for all */
    size_t id_count, id_capacity;
    Selector selector; /* the transfer's at `selector_time` */
    int64_t selector_time;
    bool has_selector;
} PeriodFinder;

static int compare_integers(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static bool note_id(void *context, const FileEntry *entry, bool is_in_table, Error *error) {
    (void)is_in_table, (void)error;
    PeriodFinder *finder = context;
    finder->ids = memory_grow(finder->ids, &finder->id_capacity, finder->id_count + 1, sizeof(int64_t));
    finder->ids[finder->id_count++] = entry->id;
    return true;
}

static void add_run_time(PastPeriods *periods, int64_t run_time) {
    size_t at = 0;
    while (at < periods->count && periods->run_times[at] < run_time)
        at++;
    if (at < periods->count && periods->run_times[at] == run_time)
        return;
    periods->run_times = memory_grow(periods->run_times, &periods->capacity, periods->count + 1, sizeof(int64_t));
    memmove(periods->run_times + at + 1, periods->run_times + at, (periods->count++ - at) * sizeof(int64_t));
    periods->run_times[at] = run_time;
}

static bool turn_selector(PeriodFinder *finder, int64_t run_time, Error *error) {
    if (finder->has_selector && finder->selector_time == run_time)
        return true;
    if (finder->has_selector)
        selector_free(&finder->selector);
    finder->has_selector = true;
    finder->selector_time = run_time;
    return selector_init(&finder->selector, finder->transfer->params, run_time, error);
}

/* A path that has been edited since leads to another folder, which may hold copies of what is still loaded. */
static bool is_in_folder(const Selector *selector, const Text *values) {
    return strcmp(values[HISTORY_BUCKET].data, selector->store.bucket) == 0 &&
           text_starts_with(values[HISTORY_KEY], selector->prefix);
}

static Flow take_entry(void *context, const Text *values, size_t count, Error *error) {
    (void)count;
    PeriodFinder *finder = context;
    int64_t id = strtoll(values[HISTORY_ID].data, NULL, 10), run_time = 0;
    if (finder->ids && !bsearch(&id, finder->ids, finder->id_count, sizeof id, compare_integers))
        return FLOW_CONTINUE;
    bool has_period = values[HISTORY_RUN_TIME].data && time_parse(values[HISTORY_RUN_TIME], &run_time);
    if (finder->transfer && !turn_selector(finder, run_time, error))
        return FLOW_FAIL;
    if (has_period &&
        (finder->transfer ? is_in_folder(&finder->selector, values) : *values[HISTORY_IS_ADOPTED].data == '0'))
        add_run_time(finder->periods, run_time);
    else
        finder->periods->unplaced++;
    return FLOW_CONTINUE;
}

/* The history has the run times, but knows neither partitions nor local paths. The ids narrow it to the selection. */
static bool scan_history(PeriodFinder *finder, Destination *destination, const FileSelection *files, Error *error) {
    qsort(finder->ids, finder->id_count, sizeof(int64_t), compare_integers);
    HistoryQuery query = {.latest_id = finder->ids[finder->id_count - 1],
                          .table_id = files->table_id,
                          .name_template = files->name_template,
                          .run_id = files->run_id};
    if (files->uri && text_starts_with(text_of(files->uri), "s3://"))
        query.uri = files->uri;
    return ledger_of(destination)
        ->scan_history(destination, &query, &(RowSink){.row = take_entry, .context = finder}, error);
}

/* A load records its path only if that is dated. */
static bool note_dated(void *context, const Miscount *origin, const FileEntry *entry, Error *error) {
    (void)entry;
    PastPeriods *periods = context;
    if (periods->is_dated || !origin->settings || !*origin->settings)
        return true;
    Params params = {0};
    bool ok = params_set_from_json(&params, origin->settings, error);
    periods->is_dated = params.values[PARAM_DATA_PATH];
    params_free(&params);
    return ok;
}

bool past_periods_find(PastPeriods *periods, Destination *destination, const FileSelection *files,
                       const LoadRequest *transfer, Error *error) {
    PeriodFinder finder = {.periods = periods, .transfer = transfer};
    bool ok = ledger_of(destination)->scan_selection(destination, files, &(EntrySink){note_id, &finder}, error) &&
              (!finder.id_count || scan_history(&finder, destination, files, error)) &&
              (transfer || !finder.id_count ||
               ledger_of(destination)->scan_origins(destination, files, &(DueSink){note_dated, periods}, error));
    if (finder.has_selector)
        selector_free(&finder.selector);
    free(finder.ids);
    return ok;
}

/* Under a dated name, objects stay loaded when their table goes. A table that is replaced holds only one period. */
bool past_periods_reopen_erased(const LoadRun *run, Error *error) {
    const TableSession *session = &run->session;
    const PeriodSink *sink = run->request->erased_periods;
    bool is_erased = session->table.sequence && (session->table.was_dropped || !session->table.loaded_files);
    if (!sink || !is_erased || session->address.name_template ||
        (run->settings.disposition == WRITE_TRUNCATE && !session->address.names_partition))
        return true;
    PastPeriods periods = {0};
    PeriodFinder finder = {.periods = &periods, .transfer = run->request};
    HistoryQuery query = {.latest_id = INT64_MAX,
                          .table_id = session->table.id,
                          .states = STATE_BIT(FILE_LOADED) | STATE_BIT(FILE_DROPPED) | STATE_BIT(FILE_RETIRED)};
    bool ok =
        ledger_of(session->destination)
            ->scan_history(session->destination, &query, &(RowSink){.row = take_entry, .context = &finder}, error) &&
        (!periods.count || sink->reopen(sink->context, periods.run_times, periods.count, error));
    if (finder.has_selector)
        selector_free(&finder.selector);
    past_periods_free(&periods);
    return ok;
}

void past_periods_add(PastPeriods *periods, const PastPeriods *more) {
    for (size_t i = 0; i < more->count; i++)
        add_run_time(periods, more->run_times[i]);
    periods->is_dated |= more->is_dated;
    periods->unplaced += more->unplaced;
}

void past_periods_free(PastPeriods *periods) {
    free(periods->run_times);
    *periods = (PastPeriods){0};
}
