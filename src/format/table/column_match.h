/* Matches the names in one object to columns, and names the columns that are new. Columns are numbered as in Findings.
 * One thread at a time. */
#pragma once

#include "format/table/observations.h"
#include "format/table/target.h"

typedef struct Binder {
    const Target *target; /* borrowed, like the findings */
    Findings *findings;
    TextMap new_by_key;
    uint64_t *claims; /* for each column, the last round in which a name claimed it */
    size_t claims_capacity;
    uint64_t round;
    TextMap numbered;                 /* for a repeated name, the round and the number at which its last search ended */
    Buffer spelling, name, key, stem; /* of the last search */
} Binder;

void binder_init(Binder *binder, const Target *target, Findings *findings);
void binder_free(Binder *binder);

/* The target's column that files spell exactly so, or NOT_FOUND. */
size_t binder_find_exact(Binder *binder, Text spelling);

/* The first column that the spelling may stand for, ignoring case and punctuation, or NOT_FOUND. A blank spelling
 * stands for column_POSITION. With `unclaimed`, a second "size" goes on to size_2. */
size_t binder_find(Binder *binder, Text spelling, size_t position, bool unclaimed);

/* Makes a column of what binder_find last failed to find, and returns it. NOT_FOUND means that there are too many. */
size_t binder_add(Binder *binder);

/* A round is a header, or a JSON record: in it, each column may be claimed once. */
static inline void binder_begin_round(Binder *binder) {
    binder->round++;
}

static inline bool binder_is_claimed(const Binder *binder, size_t column) {
    return binder->claims[column] == binder->round;
}

static inline void binder_claim(Binder *binder, size_t column) {
    binder->claims[column] = binder->round;
    binder->findings->shares_columns |= column < binder->target->schema->count;
}
