/* Copies of the service's state: a folder with a database in SQLite, whatever the service uses, and the key. One
 * thread. */
#pragma once

#include "service/service.h"

/* Copies one moment, and holds up no service. The folder must not hold a backup yet, and holds none after a failure. */
MUST_CHECK bool backup_make(const ServiceOptions *options, const char *folder, Error *error);

/* Into a database without users or transfers, all at once or not at all. The backup stays as it is. */
MUST_CHECK bool backup_restore(const ServiceOptions *options, const char *folder, Error *error);
