/* The shape that a table will have after the commit in hand: what it has, what the user declares, and what the objects
 * have called for. The run's thread changes it, and never while objects are being read. */
#pragma once

#include "format/table/observations.h"
#include "format/table/target.h"
#include "load/run.h"

typedef struct DraftColumn {
    const Field *stored; /* the table's column; NULL for a new one */
    bool is_stray;       /* the first of an object that shares no column with the others */
    bool is_pinned;      /* by column_types */
    TypeSet if_told;     /* what it could be in place of STRING, if a setting said how its values are written */
    TypeSet barred;      /* types that its stored values would not survive */
} DraftColumn;

/* A zeroed Draft is ready for draft_start. It borrows the run, whose table state must stay as it is. */
typedef struct Draft {
    const LoadRun *run;
    TableShape shape;
    DraftColumn *columns;
    size_t column_capacity;
    TextMap by_key;
    Evolution evolution;
    bool erases_rows; /* the commit keeps no stored value */
    bool may_reload;  /* the table's first load has not ended, and all of it can be read again */
    bool needs_reload;
    uint64_t habit_conflicts; /* grows when a column has shown both habits of a pair */
    uint64_t revision;        /* grows with every change */
} Draft;

/* Starts, or starts again, from the table and the settings. Fails when a declared type cannot be applied. */
MUST_CHECK bool draft_start(Draft *draft, const LoadRun *run, bool can_read_all_again, Error *error);
void draft_assign(Draft *to, const Draft *from);
void draft_free(Draft *draft);

/* What decoders fill, for the caller to free. It borrows the draft's schema until that changes. */
void draft_make_target(const Draft *draft, Target *target);

/* Adds and widens columns as an object's findings call for, and notes its habits. `target_width` is the number of
 * columns that it was read with. */
MUST_CHECK bool draft_adapt(Draft *draft, const Findings *findings, size_t target_width, Error *error);

/* The first name in column_types that is no column's, or NULL. */
const char *draft_unused_column_type(const Draft *draft);

/* Once all objects have been read, warns of that name; or fails, if it looks mistyped and the table is yet to be made.
 */
MUST_CHECK bool draft_check_column_types(const Draft *draft, Error *error);

/* Warns of the columns that may not be what the user wants: ambiguous, unnamed, or from a stray object. */
void draft_log_doubts(const Draft *draft);

/* Logs how the draft differs from the table, and its doubts. */
void draft_log_changes(const Draft *draft);
