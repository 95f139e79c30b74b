#include "dest/ledger_identity.h"

#include "dest/sql.h"

#define MAX_ETAGS_SIZE (32 * KIB)

static bool flush_etags(EtagUpdate *update, Error *error) {
    bool ok = !update->ids.size ||
              sql_run(update->destination, error,
                      "UPDATE _dray.files SET etag = CASE file_id%S END, digest = CASE file_id%S END"
                      " WHERE file_id IN (%S)",
                      buffer_string(&update->etags), buffer_string(&update->digests), buffer_string(&update->ids));
    buffer_clear(&update->ids);
    buffer_clear(&update->etags);
    buffer_clear(&update->digests);
    return ok;
}

bool ledger_update_etag(EtagUpdate *update, int64_t file_id, const char *etag, const char *digest, Error *error) {
    sql_append(&update->ids, update->ids.size ? ",%I" : "%I", file_id);
    sql_append(&update->etags, " WHEN %I THEN %L", file_id, etag);
    sql_append(&update->digests, " WHEN %I THEN %L", file_id, digest);
    return update->etags.size < MAX_ETAGS_SIZE || flush_etags(update, error);
}

bool ledger_update_etag_end(EtagUpdate *update, bool ok, Error *error) {
    ok = ok && flush_etags(update, error);
    buffer_free(&update->ids);
    buffer_free(&update->etags);
    buffer_free(&update->digests);
    return ok;
}

/* What went with a dropped table loads afresh, from whichever store. */
bool ledger_list_stores(Destination *destination, const LedgerScope *scope, Buffer *stores, Error *error) {
    const char *files;
    if (!ledger_files_source(destination, &files, error))
        return false;
    if (!files || (!scope->name_template && (!scope->table->sequence || scope->table->was_dropped)))
        return true;
    Buffer tables = {0};
    ledger_append_tables(scope, &tables);
    bool ok =
        sql_read_strings(destination, stores, error,
                         "SELECT DISTINCT store FROM %S AS entries WHERE %S AND bucket = %L AND store IS NOT NULL"
                         " AND (state = 'loaded' OR (state = 'dropped' AND name_template IS NOT NULL)) ORDER BY 1",
                         files, buffer_string(&tables), scope->bucket);
    buffer_free(&tables);
    return ok;
}

bool ledger_move_store(Destination *destination, const LedgerScope *scope, const char *from, const char *to,
                       Error *error) {
    Buffer tables = {0};
    ledger_append_tables(scope, &tables);
    bool ok = sql_run(destination, error, "UPDATE _dray.files SET store = %L WHERE %S AND bucket = %L AND store = %L",
                      to, buffer_string(&tables), scope->bucket, from);
    buffer_free(&tables);
    return ok;
}

bool ledger_list_templates(Destination *destination, Buffer *templates, Error *error) {
    bool exists;
    return ledger_exists(destination, &exists, error) &&
           (!exists || sql_read_strings(destination, templates, error,
                                        "SELECT DISTINCT name_template FROM _dray.files"
                                        " WHERE name_template IS NOT NULL AND state IN " STATES_LIVE));
}

bool ledger_rename_template(Destination *destination, const char *from, const char *to, Error *error) {
    return sql_run(destination, error, "UPDATE _dray.files SET name_template = %L WHERE name_template = %L", to, from);
}
