/* What a database of version 1 needs, beyond its script, to be one of version 2. The connection's thread. */
#pragma once

#include "service/db/database.h"

/* Within the migration's transaction. A record that is damaged stays as it is. */
MUST_CHECK bool database_convert_to_2(Database *db, Error *error);
