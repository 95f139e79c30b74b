#include "dest/ledger_format.h"

#include <strings.h>

#include "dest/sql.h"

const char *const FILE_STATE_NAMES[] = {
    [FILE_LOADED] = "loaded",     [FILE_DROPPED] = "dropped",       [FILE_SET_ASIDE] = "set_aside",
    [FILE_ARCHIVED] = "archived", [FILE_UNREADABLE] = "unreadable", [FILE_SKIPPED] = "skipped",
    [FILE_REPLACED] = "replaced", [FILE_RETIRED] = "retired",       [FILE_GONE] = "gone",
    [FILE_REMOVED] = "removed",   [FILE_UNDONE] = "undone",
};

/* No keys or indexes: in DuckDB they triple the time of a load. */
static const char CREATE_LEDGER[] =
    "CREATE SCHEMA IF NOT EXISTS _dray;"
    "CREATE TABLE IF NOT EXISTS _dray.tables (table_id TEXT NOT NULL, sequence BIGINT NOT NULL, columns TEXT,"
    "  has_lineage BOOLEAN, is_declared BOOLEAN, is_settled BOOLEAN, partitioning TEXT, bad_records BIGINT,"
    "  adopted_rows BIGINT);"
    "CREATE TABLE IF NOT EXISTS _dray.commits (load_id TEXT NOT NULL, table_id TEXT NOT NULL, sequence BIGINT NOT NULL,"
    "  run_id TEXT NOT NULL, run_time TIMESTAMPTZ NOT NULL, committed_at TIMESTAMPTZ NOT NULL, settings TEXT,"
    "  shard_index BIGINT NOT NULL, shard_count BIGINT NOT NULL, only_adds BOOLEAN NOT NULL);"
    "CREATE TABLE IF NOT EXISTS _dray.files (file_id BIGINT NOT NULL, table_id TEXT NOT NULL, name_template TEXT,"
    "  partition_time TIMESTAMPTZ NOT NULL, run_id TEXT NOT NULL, load_id TEXT NOT NULL, bucket TEXT NOT NULL,"
    "  key TEXT NOT NULL, etag TEXT NOT NULL, size BIGINT NOT NULL, modified TIMESTAMPTZ NOT NULL, state TEXT NOT NULL,"
    "  row_count BIGINT NOT NULL, bad_records BIGINT NOT NULL, reason TEXT, remedy TEXT, fingerprint TEXT,"
    "  source_state TEXT, read_as TEXT, merged_rows BIGINT NOT NULL, overrides_rows BOOLEAN NOT NULL,"
    "  is_adopted BOOLEAN NOT NULL, ended_by TEXT, merge_state TEXT, digest TEXT, store TEXT,"
    "  merge_time TIMESTAMPTZ, reload_state TEXT);"
    "CREATE TABLE IF NOT EXISTS _dray.rejects (file_id BIGINT NOT NULL, table_id TEXT NOT NULL, run_id TEXT NOT NULL,"
    "  key TEXT NOT NULL, line BIGINT NOT NULL, src_row BIGINT NOT NULL, column_name TEXT, reason TEXT NOT NULL,"
    "  \"raw\" BYTEA NOT NULL, layout BYTEA NOT NULL);"
    "CREATE TABLE IF NOT EXISTS _dray.format (version BIGINT NOT NULL);";

bool ledger_check_dataset(const char *dataset, Error *error) {
    return strncasecmp(dataset, LEDGER_DATASET, strlen(LEDGER_DATASET)) != 0 ||
           FAIL(error, ERROR_USAGE, "dray keeps datasets that begin with " LEDGER_DATASET " for itself.");
}

/* 0 without a ledger. Where tables cannot be made in one transaction, a ledger is whole once it has its version. */
static bool read_version(Destination *destination, int64_t *version, Error *error) {
    *version = destination->has_ledger ? LEDGER_VERSION : 0;
    if (*version)
        return true;
    CatalogEntry format = {0};
    bool ok =
        destination->driver->describe(destination, (TableName){LEDGER_DATASET, "format"}, &format, error) &&
        (!format.exists || sql_read_integers(destination, version, 1, error, "SELECT max(version) FROM _dray.format"));
    schema_free(&format.columns);
    if (!ok)
        return false;
    destination->has_ledger = *version == LEDGER_VERSION;
    if (*version <= LEDGER_VERSION)
        return true;
    error_set(error, ERROR_DESTINATION, "The ledger has format %jd, and this dray knows formats up to %d.",
              (intmax_t)*version, LEDGER_VERSION);
    return ADVISE(error, "Use the later dray that wrote it.");
}

