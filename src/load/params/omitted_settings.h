/* Notices that a load lacks a setting on which its table depends, as when a flag is forgotten. The run's thread. */
#pragma once

#include "load/run.h"

/* Fails with ERROR_USAGE if the run is silent on a setting of the table's last load, without which it would load
 * private columns or leave wrong rows. The table is the run's own, or the one before it under a dated name. */
MUST_CHECK bool omitted_settings_check(const LoadRun *run, const TableState *table, Error *error);
