#include "dest/sql/ledger_history.h"

#include "dest/sql/sql.h"

static void append_conditions(const HistoryQuery *query, Buffer *sql) {
    sql_append(sql, " WHERE f.file_id <= %I AND (f.table_id = %L OR f.name_template = %L)", query->latest_id,
               query->table_id ? query->table_id : "", query->name_template ? query->name_template : "");
    const char *before = " AND f.state IN (";
    for (FileState state = 0; state < FILE_STATE_COUNT; state++) {
        if (query->states & STATE_BIT(state)) {
            sql_append(sql, "%S%L", before, FILE_STATE_NAMES[state]);
            before = ", ";
        }
    }
    if (query->states)
        buffer_append_char(sql, ')');
    if (query->run_id)
        sql_append(sql, " AND f.run_id = %L", query->run_id);
    if (query->uri)
        sql_append(sql, " AND 's3://' || f.bucket || '/' || f.key = %L", query->uri);
}

bool ledger_scan_history(Destination *destination, const HistoryQuery *query, const RowSink *sink, Error *error) {
    Buffer sql = {0};
    sql_append(&sql,
               "SELECT f.file_id, c.run_time, f.bucket, f.key, f.modified, f.table_id, f.run_id,"
               " CASE WHEN f.is_adopted THEN 1 ELSE 0 END, %S"
               " JOIN _dray.commits c ON c.load_id = f.load_id",
               query->of_rejects ? "r.line, r.column_name, r.reason, r.\"raw\""
                                   " FROM _dray.rejects r JOIN _dray.files f ON f.file_id = r.file_id"
                                 : "f.size, f.state, f.row_count, f.bad_records, f.reason, f.remedy, f.read_as"
                                   " FROM _dray.files f");
    append_conditions(query, &sql);
    sql_append(&sql, " ORDER BY f.file_id DESC%S", query->of_rejects ? ", r.line, r.src_row" : "");
    bool exists;
    bool ok = ledger_exists(destination, &exists, error) &&
              (!exists || sql_read(destination, sink, error, "%S", buffer_string(&sql)));
    buffer_free(&sql);
    return ok;
}