bool ledger_exists(Destination *destination, bool *exists, Error *error) {
    int64_t version;
    bool ok = read_version(destination, &version, error);
    *exists = ok && version > 0;
    return ok;
}

/* The columns are named, since a migration that was cut off may have added some of the later ones. */
static const char FILES_OF_FORMAT_1[] =
    "(SELECT file_id, table_id, name_template, partition_time, run_id, load_id, bucket, key, etag, size, modified,"
    " state, row_count, bad_records, reason, remedy, fingerprint, source_state, read_as, merged_rows, overrides_rows,"
    " is_adopted, ended_by, merge_state, CAST(NULL AS TEXT) AS digest, CAST(NULL AS TEXT) AS store,"
    " CAST(NULL AS TIMESTAMPTZ) AS merge_time, CAST(NULL AS TEXT) AS reload_state FROM _dray.files)";

bool ledger_files_source(Destination *destination, const char **files, Error *error) {
    int64_t version;
    bool ok = read_version(destination, &version, error);
    *files = !ok || !version ? NULL : version == 1 ? FILES_OF_FORMAT_1 : "_dray.files";
    return ok;
}

static bool has_column(Destination *destination, const char *name, bool *found, Error *error) {
    CatalogEntry files = {0};
    bool ok = destination->driver->describe(destination, LEDGER_FILES, &files, error);
    *found = ok && schema_find(&files.columns, name) != NOT_FOUND;
    schema_free(&files.columns);
    return ok;
}

static bool alter_files(Destination *destination, const char *name, const char *type, Error *error) {
    Buffer sql = {0};
    sql_append(&sql, "ALTER TABLE _dray.files ADD COLUMN %S %S", name, type);
    bool ok = destination->driver->alter_alone
                  ? destination->driver->alter_alone(destination, LEDGER_FILES, buffer_string(&sql), error)
                  : sql_run(destination, error, "%S", buffer_string(&sql));
    buffer_free(&sql);
    return ok;
}

/* Not every warehouse has IF NOT EXISTS for a column, and another run may add it meanwhile. */
static bool add_column(Destination *destination, const char *name, const char *type, Error *error) {
    bool found;
    if (!has_column(destination, name, &found, error))
        return false;
    if (found || alter_files(destination, name, type, error))
        return true;
    Error ignored; /* the first error is the one that tells the cause */
    return has_column(destination, name, &found, &ignored) && found;
}

/* Format 2 only adds columns that may be null, so the ledger is a sound one of format 1 until the last statement. */
bool ledger_migrate(Destination *destination, Error *error) {
    static const struct {
        const char *name, *type;
    } ADDED[] = {{"digest", "TEXT"}, {"store", "TEXT"}, {"merge_time", "TIMESTAMPTZ"}, {"reload_state", "TEXT"}};
    int64_t version;
    if (!read_version(destination, &version, error))
        return false;
    if (version != 1)
        return true;
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(ADDED); i++)
        ok = add_column(destination, ADDED[i].name, ADDED[i].type, error);
    return (ok && sql_run(destination, error, "UPDATE _dray.format SET version = 2 WHERE version = 1")) ||
           LOCATE(error, "Cannot bring the ledger from format 1 to format 2. ");
}

bool ledger_create(Destination *destination, const char *more_sql, Error *error) {
    return sql_run(destination, error,
                   "%S %S INSERT INTO _dray.format (version) SELECT %I FROM (SELECT count(*) AS found FROM "
                   "_dray.format) AS versions"
                   " WHERE found = 0",
                   CREATE_LEDGER, more_sql, (int64_t)LEDGER_VERSION);
}

TableName stage_target(const Commit *commit, StageKind kind) {
    return kind == STAGE_ROWS    ? commit->before->name
           : kind == STAGE_FILES ? LEDGER_FILES
                                 : (TableName){LEDGER_DATASET, "rejects"};
}

typedef struct LedgerColumn {
    const char *name;
    Type type;
} LedgerColumn;

static void add_columns(Schema *schema, const LedgerColumn *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        schema_add(schema, &(Field){.name = columns[i].name, .type = columns[i].type});
}

static void put_integer(Column **column, int64_t value) {
    COLUMN_APPEND(*column, int64_t, value);
    ++*column;
}

static void put_bool(Column **column, bool value) {
    column_append_bool(*column, value);
    ++*column;
}

static void put_text(Column **column, Text value) {
    if (value.data)
        column_append_text(*column, value);
    else
        column_append_null(*column);
    ++*column;
}

