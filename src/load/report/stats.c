#include "load/report/stats.h"

#include <stdio.h>

#include "base/memory.h"

#define MAX_LAYOUTS_SHOWN 5

void sighting_add(Sighting *sighting, uint64_t count, const char *format, ...) {
    if (count && !sighting->count) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(sighting->first, sizeof sighting->first, format, arguments);
        va_end(arguments);
    }
    sighting->count += count;
}

static void sighting_merge(Sighting *sighting, const Sighting *more) {
    sighting_add(sighting, more->count, "%s", more->first);
}

void tally_add(Tally *tally, const Tally *more) {
    tally->files += more->files;
    tally->rows += more->rows;
    tally->bytes += more->bytes;
    tally->empty_files += more->empty_files;
    sighting_merge(&tally->bad_records, &more->bad_records);
    sighting_merge(&tally->keyless, &more->keyless);
    sighting_merge(&tally->kept_sources, &more->kept_sources);
    sighting_merge(&tally->rewritten, &more->rewritten);
    for (size_t i = 0; i < CAVEAT_COUNT; i++)
        sighting_merge(&tally->caveats[i], &more->caveats[i]);
}

void journal_add_failure(Journal *journal, FileState state, const char *message, const char *remedy) {
    journal->failures[state]++;
    if (journal->shown_count == MAX_FAILURES_SHOWN)
        return;
    journal->shown[journal->shown_count][0] = string_copy(message);
    journal->shown[journal->shown_count++][1] = string_copy(remedy);
}

uint64_t journal_failure_count(const Journal *journal) {
    uint64_t count = 0;
    for (size_t i = 0; i < FILE_STATE_COUNT; i++)
        count += journal->failures[i];
    return count;
}

void journal_forget_failures(Journal *journal) {
    memset(journal->failures, 0, sizeof journal->failures);
    for (; journal->shown_count; journal->shown_count--) {
        free(journal->shown[journal->shown_count - 1][0]);
        free(journal->shown[journal->shown_count - 1][1]);
    }
}

void journal_log_layout(Journal *journal, const Log *log, const char *root, const char *key, const char *layout) {
    if (journal->layouts.count == MAX_LAYOUTS_SHOWN || text_map_get(&journal->layouts, text_of(layout)) != NOT_FOUND)
        return;
    text_map_put(&journal->layouts, text_of(layout), 0);
    log_printf(log, LOG_INFO, "Read %s%s as %s.", root, key, layout);
}

static void log_sighting(const Journal *journal, const Log *log, const Sighting *sighting, const char *noun,
                         const char *fate, const char *remedy) {
    if (!sighting->count)
        return;
    bool is_one = sighting->count == 1;
    char *message =
        string_printf("%s %s%s %s %s%s %s", figure_count(sighting->count).text, noun, plural(sighting->count),
                      journal->is_dry ? "would be"
                      : is_one        ? "was"
                                      : "were",
                      fate, is_one ? ":" : ". The first:", sighting->first);
    log_with_remedy(log, LOG_WARNING, message, remedy);
    free(message);
}

void journal_log(const Journal *journal, const Log *log, const char *table, bool appends_rewritten) {
    static const char *const CAVEATS[CAVEAT_COUNT][3] = {
        [CAVEAT_TIME_CUT] = {"time", "cut to microseconds",
                             "From CSV or JSON, a column declared as STRING keeps every digit."},
        [CAVEAT_ROUNDED] = {"number", "rounded to fit FLOAT64",
                            "To keep every digit, declare the column as NUMERIC or BIGNUMERIC."},
        [CAVEAT_REPEATED_HOUR] = {"time", "read as the earlier of the two when the clocks were set back", ""},
        [CAVEAT_BORROWED_HABIT] = {"ambiguous value", "read as other values suggest",
                                   "To be sure, give --date_format, or --decimal_separator and --thousands_separator."},
        [CAVEAT_TITLES] = {"row", "skipped for looking like a title above the header",
                           "Confirm the header's line, or name another, with --skip_leading_rows."},
        [CAVEAT_ENCODING] = {"object", "not UTF-8, and read as Windows-1252",
                             "Confirm that with --encoding=Windows-1252, or name the right encoding."},
    };
    const Tally *tally = &journal->committed;
    for (CaveatKind kind = CAVEAT_TIME_CUT; kind < CAVEAT_COUNT; kind++)
        log_sighting(journal, log, &tally->caveats[kind], CAVEATS[kind][0], CAVEATS[kind][1], CAVEATS[kind][2]);
    char *remedy = string_printf("See them with: dray rejects %s", table);
    log_sighting(journal, log, &tally->bad_records, "bad record", "dropped", journal->is_dry ? "" : remedy);
    free(remedy);
    log_sighting(journal, log, &tally->keyless, "row", "added unmerged, for a null in a merge key", "");
    log_sighting(journal, log, &tally->kept_sources, "source file", "loaded and not deleted", "");
    if (appends_rewritten)
        log_sighting(journal, log, &tally->rewritten, "rewritten object", "appended again, beside the earlier rows",
                     "To replace those in future, give --write_disposition=REPLACE_FILE.");
    for (size_t i = 0; i < journal->shown_count; i++)
        log_with_remedy(log, LOG_ERROR, journal->shown[i][0], journal->shown[i][1]);
    uint64_t hidden = journal_failure_count(journal) - journal->shown_count;
    if (hidden)
        log_printf(log, LOG_ERROR, "%s more could not be loaded. List them with: dray ls SOURCE %s",
                   figure_count(hidden).text, table);
}

void journal_free(Journal *journal) {
    journal_forget_failures(journal);
    text_map_free(&journal->layouts);
}
