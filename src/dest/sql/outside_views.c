#include "dest/sql/outside_views.h"

#include "dest/sql/sql.h"

static Flow refuse(void *dataset, const Text *values, size_t count, Error *error) {
    (void)count;
    error_set(error, ERROR_PRECONDITION, "The view %s.%s reads the dataset %s, and would be removed with it.",
              values[0].data, values[1].data, (const char *)dataset);
    error_set_remedy(error, "Drop or change that view first.");
    return FLOW_FAIL;
}

bool check_no_outside_views(Destination *destination, const char *dataset, Error *error) {
    Buffer stored = {0};
    dialect_stored_name(destination->driver->dialect, dataset, &stored);
    bool ok = sql_read(destination, &(RowSink){.row = refuse, .context = (void *)dataset}, error,
                       "SELECT n.nspname, v.relname FROM " VIEW_DEPENDENCIES
                       " JOIN pg_catalog.pg_class t ON t.oid = d.refobjid"
                       " JOIN pg_catalog.pg_namespace s ON s.oid = t.relnamespace"
                       " WHERE s.nspname = %L AND n.oid <> s.oid ORDER BY 1, 2 LIMIT 1",
                       buffer_string(&stored));
    buffer_free(&stored);
    return ok;
}
