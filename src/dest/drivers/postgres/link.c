#include "dest/drivers/postgres/link.h"

#include <poll.h>

#include "base/memory.h"

#define PATIENCE (9 * MICROS_PER_SECOND) /* just below the limit for connecting */

static Flow note_row(void *is_stuck, const Text *values, size_t count, Error *error) {
    (void)values, (void)count, (void)error;
    *(bool *)is_stuck = true;
    return FLOW_CONTINUE;
}

/* A server that refuses the question, for want of connections or of these columns, is at least alive. A pooler hides
 * the session's id, so that no row is found. */
static bool is_at_work(const PgLink *link) {
    Cancel patience = {.deadline = clock_steady() + PATIENCE};
    PgLink probe = {link->title, link->url, "SELECT 1", .cancel = &patience};
    char *sql = string_printf("SELECT 1 FROM pg_stat_activity WHERE pid = %d"
                              " AND (state LIKE 'idle%%' OR wait_event_type = 'Lock')",
                              PQbackendPID(link->connection));
    bool is_stuck = false;
    Error ignored;
    if (!pg_query(&probe, sql, &(RowSink){.row = note_row, .context = &is_stuck}, &ignored))
        is_stuck = cancel_requested(&patience);
    pg_close(&probe);
    free(sql);
    return !is_stuck;
}

/* Called while the link waits for its server. Now and then it asks, on a second connection, and gives the link's
 * heartbeat a beat unless the session waits for a lock, is idle, or the server does not answer. */
static void pg_probe_liveness(const PgLink *link) {
    Heartbeat *heartbeat = cancel_heartbeat(link->cancel);
    if (heartbeat_wants_probe(heartbeat) && is_at_work(link))
        heartbeat_beat(heartbeat);
}

#define POLL_MILLISECONDS 100

typedef struct Meaning {
    const char *state; /* or its beginning */
    ErrorClass class;
    bool retry;
    const char *remedy;
} Meaning;

static const Meaning MEANINGS[] = {
    {"08", ERROR_NETWORK, true, ""},
    {"57P", ERROR_NETWORK, true, ""},
    {"25006", ERROR_READ_ONLY, false, ""},
    {"40", ERROR_CONFLICT, false, ""},
    {"42501", ERROR_DESTINATION, false,
     "The user needs CREATE on the database, or else on the schemas _dray and the dataset; and must own the tables "
     "that "
     "dray makes. Nothing of this transaction was kept."},
    {"53100", ERROR_DESTINATION, false,
     "Make room on the database's disk, and run again. Nothing of this transaction was kept."},
    {"53", ERROR_BUSY, true, ""},
    {"55P03", ERROR_BUSY, true, "Another session holds a lock on the table."},
    {"2BP01", ERROR_TABLE, false, "Drop what depends on it first. Nothing was changed."},
    {"0A000", ERROR_TABLE, false, ""},
};

static Text first_line(const char *text) {
    return (Text){text, strcspn(text, "\n")};
}

static bool fail_lost(PgLink *link, Error *error) {
    Text cause = first_line(PQerrorMessage(link->connection));
    error_set(error, ERROR_NETWORK, "The connection to %s was lost: %.*s", link->title, (int)cause.size, cause.data);
    error->retry = true;
    pg_close(link);
    return false;
}

static bool fail_as_told(PgLink *link, const PGresult *result, Error *error) {
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE),
               *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    if (!state)
        return fail_lost(link, error);
    snprintf(link->sql_state, sizeof link->sql_state, "%s", state);
    error_set(error, ERROR_DESTINATION, "%s says: %s.%s%s", link->title,
              PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail ? " " : "", detail ? detail : "");
    for (const Meaning *meaning = MEANINGS; meaning < MEANINGS + COUNT_OF(MEANINGS); meaning++) {
        if (text_starts_with(text_of(state), meaning->state)) {
            error->class = meaning->class;
            error->retry = meaning->retry;
            return ADVISE(error, "%s", meaning->remedy);
        }
    }
    return false;
}

/* libpq gives no code for a refused connection. */
static bool fail_to_connect(PgLink *link, Error *error) {
    const char *message = PQerrorMessage(link->connection);
    bool is_refused = PQconnectionNeedsPassword(link->connection) || strstr(message, "authentication") ||
                      strstr(message, "does not exist") || strstr(message, "pg_hba") || strstr(message, "permi") ||
                      strstr(message, "certificate") || strstr(message, "invalid");
    Text cause = first_line(message);
    error_set(error, is_refused ? ERROR_DESTINATION : ERROR_NETWORK, "Cannot connect to %s: %.*s.", link->title,
              (int)cause.size, cause.data);
    error->retry = !is_refused;
    bool is_unknown_method = strstr(message, "authentication method") && strstr(message, "not supported");
    bool is_untrusted = strstr(message, "certificate verify failed") || strstr(message, "does not match host name");
    pg_close(link);
    if (is_untrusted)
        return ADVISE(error, "Use the host name that the server's certificate has, or name its authority in "
                             "sslrootcert. Through a tunnel that you trust, give sslmode=require.");
    if (is_unknown_method)
        return ADVISE(
            error, "dray cannot sign in with a password that was set as sha256. Set it anew, as plain text or as md5.");
    return ADVISE(error, "Check the destination's %s.", is_refused ? "user, password and database" : "host and port");
}

static void ignore_notice(void *context, const char *message) {
    (void)context, (void)message;
}

