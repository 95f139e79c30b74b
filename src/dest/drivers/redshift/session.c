/* Statements and transactions, and what their failures mean. */
#include "base/memory.h"
#include "dest/drivers/redshift/redshift.h"
#include "dest/sql/sql_tokens.h"

#define MAX_ATTEMPTS 5
#define FIRST_DELAY (100 * MICROS_PER_MILLISECOND)

/* A transaction's snapshot is taken at its first read, so one that locks first sees all that the last holder did. Only
 * loads read this table, so nobody's queries wait. */
#define BEGIN_ALONE "BEGIN; LOCK _dray.file_ids;"

/* Redshift gives most of its own errors the one state XX000, so they are told apart by their words. */
static const struct {
    const char *words;
    ErrorClass class;
    const char *remedy;
} MEANINGS[] = {
    {"serializable isolation violation", ERROR_BUSY, "Another session keeps writing to the same tables."},
    {"conflict with concurrent transaction", ERROR_BUSY, "Another session keeps changing the same tables."},
    {"deadlock detected", ERROR_BUSY, "Another session keeps locking the same tables."},
    {"SlowDown", ERROR_BUSY, "S3 is throttling the staging bucket."},
    {"transaction is read-only", ERROR_READ_ONLY, ""},
    {"disk full", ERROR_DESTINATION, "Make room in the cluster, or resize it, and run again. Nothing was committed."},
    {"disk space quota", ERROR_DESTINATION, "Raise the schema's quota, or make room in it, and run again."},
    {"IAM role", ERROR_DESTINATION, "Associate the role with the cluster or namespace, and give its ARN as iam_role."},
    {"S3ServiceException", ERROR_DESTINATION,
     "COPY's role or keys need s3:GetObject and s3:ListBucket on the staging folder. For a bucket in another region "
     "than the cluster, set staging_region."},
};

/* An error may quote the statement. */
static void mask(const char *secret, char *message) {
    for (char *at = message; secret && (at = strstr(at, secret)); at += strlen(secret))
        memset(at, '*', strlen(secret));
}

static bool explain(Redshift *redshift, Error *error) {
    const StoreOptions *keys = &redshift->address.bucket.options;
    mask(keys->secret_access_key, error->message);
    mask(keys->access_key_id, error->message);
    const char *state = redshift->link.sql_state;
    bool may_quote_sql = text_starts_with(text_of(state), "42") || text_starts_with(text_of(state), "22");
    for (size_t i = 0; *state && !may_quote_sql && i < COUNT_OF(MEANINGS); i++) {
        if (strcasestr(error->message, MEANINGS[i].words)) {
            error->class = MEANINGS[i].class;
            error->retry = error->class == ERROR_BUSY;
            return ADVISE(error, "%s", MEANINGS[i].remedy);
        }
    }
    return false;
}

bool redshift_tries_again(Redshift *redshift, int *attempts, Error *error) {
    int64_t delay = *attempts ? FIRST_DELAY << (2 * (*attempts - 1)) : 0;
    *attempts += 1;
    return error->retry && *attempts < MAX_ATTEMPTS && cancel_sleep(redshift->staged.cancel, delay, error);
}

static const char *append_literal(const char *at, Buffer *out) {
    buffer_append_char(out, *at++);
    for (; *at && *at != '\''; at++) {
        if (*at == '\\' && at[1])
            buffer_append_char(out, (char)(*++at == '\'' ? '\'' : '\\'));
        buffer_append_char(out, *at);
    }
    buffer_append(out, at, *at != '\0');
    return at + (*at != '\0');
}

/* In Redshift \' does not end a literal. Spelled '' it means the same, and the link finds the same statements. */
static char *with_standard_quotes(const char *before, const char *sql) {
    Buffer out = {0};
    buffer_append_string(&out, before);
    for (const char *end; *sql; sql = end) {
        end = *sql == '\'' ? append_literal(sql, &out) : sql_skip_token(sql);
        if (*sql != '\'')
            buffer_append_text(&out, text_between(sql, end));
    }
    return buffer_take(&out);
}