static void put_string(Column **column, const char *value) {
    put_text(column, value ? text_of(value) : (Text){0});
}

/* A message may quote bytes that are not text. */
static void put_message(Column **column, const char *message) {
    Buffer text = {0};
    buffer_append_as_utf8(&text, text_of(message ? message : ""));
    put_string(column, message ? buffer_string(&text) : NULL);
    buffer_free(&text);
}

void ledger_files_schema(Schema *schema) {
    static const LedgerColumn COLUMNS[] = {
        {"file_id", TYPE_INT64},        {"table_id", TYPE_STRING},
        {"name_template", TYPE_STRING}, {"partition_time", TYPE_TIMESTAMP},
        {"run_id", TYPE_STRING},        {"load_id", TYPE_STRING},
        {"bucket", TYPE_STRING},        {"key", TYPE_STRING},
        {"etag", TYPE_STRING},          {"size", TYPE_INT64},
        {"modified", TYPE_TIMESTAMP},   {"state", TYPE_STRING},
        {"row_count", TYPE_INT64},      {"bad_records", TYPE_INT64},
        {"reason", TYPE_STRING},        {"remedy", TYPE_STRING},
        {"fingerprint", TYPE_STRING},   {"source_state", TYPE_STRING},
        {"read_as", TYPE_STRING},       {"merged_rows", TYPE_INT64},
        {"overrides_rows", TYPE_BOOL},  {"is_adopted", TYPE_BOOL},
        {"ended_by", TYPE_STRING},      {"merge_state", TYPE_STRING},
        {"digest", TYPE_STRING},        {"store", TYPE_STRING},
        {"merge_time", TYPE_TIMESTAMP}, {"reload_state", TYPE_STRING},
    };
    add_columns(schema, COLUMNS, COUNT_OF(COLUMNS));
}

void ledger_append_file(Batch *batch, const Commit *commit, const FileEntry *entry) {
    Column *column = batch->columns;
    put_integer(&column, entry->id);
    put_string(&column, entry->table_id ? entry->table_id : commit->before->id);
    put_string(&column, commit->name_template);
    put_integer(&column, entry->is_adopted ? 0 : commit->partition_time); /* no partition's erasure concerns it */
    put_string(&column, commit->run_id);
    put_string(&column, commit->load_id);
    put_string(&column, entry->bucket);
    put_string(&column, entry->key);
    put_string(&column, entry->etag);
    put_integer(&column, (int64_t)entry->size);
    put_integer(&column, entry->modified);
    put_string(&column, FILE_STATE_NAMES[entry->state]);
    put_integer(&column, (int64_t)entry->rows);
    put_integer(&column, (int64_t)entry->bad_records);
    put_message(&column, entry->reason);
    put_message(&column, entry->remedy);
    put_string(&column, entry->fingerprint);
    put_string(&column, entry->source_state);
    put_message(&column, entry->read_as);
    put_integer(&column, (int64_t)entry->merged_rows);
    put_bool(&column, entry->overrides_rows);
    put_bool(&column, entry->is_adopted);
    put_string(&column, NULL);
    put_string(&column, NULL);
    put_string(&column, entry->digest);
    put_string(&column, entry->store);
    if (entry->merge_time)
        put_integer(&column, entry->merge_time);
    else
        column_append_null(column++);
    put_string(&column, NULL);
    batch->rows++;
}

void ledger_rejects_schema(Schema *schema) {
    static const LedgerColumn COLUMNS[] = {
        {"file_id", TYPE_INT64}, {"table_id", TYPE_STRING}, {"run_id", TYPE_STRING},      {"key", TYPE_STRING},
        {"line", TYPE_INT64},    {"src_row", TYPE_INT64},   {"column_name", TYPE_STRING}, {"reason", TYPE_STRING},
        {"raw", TYPE_BYTES},     {"layout", TYPE_BYTES},
    };
    add_columns(schema, COLUMNS, COUNT_OF(COLUMNS));
}

void ledger_append_reject(Batch *batch, const Commit *commit, const RejectEntry *entry) {
    Column *column = batch->columns;
    put_integer(&column, entry->file_id);
    put_string(&column, commit->before->id);
    put_string(&column, commit->run_id);
    put_string(&column, entry->key);
    put_integer(&column, (int64_t)entry->line);
    put_integer(&column, entry->row);
    put_string(&column, entry->column);
    put_message(&column, entry->reason);
    put_text(&column, entry->raw);
    put_text(&column, entry->layout);
    batch->rows++;
}
