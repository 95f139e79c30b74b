/* What a run has to tell its user when it ends: counts, and the first instance of each kind. The run's thread. */
#pragma once

#include "base/log.h"
#include "base/text_map.h"
#include "dest/ledger/ledger.h"
#include "format/table/observations.h"

typedef struct Sighting {
    uint64_t count;
    char first[1024];
} Sighting;

void sighting_add(Sighting *sighting, uint64_t count, const char *format, ...) PRINTF_LIKE(3, 4);

/* What one or more commits brought. A value, so that an abandoned attempt can drop its own. */
typedef struct Tally {
    uint64_t files, rows, bytes, empty_files;
    Sighting bad_records, rewritten, keyless, kept_sources;
    Sighting caveats[CAVEAT_COUNT];
} Tally;

void tally_add(Tally *tally, const Tally *more);

#define MAX_FAILURES_SHOWN 20

/* A zeroed Journal is ready. */
typedef struct Journal {
    bool is_dry; /* it tells what would have happened */
    Tally committed;
    uint64_t failures[FILE_STATE_COUNT]; /* FILE_GONE counts objects that changed while they were read */
    char *shown[MAX_FAILURES_SHOWN][2];  /* message and remedy */
    size_t shown_count;
    TextMap layouts; /* the ways of reading an object that have been logged */
} Journal;

void journal_add_failure(Journal *journal, FileState state, const char *message, const char *remedy);
uint64_t journal_failure_count(const Journal *journal);
void journal_forget_failures(Journal *journal);

/* Logs how an object was read, unless that is nothing new. */
void journal_log_layout(Journal *journal, const Log *log, const char *root, const char *key, const char *layout);

/* Logs the warnings, and then the failures. `table` is for the remedies. */
void journal_log(const Journal *journal, const Log *log, const char *table, bool appends_rewritten);

void journal_free(Journal *journal);
