/* A thread that interrupts whatever a connection runs, while a Cancel is requested or a flag is set. */
#pragma once

#include <duckdb.h>

#include "base/cancel.h"

typedef struct DuckAlarm DuckAlarm;

/* It borrows all three until it is stopped. */
MUST_CHECK bool duck_alarm_start(duckdb_connection connection, const Cancel *cancel, const atomic_bool *flag,
                                 DuckAlarm **alarm, Error *error);
void duck_alarm_stop(DuckAlarm *alarm);
