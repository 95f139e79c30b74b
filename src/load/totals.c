#include "load/totals.h"

/* Periods that share a prefix list the same objects, of which those that an earlier one left out are counted already.
 */
static void count_left_out(const Run *run, bool is_listed_again, LoadReport *report) {
    const uint64_t *listed = run->inventory.counts;
    if (is_listed_again)
        report->filtered_out -= MIN(report->filtered_out, listed[SELECTED] + listed[LEFT_AS_MARKER]);
    else
        report->filtered_out += listed[LEFT_BY_PATTERN] + listed[LEFT_BY_REGEX] + listed[LEFT_BY_DATE];
    report->filtered_out += listed[LEFT_AS_LINK];
    report->markers += listed[LEFT_AS_MARKER];
}

static void add_to_report(const Journal *journal, const LoadReport *period, LoadReport *report) {
    report->files += journal->committed.files;
    report->rows += journal->committed.rows;
    report->bytes += journal->committed.bytes;
    report->empty_files += journal->committed.empty_files;
    report->bad_records += journal->committed.bad_records.count;
    report->set_aside += journal->failures[FILE_SET_ASIDE];
    report->archived += journal->failures[FILE_ARCHIVED];
    report->unreadable += journal->failures[FILE_UNREADABLE];
    report->changing += journal->failures[FILE_GONE];
    report->deleted_sources += period->deleted_sources;
    report->removed_files += period->removed_files;
    report->already_loaded += period->already_loaded;
    report->skipped += period->skipped;
    report->held_back += period->held_back;
    report->handed_files += period->handed_files;
    report->handed_bytes += period->handed_bytes;
}

void totals_add_period(const Run *run, const LoadReport *period, bool is_listed_again, LoadReport *report) {
    count_left_out(run, is_listed_again, report);
    add_to_report(&run->journal, period, report);
    report->latest_modified = MAX(report->latest_modified, run->inventory.latest_modified);
}
