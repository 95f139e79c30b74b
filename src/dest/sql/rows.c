#include "dest/sql/rows.h"

#include "dest/sql/sql.h"

static bool delete_where(Destination *destination, TableName table, const char *condition, bool is_costly,
                         Error *error) {
    if (destination->driver->delete_rows)
        return destination->driver->delete_rows(destination, table, condition, is_costly, error);
    return sql_run(destination, error, "DELETE FROM %T WHERE %S", table, condition);
}

bool rows_delete(Destination *destination, TableName table, const char *condition, Error *error) {
    return delete_where(destination, table, condition, false, error);
}

bool rows_delete_costly(Destination *destination, TableName table, const char *condition, Error *error) {
    return delete_where(destination, table, condition, true, error);
}

bool rows_update(Destination *destination, TableName table, const char *column, const char *value,
                 const char *condition, Error *error) {
    if (destination->driver->update_rows)
        return destination->driver->update_rows(destination, table, column, value, condition, error);
    return sql_run(destination, error, "UPDATE %T SET %N = %S WHERE %S", table, column, value, condition);
}
