#include "dest/sql/ledger_shards.h"

#include "dest/sql/sql.h"

#define COUNT_SIBLINGS                                                                                                 \
    "SELECT count(*) FROM _dray.commits WHERE table_id = %L AND only_adds AND shard_count = %I AND shard_index <> %I"  \
    " AND sequence > %I"

bool ledger_check_steps(Destination *destination, const char *table_id, Shard shard, int64_t planned, int64_t reached,
                        Error *error) {
    int64_t step = sequence_step(destination), siblings = 0;
    return (!shard.count || reached == planned + step ||
            sql_read_integers(destination, &siblings, 1, error, COUNT_SIBLINGS " AND sequence <= %I", table_id,
                              shard.count, shard.index, planned, reached)) &&
           (reached == planned + step * (1 + siblings) || ledger_fail_conflict(table_id, error));
}

void ledger_append_passed_sequence(const Destination *destination, const Commit *commit, Buffer *sql) {
    const TableState *before = commit->before;
    sql_append(sql, "%I + %I * (" COUNT_SIBLINGS ")", before->sequence, sequence_step(destination), before->id,
               commit->shard.count, commit->shard.index, before->sequence);
}

bool ledger_count_dropped(Destination *destination, const char *table_id, const char *run_id, const int64_t *run_time,
                          Shard shard, uint64_t *count, Error *error) {
    int64_t sum;
    bool ok = sql_read_integers(destination, &sum, 1, error,
                                "SELECT sum(f.bad_records) FROM _dray.files f JOIN _dray.commits c"
                                " ON c.load_id = f.load_id WHERE f.table_id = %L AND f.run_id = %L"
                                " AND (%B OR c.run_time = %Z) AND f.state = 'loaded' AND (%B OR c.shard_index = %I)",
                                table_id, run_id, !run_time, run_time ? *run_time : 0, !shard.count, shard.index);
    *count = (uint64_t)sum;
    return ok;
}
