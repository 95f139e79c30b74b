#include "dest/drivers/postgres/liveness.h"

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

void pg_probe_liveness(const PgLink *link) {
    Heartbeat *heartbeat = cancel_heartbeat(link->cancel);
    if (heartbeat_wants_probe(heartbeat) && is_at_work(link))
        heartbeat_beat(heartbeat);
}
