/* dray load */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/output/console.h"
#include "cli/sharding.h"
#include "cli/subject.h"
#include "load/commands/dry_run.h"
#include "load/commands/resync.h"
#include "load/params/routed_name.h"
#include "load/report/report.h"

static bool read_request(Invocation *invocation, LoadRequest *request, Error *error) {
    Params *params = &invocation->params;
    if (invocation->word_count == 3 && (!strchr(invocation->words[2], ':') && !strchr(invocation->words[2], ',') &&
                                        !text_ends_with(text_of(invocation->words[2]), ".json"))) {
        error_set(error, ERROR_USAGE, "The third argument is a schema, and \"%s\" is not one.", invocation->words[2]);
        return ADVISE(error, "If the shell has expanded a *, put that argument in quotes.");
    }
    if (params->values[PARAM_SQS_QUEUE_URL]) {
        error_set(error, ERROR_USAGE, "sqs_queue_url is for a transfer, whose service listens to the queue.");
        return ADVISE(error, "Make one with dray mk --transfer_config, or leave it out to load by listing.");
    }
    if (invocation_switch(invocation, FLAG_RESYNC) &&
        (invocation_switch(invocation, FLAG_DRY_RUN) || invocation->flags[FLAG_SHARD]))
        return invocation_misused(invocation, error, "--resync goes with neither --dry_run nor --shard.");
    int64_t group_bytes = (int64_t)DEFAULT_LIMITS.group_bytes;
    bool ok = (invocation->word_count < 3 || params_set(params, PARAM_SCHEMA, invocation->words[2], error)) &&
              (invocation->flags[FLAG_TASK] ? request_from_task : request_from_words)(invocation, request, error) &&
              request_add_shard(invocation, request, error) &&
              (!invocation_switch(invocation, FLAG_REPLACE) ||
               params_set(params, PARAM_WRITE_DISPOSITION, "WRITE_TRUNCATE", error)) &&
              invocation_count(invocation, FLAG_GROUP_BYTES, &group_bytes, error);
    request->limits.group_bytes = (uint64_t)group_bytes;
    request->is_typed_anew = !invocation->flags[FLAG_TASK];
    return ok;
}

static void print_csv(json_t *counts) {
    json_object_del(counts, "table");
    json_object_del(counts, "run_id");
    json_object_del(counts, "tables");
    FOR_EACH_MEMBER(member, counts)
        printf("%s%c", json_object_iter_key(member), json_object_iter_next(counts, member) ? ',' : '\n');
    FOR_EACH_MEMBER(member, counts) {
        const json_t *value = json_object_iter_value(member);
        if (json_is_real(value))
            printf("%.3f\n", json_real_value(value));
        else
            printf("%lld,", json_integer_value(value));
    }
    json_decref(counts);
}

static void print_summary(const LoadReport *report, json_t *tables, int64_t elapsed, OutputFormat format) {
    if (format != OUTPUT_PRETTY) {
        json_t *summary = report_to_json(report, elapsed);
        tree_set(summary, "tables", json_incref(tables));
        (format == OUTPUT_JSON ? output_json : print_csv)(summary);
        return;
    }
    Buffer words = {0};
    report_describe(report, elapsed, '\n', &words);
    puts(buffer_string(&words));
    buffer_free(&words);
}

static bool dry_run_period(Invocation *invocation, const LoadRequest *request, Error *error) {
    int64_t most_rejects = DEFAULT_LISTED;
    json_t *report = NULL;
    console_show_progress(request->progress);
    bool ok = invocation_count(invocation, FLAG_MAX_ROWS, &most_rejects, error) &&
              dry_run_load(request, (size_t)most_rejects, &report, error);
    console_hide_progress();
    ok = ok && print_dry_run(invocation, report, error);
    json_decref(report);
    return ok;
}

static bool resync_and_load(Invocation *invocation, const LoadRequest *request, LoadReport *report, Error *error) {
    LoadReport later;
    *report = (LoadReport){0};
    if (!resync_run(request, invocation_switch(invocation, FLAG_FORCE_RESYNC), report, error))
        return false;
    LoadRequest rest = *request;
    rest.follows_resync = true;
    bool ok = load_run(&rest, &later, error);
    report_add_resync(&later, report);
    *report = later;
    return ok;
}