static void roll_back(PgLink *link) {
    link->is_pinned = !pg_is_lost(link) && PQtransactionStatus(link->connection) != PQTRANS_IDLE;
    pg_rollback(link);
}

/* A session cannot be made read-only, so each of its transactions is. What needs to run outside one writes. */
static bool query_reading(Redshift *redshift, const char *sql, const RowSink *sink, Error *error) {
    PgLink *link = redshift_link(redshift);
    bool ok = pg_query(link, sql, sink, error) || explain(redshift, error);
    if (!ok && strcmp(link->sql_state, "25001") == 0)
        error->class = ERROR_READ_ONLY;
    roll_back(link);
    return ok;
}

/* A statement that lost to another session was rolled back, so one that stood alone can run again. */
static bool query_writing(Redshift *redshift, const char *sql, const RowSink *sink, Error *error) {
    PgLink *link = redshift_link(redshift);
    bool stands_alone = !sink && sql_count_statements(sql) == 1 &&
                        (pg_is_lost(link) || PQtransactionStatus(link->connection) == PQTRANS_IDLE);
    int attempts = 0;
    while (!pg_query(link, sql, sink, error)) {
        explain(redshift, error);
        if (!stands_alone || error->class != ERROR_BUSY || !redshift_tries_again(redshift, &attempts, error))
            return false;
    }
    return true;
}

bool redshift_query(Destination *destination, const char *sql, const RowSink *sink, Error *error) {
    Redshift *redshift = (Redshift *)destination;
    char *text = with_standard_quotes(redshift->only_reads ? "BEGIN READ ONLY;" : "", sql);
    bool ok = (redshift->only_reads ? query_reading : query_writing)(redshift, text, sink, error);
    free(text);
    return ok;
}

bool redshift_select(Destination *destination, const UserQuery *query, Schema *columns, const RowSink *sink,
                     Error *error) {
    Redshift *redshift = (Redshift *)destination;
    char *sql = with_standard_quotes("", query->sql);
    UserQuery standard = *query;
    standard.sql = sql;
    bool ok = pg_select(redshift_link(redshift), redshift->address.logins.reader, destination->driver->dialect,
                        &standard, columns, sink, error);
    free(sql);
    return ok;
}

static Flow keep_truth(void *holds, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    *(bool *)holds = values[0].data && values[0].data[0] == '1';
    return FLOW_CONTINUE;
}

static bool begin_guarded(Redshift *redshift, const char *guard, Error *error) {
    char *sql = string_printf(BEGIN_ALONE " SELECT CASE WHEN %s THEN 1 ELSE 0 END", guard);
    bool holds = false;
    bool ok = redshift_query(&redshift->staged.base, sql, &(RowSink){.row = keep_truth, .context = &holds}, error);
    free(sql);
    redshift->link.is_pinned = ok;
    return ok && (holds || FAIL(error, ERROR_CONFLICT, "Another run changed the table meanwhile."));
}

/* A run that announced its change earlier may have made the table or the column after this one read the catalog. */
static bool run_statements(Redshift *redshift, const char *statements, Error *error) {
    const char *state = redshift->link.sql_state;
    if (!*statements || redshift_query(&redshift->staged.base, statements, NULL, error))
        return true;
    if (strcmp(state, "42P07") == 0 || strcmp(state, "42701") == 0)
        error->class = ERROR_CONFLICT;
    return false;
}

static CommitOutcome transact_once(Redshift *redshift, const GuardedScript *script, Error *error) {
    PgLink *link = redshift_link(redshift);
    if (!begin_guarded(redshift, script->guard, error) || !run_statements(redshift, script->statements, error)) {
        roll_back(link);
        return COMMIT_FAILED;
    }
    CommitOutcome outcome = pg_commit(link, error);
    if (outcome != COMMIT_DONE)
        explain(redshift, error);
    return outcome;
}

CommitOutcome redshift_transact(Staged *staged, const GuardedScript *script, Error *error) {
    Redshift *redshift = (Redshift *)staged;
    CommitOutcome outcome;
    int attempts = 0;
    do
        outcome = transact_once(redshift, script, error);
    while (outcome == COMMIT_FAILED && redshift_tries_again(redshift, &attempts, error));
    return outcome;
}
