#include "dest/user_query.h"

#include <stddef.h>

bool user_query_check_caller(const UserQuery *query, bool has_reader, const char *settings, Error *error) {
    if (!query->may_read(query->context, NULL, error))
        return false;
    if (has_reader || query->is_administrator)
        return true;
    error_set(error, ERROR_DENIED,
              "Access denied: the destination names no read-only user, so only the project's administrators may run "
              "SQL there.");
    return ADVISE(error, "An administrator can add %s to its URL, with dray destination update.", settings);
}
