/* Turns the ticks of schedules into runs. Called on the connection's thread.
 *
 * A tick fires once: its run is made in the transaction that moves the transfer's next_run_time past it. Ticks that
 * were missed, or that come while an earlier one still waits, share one run at the latest of their times, unless a
 * dated path gives them different periods. */
#pragma once

#include "service/service.h"

/* Does a bounded amount of work, and says whether there is more. */
MUST_CHECK bool triggers_fire(Database *db, int64_t now, bool *has_more, Error *error);