/* A URL with a password must not also sign in with this machine's certificate or ticket. */
static bool has_password(const char *url) {
    PQconninfoOption *options = PQconninfoParse(url, NULL), *option = options;
    while (option && option->keyword && strcmp(option->keyword, "password") != 0)
        option++;
    bool has = option && option->val && !strstr(url, "sslcert");
    PQconninfoFree(options);
    return has;
}

/* What stands before the URL is a default, and what follows it is not. */
static PGconn *open_connection(const char *url) {
    const char *alone = has_password(url) ? "disable" : NULL;
    const char *const keywords[] = {"connect_timeout",
                                    "keepalives_idle",
                                    "tcp_user_timeout",
                                    "fallback_application_name",
                                    "sslcertmode",
                                    "gssencmode",
                                    "dbname",
                                    "client_encoding",
                                    NULL};
    const char *const values[] = {"10", "30", "120000", "dray", alone, alone, url, "UTF8", NULL};
    return PQconnectdbParams(keywords, values, true);
}

bool pg_connect(PgLink *link, Error *error) {
    if (!pg_is_lost(link))
        return true;
    if (link->is_pinned)
        return fail_lost(link, error);
    int64_t deadline = clock_steady() + link->patience;
    do {
        pg_close(link);
        link->connection = open_connection(link->url);
    } while (pg_is_lost(link) && strstr(PQerrorMessage(link->connection), "timeout expired") &&
             clock_steady() < deadline && !cancel_requested(link->cancel));
    if (pg_is_lost(link) || PQsetnonblocking(link->connection, true) != 0)
        return fail_to_connect(link, error);
    PQsetNoticeProcessor(link->connection, ignore_notice, NULL);
    bool ok = pg_send(link, link->setup, error) && pg_finish(link, error);
    if (!ok)
        pg_close(link);
    return ok;
}

void pg_close(PgLink *link) {
    PQfinish(link->connection);
    link->connection = NULL;
}

static void ask_to_stop(const PgLink *link) {
    PGcancelConn *request = PQcancelCreate(link->connection);
    PQcancelBlocking(request);
    PQcancelFinish(request);
}

/* A server that hangs would never answer, so a cancelled link is closed. */
static bool await(PgLink *link, short events, Error *error) {
    if (!cancel_check(link->cancel, error)) {
        pg_interrupt(link);
        return false;
    }
    poll(&(struct pollfd){PQsocket(link->connection), events, 0}, 1, POLL_MILLISECONDS);
    pg_probe_liveness(link);
    /* What came before the end may say why, so that is left to the reader. */
    PQconsumeInput(link->connection);
    return true;
}

/* A request to stop may arrive late and hit the next statement, so the connection goes too. */
void pg_interrupt(PgLink *link) {
    if (!pg_is_lost(link))
        ask_to_stop(link);
    pg_close(link);
}

bool pg_flush(PgLink *link, Error *error) {
    for (int status; (status = PQflush(link->connection));)
        if (!(status > 0 && !pg_is_lost(link) ? await(link, POLLIN | POLLOUT, error) : fail_lost(link, error)))
            return false;
    return true;
}

bool pg_send(PgLink *link, const char *sql, Error *error) {
    *link->sql_state = '\0';
    return pg_connect(link, error) && (PQsendQuery(link->connection, sql) || fail_lost(link, error)) &&
           pg_flush(link, error);
}

static bool next_result(PgLink *link, PGresult **result, Error *error) {
    while (PQisBusy(link->connection))
        if (!await(link, POLLIN, error))
            return false;
    *result = PQgetResult(link->connection);
    return true;
}

bool pg_receive(PgLink *link, PGresult **result, Error *error) {
    *result = NULL;
    if (!next_result(link, result, error))
        return false;
    if (!*result || PQresultStatus(*result) != PGRES_FATAL_ERROR)
        return true;
    fail_as_told(link, *result, error);
    Error later;
    do
        PQclear(*result), *result = NULL;
    while (!pg_is_lost(link) && next_result(link, result, &later) && *result);
    return false;
}

bool pg_finish(PgLink *link, Error *error) {
    PGresult *result;
    bool ok;
    while ((ok = pg_receive(link, &result, error)) && result)
        PQclear(result);
    return ok;
}

/* A transaction that has failed answers COMMIT without an error, and with the word ROLLBACK. */
CommitOutcome pg_commit(PgLink *link, Error *error) {
    PGresult *result = NULL;
    bool was_lost = pg_is_lost(link);
    bool ok = pg_send(link, "COMMIT", error) && pg_receive(link, &result, error);
    bool is_done = ok && strcmp(PQcmdStatus(result), "COMMIT") == 0;
    PQclear(result);
    link->is_pinned = false;
    Error later;
    if (ok && !pg_finish(link, &later))
        pg_close(link);
    if (ok && !is_done)
        error_set(error, ERROR_DESTINATION, "%s rolled the transaction back.", link->title);
    return is_done                                                  ? COMMIT_DONE
           : ok || was_lost || (!pg_is_lost(link) && !error->retry) ? COMMIT_FAILED
                                                                    : COMMIT_UNKNOWN;
}

void pg_rollback(PgLink *link) {
    Error ignored; /* a connection that is closed has rolled back too */
    if (link->is_pinned && !(pg_send(link, "ROLLBACK", &ignored) && pg_finish(link, &ignored)))
        pg_close(link);
    link->is_pinned = false;
}
