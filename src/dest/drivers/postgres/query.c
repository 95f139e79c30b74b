/* Runs statements, and streams their results. */
#include "base/memory.h"
#include "dest/drivers/postgres/link.h"
#include "dest/drivers/postgres/text.h"
#include "dest/sql/sql_tokens.h"

#define ROWS_PER_CHUNK 1000

static void send_columns(const PGresult *result, const RowSink *sink) {
    size_t count = (size_t)PQnfields(result);
    ResultColumn *columns = NEW_ARRAY(ResultColumn, count);
    for (int i = 0; i < (int)count; i++)
        columns[i] = (ResultColumn){PQfname(result, i), type_in(pg_type_of(PQftype(result, i)), TYPES_NUMBER)};
    sink->begin(sink->context, columns, count);
    free(columns);
}

static Flow send_rows(const PGresult *result, const RowSink *sink, Error *error) {
    size_t count = (size_t)PQnfields(result);
    Buffer *texts = NEW_ARRAY(Buffer, count);
    Text *values = NEW_ARRAY(Text, count);
    Flow flow = FLOW_CONTINUE;
    for (int row = 0; flow == FLOW_CONTINUE && row < PQntuples(result); row++) {
        for (int i = 0; i < (int)count; i++) {
            buffer_clear(&texts[i]);
            if (!PQgetisnull(result, row, i))
                pg_print(PQftype(result, i), (Text){PQgetvalue(result, row, i), (size_t)PQgetlength(result, row, i)},
                         &texts[i]);
            values[i] = (Text){PQgetisnull(result, row, i) ? NULL : buffer_string(&texts[i]), texts[i].size};
        }
        flow = sink->row(sink->context, values, count, error);
    }
    for (size_t i = 0; i < count; i++)
        buffer_free(&texts[i]);
    free(texts);
    free(values);
    return flow;
}

typedef struct Delivery {
    const RowSink *sink;
    size_t statements_left; /* results stream, so which is the last must be known beforehand */
    bool has_begun;
} Delivery;

static Flow deliver(Delivery *delivery, const PGresult *result, Error *error) {
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
        error_set(error, ERROR_DESTINATION, "dray cannot run a COPY from STDIN or to STDOUT.");
        return FLOW_FAIL;
    }
    const RowSink *sink = delivery->statements_left <= 1 && PQnfields(result) ? delivery->sink : NULL;
    delivery->statements_left -= status != PGRES_TUPLES_CHUNK && delivery->statements_left;
    if (sink && sink->begin && !delivery->has_begun)
        send_columns(result, sink);
    delivery->has_begun |= sink != NULL;
    return sink && sink->row ? send_rows(result, sink, error) : FLOW_CONTINUE;
}

static bool receive_all(PgLink *link, size_t statements, const RowSink *sink, Error *error) {
    PQsetChunkedRowsMode(link->connection, ROWS_PER_CHUNK);
    Delivery delivery = {sink, statements, false};
    for (PGresult *result; pg_receive(link, &result, error);) {
        if (!result)
            return true;
        Flow flow = deliver(&delivery, result, error);
        PQclear(result);
        if (flow != FLOW_CONTINUE) {
            pg_interrupt(link);
            return flow == FLOW_STOP;
        }
    }
    return false;
}

bool pg_query(PgLink *link, const char *sql, const RowSink *sink, Error *error) {
    return pg_send(link, sql, error) && receive_all(link, sql_count_statements(sql), sink, error);
}

bool pg_query_prepared(PgLink *link, const RowSink *sink, Error *error) {
    if (!PQsendQueryPrepared(link->connection, "", 0, NULL, NULL, NULL, 0))
        return FAIL(error, ERROR_NETWORK, "The connection to %s was lost.", link->title);
    return pg_flush(link, error) && receive_all(link, 1, sink, error);
}
