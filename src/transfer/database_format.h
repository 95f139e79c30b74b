/* The tables of the service's database, and the version of their format. docs/architecture.md describes them. */
#pragma once

#include "transfer/database.h"

/* One script for each version, which makes it from the one before. Ends with NULL. */
extern const char *const DATABASE_MIGRATIONS[];

/* Those that a backup holds, each after the ones that it refers to. Ends with NULL. */
extern const char *const DATABASE_TABLES[];

/* After rows were inserted with numbers of their own: new ones will follow those. */
MUST_CHECK bool database_continue_numbers(Database *db, Error *error);

/* Brings a database of any earlier version, or an empty one, to the last, in one transaction. Refuses a later one. */
MUST_CHECK bool database_migrate(Database *db, const char *const *migrations, Error *error);