static bool load(Invocation *invocation, const LoadRequest *given, Error *error) {
    LoadRequest request = *given;
    request.table_reports = params_have_routing(request.params) ? json_array() : NULL;
    LoadReport report;
    int64_t started = clock_steady();
    console_show_progress(request.progress);
    bool resyncs = invocation_switch(invocation, FLAG_RESYNC);
    bool ok = resyncs ? resync_and_load(invocation, &request, &report, error) : load_run(&request, &report, error);
    console_hide_progress();
    if (report.set_aside && (ok || !resyncs))
        log_printf(&CONSOLE_LOG, LOG_INFO,
                   "An object that is set aside is read again when it, the settings or the table "
                   "change. To go on without it: dray skip URI %s",
                   report.table);
    if (ok || report.files || report.failed_tables)
        print_summary(&report, request.table_reports, clock_steady() - started, invocation->format);
    json_decref(request.table_reports);
    fflush(stdout);
    if (!ok && error->class == ERROR_CANCELLED)
        return ADVISE(error, "What was committed stays. Run the same command to load the rest.");
    /* A Job would try the shard again in vain. The service finds such failures in its own pass. */
    bool is_for_job = invocation->flags[FLAG_TASK];
    if (report.failed_tables)
        return (is_for_job && !error->retry) || FAIL(error, ERROR_REPORTED, "Some tables failed.");
    return ok && (!load_report_failures(&report) || is_for_job || FAIL(error, ERROR_REPORTED, "Some objects failed."));
}

static bool run_load(Invocation *invocation, Error *error) {
    LoadRequest request;
    WarningsFile warnings = {0};
    if (!read_request(invocation, &request, error) || !warnings_file_open(invocation, &warnings, &request, error))
        return false;
    request.cancel = console_catch_interrupts();
    bool ok = (invocation_switch(invocation, FLAG_DRY_RUN) ? dry_run_period : load)(invocation, &request, error);
    warnings_file_close(&warnings, ok ? NULL : error);
    return ok;
}

const Command LOAD_COMMAND = {
    .name = "load",
    .summary = "Load the files that are new into a table",
    .usage = "SOURCE DATASET.TABLE [SCHEMA] [flags]",
    .details = "SOURCE is s3://bucket/key or a local path. One * stands for any text; of two or more, each stays\n"
               "within a folder. Quote it, so that the shell leaves it alone. The dataset and the table are created\n"
               "if need be. Each version of each object loads once, however often the command runs.\n"
               "\n"
               "Examples:\n"
               "  dray load 's3://acme/orders/*.csv.gz' sales.orders\n"
               "  dray load 's3://acme/logs/{run_time-24h|\"%Y/%m/%d\"}/*' 'web.hits${run_date}' --replace\n"
               "  dray load sales.orders --bucket=acme --file_prefix=orders/ --file_regex='\\.csv$'\n"
               "  dray load 's3://acme/db/*' 'raw.{table}' --path_pattern='^db/(?<table>[^/]+)/'\n"
               "  dray load prices.txt shop.prices --schema=sku:STRING,price:NUMERIC --max_bad_records=10\n"
               "\n"
               "Exit status: 0 when all that matched is loaded, 1 when something failed, 2 for wrong usage.\n",
    .flags = FLAG_LIST(FLAG_PARAMS, FLAG_RUN_TIME, FLAG_REPLACE, FLAG_RESYNC, FLAG_FORCE_RESYNC, FLAG_DRY_RUN,
                       FLAG_MAX_ROWS, FLAG_AUTODETECT, FLAG_GROUP_BYTES, FLAG_THREADS, FLAG_MEMORY_LIMIT, FLAG_SHARD,
                       FLAG_RUN_ID, FLAG_TASK, FLAG_WARNINGS_FILE),
    .groups = ALL_GROUPS,
    .most_words = 3,
    .is_local = true,
    .run = run_load,
};
