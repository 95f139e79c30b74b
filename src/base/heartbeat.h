/* Signs that a warehouse is at work on a statement, which moves none of a run's counters. Drivers give them, and
 * whoever watches the run for a stall reads them. Any thread. All but heartbeat_silence accept NULL. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

/* Zeroed is ready. Times are by clock_steady. */
typedef struct Heartbeat {
    int64_t probe_interval; /* set before it is shared */
    _Atomic int64_t beat_time, probe_time;
    atomic_int statements;
} Heartbeat;

void heartbeat_beat(Heartbeat *heartbeat);

/* These enclose a statement that runs within this process, and so is at work until it returns. */
void heartbeat_begin_statement(Heartbeat *heartbeat);
void heartbeat_end_statement(Heartbeat *heartbeat);

/* For a driver that must ask its server: true once in each probe_interval. */
bool heartbeat_wants_probe(Heartbeat *heartbeat);

/* How long ago the last sign was. */
int64_t heartbeat_silence(const Heartbeat *heartbeat);
