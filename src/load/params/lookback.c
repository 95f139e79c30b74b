#include "load/params/lookback.h"

#include "base/memory.h"
#include "base/text_map.h"
#include "data/moment.h"
#include "load/params/template.h"

#define MAX_LOOKBACK_DAYS 366

/* Each period costs a listing and a look at the ledger on every run. */
#define MAX_STEPS 1000

/* Of three periods in a row, two share any table that is coarser than they are, whenever the run is. */
#define PERIODS_THAT_TELL 3

static const struct {
    const char *letter, *name;
    int64_t micros;
} UNITS[] = {{"d", "day", MICROS_PER_DAY},
             {"h", "hour", MICROS_PER_HOUR},
             {"m", "minute", MICROS_PER_MINUTE},
             {"s", "second", MICROS_PER_SECOND}};

static bool read_lookback(const char *text, int64_t *lookback, Error *error) {
    if (duration_parse(text_of(text), lookback) && *lookback <= MAX_LOOKBACK_DAYS * MICROS_PER_DAY)
        return true;
    error_set(error, ERROR_USAGE, "lookback is a duration of at most %d days, not \"%s\".", MAX_LOOKBACK_DAYS, text);
    return ADVISE(error, "Write it like 90m, 6h, 3d or 1d12h.") || BLAME_PARAMETER(error, PARAM_LOOKBACK);
}

static bool check_steps(int64_t lookback, int64_t unit, Error *error) {
    if (lookback / unit <= MAX_STEPS)
        return true;
    size_t i = 0;
    while (i + 1 < COUNT_OF(UNITS) && UNITS[i].micros != unit)
        i++;
    error_set(error, ERROR_USAGE, "The path changes every %s, so lookback is at most %d%s.", UNITS[i].name, MAX_STEPS,
              UNITS[i].letter);
    return ADVISE(error, "Shorten it, or put a * in place of the path's finest element.") ||
           BLAME_PARAMETER(error, PARAM_LOOKBACK);
}

typedef struct PeriodSearch {
    const char *path;
    int64_t run_time, earliest;
    size_t least; /* how many periods to find, even before `earliest` */
} PeriodSearch;

/* Keeps the run's own time of day, or of the hour, where the stretch holds it: the table's name then expands as it did
 * for the scheduled run of that period, whatever its offset. */
static int64_t time_within(const Stretch *stretch, int64_t last, int64_t run_time) {
    int64_t alike = run_time + floor_divide(last - run_time, stretch->unit) * stretch->unit;
    return MAX(alike, stretch->start);
}

/* Walks back in time, so an expansion that recurs is taken at its latest. */
static bool search_back(const PeriodSearch *search, Periods *periods, Error *error) {
    TextMap seen = {0};
    Buffer expanded = {0};
    Stretch stretch;
    bool ok;
    int64_t time = search->run_time;
    for (int step = 1; (ok = template_expand_stretch(search->path, time, &expanded, &stretch, error)); step++) {
        if (text_map_get(&seen, buffer_text(&expanded)) == NOT_FOUND) {
            text_map_put(&seen, buffer_text(&expanded), 0);
            periods->times = memory_grow(periods->times, &periods->capacity, periods->count + 1, sizeof(int64_t));
            periods->times[periods->count++] = stretch.unit ? time_within(&stretch, time, search->run_time) : time;
        }
        bool wants_more = stretch.start > search->earliest || (periods->count < search->least && step < MAX_STEPS);
        if (!stretch.unit || !wants_more || !time_is_in_range(stretch.start - 1) ||
            !(ok = check_steps(search->run_time - search->earliest, stretch.unit, error)))
            break;
        time = stretch.start - 1;
        buffer_clear(&expanded);
    }
    buffer_free(&expanded);
    text_map_free(&seen);
    return ok;
}

static bool find(Periods *periods, const Params *params, int64_t run_time, size_t least, Error *error) {
    const char *path = params->values[PARAM_DATA_PATH], *given = params->values[PARAM_LOOKBACK];
    int64_t lookback;
    if (!read_lookback(given ? given : "0", &lookback, error) ||
        !search_back(&(PeriodSearch){path && lookback ? path : "", run_time, run_time - lookback, least}, periods,
                     error))
        return false;
    for (size_t i = 0; i < periods->count / 2; i++) {
        int64_t later = periods->times[i];
        periods->times[i] = periods->times[periods->count - 1 - i];
        periods->times[periods->count - 1 - i] = later;
    }
    return true;
}

bool lookback_find_periods(Periods *periods, const Params *params, int64_t run_time, Error *error) {
    return find(periods, params, run_time, 1, error);
}

void lookback_free(Periods *periods) {
    free(periods->times);
    *periods = (Periods){0};
}

static bool fail_shared(const char *table, Error *error) {
    error_set(error, ERROR_USAGE, "With WRITE_TRUNCATE, the periods of lookback would erase each other in %s.", table);
    return ADVISE(error, "Give each period its own table or partition, as in t${run_date}, or use REPLACE_FILE.") ||
           BLAME_PARAMETER(error, PARAM_LOOKBACK);
}

bool lookback_check_apart(const Params *params, int64_t run_time, Error *error) {
    Periods periods = {0};
    TextMap seen = {0};
    bool ok = find(&periods, params, run_time, PERIODS_THAT_TELL, error);
    for (size_t i = 0; ok && i < periods.count; i++) {
        Buffer table = {0};
        ok = template_expand(params->values[PARAM_TABLE_TEMPLATE], periods.times[i], &table, error) &&
             (text_map_get(&seen, buffer_text(&table)) == NOT_FOUND || fail_shared(buffer_string(&table), error));
        text_map_put(&seen, buffer_text(&table), 0);
        buffer_free(&table);
    }
    text_map_free(&seen);
    lookback_free(&periods);
    return ok;
}
