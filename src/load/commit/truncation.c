#include "load/commit/truncation.h"

#include "base/memory.h"
#include "dest/catalog.h"

Erasure truncation_erasure(const LoadRun *run) {
    if (run->settings.disposition != WRITE_TRUNCATE)
        return ERASE_NOTHING;
    return run->session.address.names_partition ? ERASE_PARTITION : ERASE_ROWS;
}

bool truncation_needs_rows(const LoadRun *run) {
    return run->settings.disposition == WRITE_TRUNCATE && run->session.table.has_rows && !run->settings.allow_empty;
}

bool truncation_refuse_empty(const LoadRun *run, Group *group, Error *error) {
    bool is_partition = run->session.address.names_partition;
    int64_t rows;
    if (!catalog_count_rows(run->session.destination, &run->session.table,
                            is_partition ? &run->session.address.partition_time : NULL, &rows, error))
        return false;
    for (size_t i = 0; rows && i < group->count; i++) {
        Member *member = &group->members[i];
        char *reason =
            string_printf("%s%s gives no rows, nor does any other match, so WRITE_TRUNCATE would empty %s%s.",
                          run->source.selector.root, group->objects[i].key, is_partition ? "a partition of " : "",
                          run->session.table.id);
        member_refuse_as_empty(member, reason);
        free(reason);
    }
    return true;
}
