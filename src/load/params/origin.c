#include "load/params/origin.h"

#include "base/memory.h"
#include "base/pack.h"

void pack_origin(Buffer *record, const Miscount *miscount) {
    pack_string(record, miscount->table_id);
    pack_number(record, (uint64_t)miscount->run_time);
    pack_number(record, (uint64_t)miscount->partition_time);
    pack_string(record, miscount->run_id);
    pack_string(record, miscount->settings);
}

Miscount unpack_origin(Text *record) {
    Miscount miscount = {.table_id = unpack_string(record)};
    miscount.run_time = (int64_t)unpack_number(record);
    miscount.partition_time = (int64_t)unpack_number(record);
    miscount.run_id = unpack_string(record);
    miscount.settings = unpack_string(record);
    return miscount;
}

Params origin_source_params(const Params *params, const char *path) {
    Params source = {0};
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        source.values[id] = parameter_is_recorded(id) ? NULL : params->values[id];
    if (path) {
        source.values[PARAM_DATA_PATH] = path;
        source.values[PARAM_BUCKET] = source.values[PARAM_FILE_PREFIX] = NULL;
    }
    return source;
}

char *origin_whole_bucket(const char *bucket) {
    return *bucket ? string_printf("s3://%s/", bucket) : string_copy("/");
}
