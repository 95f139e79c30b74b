/* How much of the machine a run may use. The limits are set before other threads start; any thread may then ask. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/attributes.h"

#define MIN_MEMORY_LIMIT UINT64_C(256000000)

/* Either may be 0, for no limit. */
void resources_limit(size_t threads, uint64_t memory);

/* How many threads decode and write: as many as were set, or else as there are cores, within the memory limit. */
size_t resources_threads(void);

/* The shares of the memory limit, or UINT64_MAX without one. */
uint64_t resources_for_read_ahead(void);
uint64_t resources_for_warehouse(void);

/* Lets the process have as many open files as the system allows it. */
void resources_raise_file_limit(void);

/* How many connections one download may open. */
size_t resources_connections(void);
