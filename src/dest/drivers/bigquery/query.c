/* Statements and their results. */
#include "base/memory.h"
#include "base/uuid.h"
#include "data/column_text.h"
#include "dest/drivers/bigquery/bigquery.h"
#include "dest/drivers/bigquery/jobs.h"
#include "dest/sql/sql_tokens.h"

typedef struct Result {
    const RowSink *sink;
    Schema schema;
    Batch batch;
    Buffer *texts;
    Text *values;
} Result;

static void begin_result(Result *result, const json_t *page) {
    bq_read_fields(tree_get(page, "schema.fields"), &result->schema);
    size_t count = result->schema.count;
    batch_init(&result->batch, &result->schema);
    result->texts = NEW_ARRAY(Buffer, count);
    result->values = NEW_ARRAY(Text, count);
    ResultColumn *columns = NEW_ARRAY(ResultColumn, count);
    for (size_t i = 0; i < count; i++)
        columns[i] =
            (ResultColumn){result->schema.fields[i].name, type_in(result->schema.fields[i].type, TYPES_NUMBER)};
    if (result->sink->begin)
        result->sink->begin(result->sink->context, columns, count);
    free(columns);
}

static void free_result(Result *result) {
    for (size_t i = 0; i < result->schema.count; i++)
        buffer_free(&result->texts[i]);
    free(result->texts);
    free(result->values);
    batch_free(&result->batch);
    schema_free(&result->schema);
}

static Flow pass_row(Result *result, const json_t *cells, Error *error) {
    batch_clear(&result->batch);
    for (size_t i = 0; i < result->schema.count; i++) {
        Column *column = &result->batch.columns[i];
        Buffer *text = &result->texts[i];
        if (!bq_read_cell(json_array_get(cells, i), column)) {
            error_set(error, ERROR_DESTINATION, "BigQuery gave a value of %s that is not of its type.",
                      column->field->name);
            return FLOW_FAIL;
        }
        buffer_clear(text);
        bool has_value = bit_is_set(column->validity, 0);
        if (has_value)
            column_print(column, 0, text);
        result->values[i] = (Text){has_value ? buffer_string(text) : NULL, text->size};
    }
    const RowSink *sink = result->sink;
    return sink->row ? sink->row(sink->context, result->values, result->schema.count, error) : FLOW_CONTINUE;
}

static bool turn_page(BigQuery *bq, Job *job, const char *path, Error *error) {
    json_decref(job->page);
    job->page = NULL;
    return !path || bq_call(bq, &(Request){"GET", .path = path}, &job->page, error);
}

/* A statement that changes a table has that table's schema, and no count of rows. */
static bool pass_result(BigQuery *bq, Job *job, const RowSink *sink, Error *error) {
    const char *path = job_results_path(bq, job);
    if (!job->page && !turn_page(bq, job, path, error))
        return false;
    if (!json_array_size(tree_get(job->page, "schema.fields")) || tree_get(job->page, "numDmlAffectedRows") ||
        !tree_get(job->page, "totalRows"))
        return true;
    Result result = {.sink = sink};
    begin_result(&result, job->page);
    Flow flow = FLOW_CONTINUE;
    while (flow == FLOW_CONTINUE && job->page) {
        const json_t *rows = tree_get(job->page, "rows");
        for (size_t i = 0; flow == FLOW_CONTINUE && i < json_array_size(rows); i++)
            flow = pass_row(&result, tree_get(json_array_get(rows, i), "f"), error);
        if (flow == FLOW_CONTINUE)
            flow =
                flow_if(turn_page(bq, job, bq_next_page(path, tree_text(job->page, "pageToken"), &job->arena), error));
    }
    free_result(&result);
    return flow != FLOW_FAIL;
}

static bool is_of_type(const json_t *job, const char *wanted) {
    const char *type = tree_text(job, "statistics.query.statementType");
    return type && strcmp(type, wanted) == 0;
}

/* A script may have run in part, and a change that broke down within BigQuery may have happened. */
static bool may_repeat(const Job *job, const Error *error) {
    return job->has_failed && error->retry &&
           (error->class == ERROR_BUSY ? !is_of_type(job->resource, "SCRIPT") : is_of_type(job->resource, "SELECT"));
}

static bool run(BigQuery *bq, json_t *configuration, const RowSink *sink, Error *error) {
    Uuid stem = uuid_new();
    Job job = {0};
    bool ok;
    int tries = 0;
    do {
        job_prepare(bq, &job, stem.text, tries++, configuration);
        ok = job_run(bq, &job, error);
    } while (!ok && may_repeat(&job, error) && tries < MAX_TRIES && bq_back_off(bq, tries, error));
    ok = ok && (!sink || pass_result(bq, &job, sink, error));
    job_free(&job);
    return ok;
}

