/* The periods that a run loads: one for each distinct expansion of data_path within `lookback`. Any thread. */
#pragma once

#include "load/params/parameters.h"

/* A run time within each period, oldest first. The last is the run's own. */
typedef struct Periods {
    int64_t *times;
    size_t count, capacity;
} Periods;

/* Fails with ERROR_USAGE. The caller starts from zero, and frees the periods either way. */
MUST_CHECK bool lookback_find_periods(Periods *periods, const Params *params, int64_t run_time, Error *error);
void lookback_free(Periods *periods);

/* Fails with ERROR_USAGE if periods share a table or partition, so that replacing it would keep only the last. */
MUST_CHECK bool lookback_check_apart(const Params *params, int64_t run_time, Error *error);
