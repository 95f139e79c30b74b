/* The service's main loop: fires ticks, starts runs, watches them and stores how they end. One for each replica, all on
 * the thread that calls scheduler_run.
 *
 * A transfer's runs go one at a time, in the order in which they were asked for, and no two runs share a table. */
#pragma once

#include "base/cancel.h"
#include "service/db/replicas.h"

/* Resumes what dead replicas left, and works until `stop` is requested. It then starts nothing more, and gives the
 * runs under way `drain_seconds` to end; the rest are stopped, and go on after a restart. */
MUST_CHECK bool scheduler_run(Replica *replica, const Cancel *stop, int64_t drain_seconds, Error *error);
