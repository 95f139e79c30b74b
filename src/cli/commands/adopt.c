/* dray adopt */
#include "load/commands/adopt.h"

#include <stdio.h>

#include "cli/subject.h"

static const ObjectColumn COLUMNS[] = {{"uri", "uri"}, {"modified", "modified"}, {"is_adopted", "is_adopted"}, {0}};

static void print_adopted(const json_t *report) {
    uint64_t adopted = report_count(report, "adopted"), rows = report_count(report, "rows");
    uint64_t doubtful = report_count(report, "doubtful_count");
    if (doubtful)
        printf("%s object%s modified so near that time that only the table can tell. Mark one that is in it with "
               "--objects, and unmark one that is not with dray undo --force.\n",
               figure_count(doubtful).text, doubtful == 1 ? " was" : "s were");
    printf("%s %s object%s as loaded into a table of %s row%s. Left to load: %s.\n",
           tree_is_true(report, "dry_run") ? "This would mark" : "Marked", figure_count(adopted).text, plural(adopted),
           figure_count(rows).text, plural(rows), figure_count(report_count(report, "left_to_load")).text);
    if (rows && !adopted && !report_count(report, "already_loaded") && report_count(report, "left_to_load"))
        puts("No object accounts for those rows, so the next run loads them all. If some are in the table, adopt again "
             "with a later --before.");
}

/* A new array of the file's lines. */
static bool read_list(const char *path, json_t **objects, Error *error) {
    Buffer text = {0};
    bool ok = buffer_append_path(&text, strcmp(path, "-") == 0 ? "/dev/stdin" : path);
    if (!ok) {
        error_set_errno(error, "Cannot read the objects in %s", path);
        error->class = ERROR_USAGE;
    }
    *objects = json_array();
    char *rest = (char *)buffer_string(&text);
    rest += text_starts_with(text_of(rest), "\xEF\xBB\xBF") ? 3 : 0;
    for (const char *line; ok && text.size && (line = strsep(&rest, "\r\n"));)
        if (*line)
            json_array_append_new(*objects, tree_string(line));
    buffer_free(&text);
    return ok;
}

static bool run_adopt(Invocation *invocation, Error *error) {
    const char *const *flags = invocation->flags;
    json_t *objects = NULL, *report = NULL;
    bool ok = !flags[FLAG_OBJECTS] || read_list(flags[FLAG_OBJECTS], &objects, error);
    AdoptOptions options = {.objects = objects, .is_dry = invocation_switch(invocation, FLAG_DRY_RUN)};
    LoadRequest request;
    ok = ok && adopt_read_options(flags[FLAG_BEFORE], flags[FLAG_MARGIN], &options, error) &&
         (subject_is_transfer(invocation)
              ? subject_call(invocation, "adopt",
                             json_pack("{sO* ss* ss* sb}", "objects", objects, "before", flags[FLAG_BEFORE], "margin",
                                       flags[FLAG_MARGIN], "dryRun", options.is_dry),
                             &report, error)
              : subject_request(invocation, &request, &options.most_listed, error) &&
                    adopt_run(&request, &options, &report, error)) &&
         report_print(invocation, report, "doubtful", COLUMNS, print_adopted, error);
    json_decref(objects);
    json_decref(report);
    return ok;
}

const Command ADOPT_COMMAND = {
    .name = "adopt",
    .summary = "Take over a table that already holds rows",
    .usage = "SOURCE DATASET.TABLE --before=TIME|--objects=FILE [flags]\nTRANSFER --before=TIME|--objects=FILE [flags]",
    .details =
        "Marks the objects that are in the table as loaded, so that runs add only the others. Stop the old loader\n"
        "first, and give the time at which its last run began. A dated path stands for all of its days.\n"
        "\n"
        "Examples:\n"
        "  dray adopt 's3://acme/orders/*' sales.orders --before=2024-06-01T03:00:00Z --dry_run\n"
        "  dray adopt TRANSFER --objects=loaded.txt\n",
    .flags = FLAG_LIST(FLAG_BEFORE, FLAG_OBJECTS, FLAG_MARGIN, FLAG_DRY_RUN, FLAG_MAX_ROWS, FLAG_RUN_TIME, FLAG_THREADS,
                       FLAG_MEMORY_LIMIT, FLAG_PARAMS, FLAG_TRANSFER_CONFIG),
    .groups = GROUP_BIT(GROUP_SOURCE) | GROUP_BIT(GROUP_ACCESS) | GROUP_BIT(GROUP_TABLE),
    .most_words = 2,
    .run = run_adopt,
};
