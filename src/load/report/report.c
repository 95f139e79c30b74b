#include "load/report/report.h"

#include <stddef.h>

#include "data/json_tree.h"

typedef struct Count {
    const char *name;
    size_t offset;
    const char *reason; /* why objects were not loaded; NULL for other counts */
} Count;

#define COUNT(member, reason) {#member, offsetof(LoadReport, member), reason}

static const Count COUNTS[] = {
    COUNT(files, NULL),
    COUNT(rows, NULL),
    COUNT(bytes, NULL),
    COUNT(empty_files, NULL),
    COUNT(bad_records, NULL),
    COUNT(deleted_sources, NULL),
    COUNT(already_loaded, "already loaded"),
    COUNT(filtered_out, "filtered out"),
    COUNT(markers, "marking a folder or a job"),
    COUNT(skipped, "dismissed"),
    COUNT(set_aside, "set aside"),
    COUNT(archived, "archived and waiting"),
    COUNT(unreadable, "unreadable"),
    COUNT(changing, "still changing"),
    COUNT(held_back, "held back, since this run loads all or nothing"),
    COUNT(waiting, "waiting for a whole delivery"),
    COUNT(unlisted, "in no manifest"),
    COUNT(superseded, "superseded by a newer delivery"),
    COUNT(duplicates, "with the content of another"),
    COUNT(removed_files, NULL),
    COUNT(replaced_files, NULL),
    COUNT(duplicate_files, NULL),
    COUNT(inserted_rows, NULL),
    COUNT(updated_rows, NULL),
    COUNT(deleted_rows, NULL),
};

static uint64_t value_of(const LoadReport *report, const Count *count) {
    return *(const uint64_t *)((const char *)report + count->offset);
}

void report_add(LoadReport *total, const LoadReport *part) {
    for (const Count *count = COUNTS; count < COUNTS + COUNT_OF(COUNTS); count++)
        *(uint64_t *)((char *)total + count->offset) += value_of(part, count);
    total->handed_files += part->handed_files;
    total->handed_bytes += part->handed_bytes;
    total->failed_tables += part->failed_tables;
    total->tables = MAX(total->tables, part->tables);
    total->latest_modified = MAX(total->latest_modified, part->latest_modified);
}

static double seconds_of(int64_t elapsed) {
    return (double)MAX(elapsed / 1000, 1) / 1000;
}

json_t *report_to_json(const LoadReport *report, int64_t elapsed) {
    json_t *object = json_pack("{ss ss}", "table", report->table, "run_id", report->run_id.text);
    for (const Count *count = COUNTS; count < COUNTS + COUNT_OF(COUNTS); count++)
        json_object_set_new(object, count->name, json_integer((json_int_t)value_of(report, count)));
    if (report->failed_tables)
        json_object_set_new(object, "failed_tables", json_integer((json_int_t)report->failed_tables));
    json_object_set_new(object, "seconds", json_real(seconds_of(elapsed)));
    return object;
}

static void describe_table(const LoadReport *report, Buffer *out) {
    if (report->tables)
        buffer_printf(out, "%s table%s of ", figure_count(report->tables).text, plural(report->tables));
    buffer_append_printable(out, text_of(report->table));
}

static void describe_loaded(const LoadReport *report, double seconds, Buffer *out) {
    if (report->files)
        buffer_printf(out, "Loaded %s row%s from %s file%s (%s) into ", figure_count(report->rows).text,
                      plural(report->rows), figure_count(report->files).text, plural(report->files),
                      figure_bytes(report->bytes).text);
    else
        buffer_append_string(out, "Loaded nothing into ");
    describe_table(report, out);
    if (report->files)
        buffer_printf(out, " in %.1f s, %s/s", seconds, figure_bytes((uint64_t)((double)report->bytes / seconds)).text);
    buffer_append_char(out, '.');
}

static void describe_count(const char *label, uint64_t count, const char *noun, char separator, Buffer *out) {
    if (count)
        buffer_printf(out, "%c%s: %s %s%s.", separator, label, figure_count(count).text, noun, plural(count));
}