/* BigQuery says what the SQL would do, and does none of it. */
static bool dry_run_period(BigQuery *bq, json_t *configuration, Job *job, Error *error) {
    tree_set(configuration, "dryRun", json_true());
    job_prepare(bq, job, uuid_new().text, 0, configuration);
    bool ok = bq_call(bq, &(Request){"POST", "jobs", .json = job->request}, &job->resource, error);
    tree_set(configuration, "dryRun", NULL);
    return ok;
}

bool bq_query(Destination *destination, const char *sql, const RowSink *sink, Error *error) {
    BigQuery *bq = (BigQuery *)destination;
    json_t *configuration = job_query_configuration(sql);
    Job trial = {0};
    bool plainly_reads = text_starts_with(text_of(sql), "SELECT ") && !strchr(sql, ';');
    bool ok = (!bq->only_reads || plainly_reads ||
               (dry_run_period(bq, configuration, &trial, error) &&
                (is_of_type(trial.resource, "SELECT") ||
                 FAIL(error, ERROR_READ_ONLY, "The destination was opened only for reading.")))) &&
              run(bq, configuration, sink, error);
    job_free(&trial);
    json_decref(configuration);
    return ok;
}

/* What follows a string, a quoted name, a comment or else one character. */
static const char *skip_token(const char *at) {
    if (*at == '#' || strncmp(at, "--", 2) == 0)
        return strchrnul(at, '\n');
    if (strncmp(at, "/*", 2) == 0)
        return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : strchr(at, '\0');
    if (!strchr("'\"`", *at))
        return at + 1;
    size_t quotes = *at != '`' && at[1] == *at && at[2] == *at ? 3 : 1;
    const char *end = at + quotes;
    while (*end && strncmp(end, at, quotes) != 0)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end ? end + quotes : end;
}

static size_t count_dots_of_name(const char *at) {
    size_t dots = 0;
    for (bool is_quoted = false; *at && (is_quoted || *at == '`' || *at == '.' || sql_is_word_character(*at)); at++) {
        is_quoted ^= *at == '`';
        dots += *at == '.';
    }
    return dots;
}

/* The user knows dray's name for the project, which need not be Google's. */
static void rename_project(const char *sql, const char *from, const char *to, Buffer *out) {
    for (const char *end; *sql; sql = end) {
        end = skip_token(sql);
        if (*sql == '`' && from && strncmp(sql + 1, from, strlen(from)) == 0 && strspn(sql + 1 + strlen(from), ".`") &&
            sql + 1 + strlen(from) < end && count_dots_of_name(sql) >= 2) {
            buffer_printf(out, "`%s", to);
            sql += 1 + strlen(from);
        }
        buffer_append_text(out, text_between(sql, end));
    }
}

static bool check_dry_run(const BigQuery *bq, const json_t *job, Error *error) {
    if (!is_of_type(job, "SELECT"))
        return FAIL(error, ERROR_USAGE, "Only one statement that reads tables can be run here.");
    const json_t *tables = tree_get(job, "statistics.query.referencedTables");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const char *project = tree_text(json_array_get(tables, i), "projectId");
        if (!project || strcmp(project, bq->address.project) != 0)
            return FAIL(error, ERROR_USAGE, "Only tables of the destination's own project can be read here.");
    }
    return true;
}

/* BigQuery's list of the tables that a query reads may be incomplete, so the caller must be let read them all. */
bool bq_select(Destination *destination, const UserQuery *query, Schema *columns, const RowSink *sink, Error *error) {
    BigQuery *bq = (BigQuery *)destination;
    if (!query->may_read(query->context, NULL, error))
        return false;
    Buffer sql = {0};
    rename_project(query->sql, query->project, bq->address.project, &sql);
    json_t *configuration = job_query_configuration(buffer_string(&sql));
    if (query->default_dataset)
        tree_set(
            configuration, "query.defaultDataset",
            json_pack("{ss so}", "projectId", bq->address.project, "datasetId", tree_string(query->default_dataset)));
    Job trial = {0};
    bool ok = dry_run_period(bq, configuration, &trial, error);
    if (!ok && error->class == ERROR_DESTINATION && (bq->call.status == 400 || bq->call.status == 404))
        error->class = ERROR_USAGE;
    if ((ok = ok && check_dry_run(bq, trial.resource, error)))
        bq_read_fields(tree_get(trial.resource, "statistics.query.schema.fields"), columns);
    ok = ok && (!sink || run(bq, configuration, sink, error));
    job_free(&trial);
    json_decref(configuration);
    buffer_free(&sql);
    return ok;
}
