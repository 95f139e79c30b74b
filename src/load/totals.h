/* Adds up a run's report, period by period. The run's thread. */
#pragma once

#include "load/run.h"

/* `period` has the counts that the run's journal lacks. */
void totals_add_period(const Run *run, const LoadReport *period, bool is_listed_again, LoadReport *report);
