/* How far a run has come. The run writes it, and any thread may read it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef enum Phase { PHASE_LISTING, PHASE_PLANNING, PHASE_LOADING, PHASE_VALIDATING, PHASE_FINISHING } Phase;

typedef struct Progress {
    _Atomic Phase phase;
    _Atomic uint64_t listed;
    _Atomic uint64_t files, total_files;
    _Atomic uint64_t bytes, total_bytes; /* as stored */
} Progress;