static void describe_left(const LoadReport *report, char separator, Buffer *out) {
    size_t reasons = 0;
    for (const Count *count = COUNTS; count < COUNTS + COUNT_OF(COUNTS); count++) {
        if (!count->reason || !value_of(report, count))
            continue;
        buffer_printf(out, "%c%s%s %s", reasons ? ';' : separator,
                      reasons ? " " : "Skipped: ", figure_count(value_of(report, count)).text, count->reason);
        reasons++;
    }
    buffer_append_string(out, reasons ? "." : "");
}

void report_describe(const LoadReport *report, int64_t elapsed, char separator, Buffer *out) {
    describe_loaded(report, seconds_of(elapsed), out);
    if (report->inserted_rows || report->updated_rows || report->deleted_rows)
        buffer_printf(out, "%cMerged: %s inserted, %s updated, %s deleted.", separator,
                      figure_count(report->inserted_rows).text, figure_count(report->updated_rows).text,
                      figure_count(report->deleted_rows).text);
    describe_count("Failed", report->failed_tables, "table", separator, out);
    describe_count("Without rows", report->empty_files, "file", separator, out);
    describe_count("Dropped", report->bad_records, "bad record", separator, out);
    describe_count("Deleted", report->deleted_sources, "source file", separator, out);
    describe_count("Removed the rows of", report->removed_files, "deleted file", separator, out);
    describe_count("Replaced the rows of", report->replaced_files, "earlier file", separator, out);
    describe_count("Loaded as a duplicate of another", report->duplicate_files, "file", separator, out);
    describe_left(report, separator, out);
}

void report_describe_dry(const LoadReport *report, uint64_t requests, Buffer *out) {
    buffer_printf(out, "A run would load %s row%s from %s file%s (%s) into ", figure_count(report->rows).text,
                  plural(report->rows), figure_count(report->files).text, plural(report->files),
                  figure_bytes(report->bytes).text);
    describe_table(report, out);
    buffer_printf(out, ", with about %s request%s to S3.", figure_count(requests).text, plural(requests));
    describe_count("It would fail for", report->failed_tables, "table", ' ', out);
    describe_count("It would drop", report->bad_records, "bad record", ' ', out);
    describe_count("It would delete", report->deleted_sources, "source file", ' ', out);
    describe_count("It would remove the rows of", report->removed_files, "deleted file", ' ', out);
    describe_count("It would replace the rows of", report->replaced_files, "earlier file", ' ', out);
    describe_left(report, ' ', out);
}

json_t *progress_to_json(const Progress *progress) {
    static const char *const PHASES[] = {[PHASE_LISTING] = "listing",
                                         [PHASE_PLANNING] = "planning",
                                         [PHASE_LOADING] = "loading",
                                         [PHASE_VALIDATING] = "validating",
                                         [PHASE_FINISHING] = "finishing"};
    return json_pack("{ss sI sI sI sI sI}", "phase", PHASES[atomic_load(&progress->phase)], "listed",
                     (json_int_t)progress->listed, "files", (json_int_t)progress->files, "total_files",
                     (json_int_t)progress->total_files, "bytes", (json_int_t)progress->bytes, "total_bytes",
                     (json_int_t)progress->total_bytes);
}

json_t *reject_to_json(const char *root, const char *key, const Reject *reject) {
    Buffer raw = {0};
    buffer_append_as_utf8(&raw, reject->raw);
    json_t *object = json_pack("{so? sI so* so ss%}", "uri", json_sprintf("%s%s", root, key), "line",
                               (json_int_t)reject->line, "column", tree_string(reject->column), "reason",
                               tree_string(reject->reason), "raw", buffer_string(&raw), raw.size);
    buffer_free(&raw);
    return object;
}

void report_add_resync(LoadReport *report, const LoadReport *resync) {
    report->already_loaded -= MIN(report->already_loaded, resync->files);
    report_add(report, resync);
}
