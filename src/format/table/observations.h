/* What reading one object brought to light, apart from its rows. A zeroed Observations is ready. It belongs to the
 * object's decoder until that closes; meanwhile only `needs_other_schema` may be read. */
#pragma once

#include "data/value.h"
#include "format/rules/column_rules.h"

/* What the values that did not fit a column, or that belong to a new one, have in common. */
typedef struct Evidence {
    bool seen;             /* the column occurs in a header or in a record that was kept */
    bool has_value;        /* not only nulls and blanks */
    bool has_bare;         /* not only JSON strings, whose digits stay text */
    bool has_doubt;        /* a value with two readings */
    bool has_nested;       /* a JSON object or array */
    bool has_nanos;        /* a time with digits past the microsecond, which need a column */
    TypeSet types;         /* those that hold every such value */
    TypeSet types_if_told; /* more that would, if a setting said how the values are written */
    const char *spelling;  /* with symbols, for a column that has none yet, in the observations' arena; or NULL */
    const Field *typed;    /* the column as a typed object has it, in the observations' arena; or NULL */
} Evidence;

typedef enum CaveatKind {
    CAVEAT_NONE,
    CAVEAT_TIME_CUT = PARSED_TIME_CUT,
    CAVEAT_ROUNDED = PARSED_ROUNDED,
    CAVEAT_REPEATED_HOUR = PARSED_REPEATED_HOUR,
    CAVEAT_BORROWED_STYLE, /* a value with two readings, settled by less than its own column's proof of the usual one */
    CAVEAT_TITLES,         /* rows that were skipped for standing above the header */
    CAVEAT_WRAPPER,        /* a JSON object that gave one row, and holds an array of objects */
    CAVEAT_TOTALS,         /* rows that were skipped for holding the sums of the others */
    CAVEAT_COUNT,
} CaveatKind;

/* What was loaded in a way that the user must hear of, and where the first instance was. */
typedef struct Caveat {
    uint64_t count;
    const char *place; /* in the observations' arena */
} Caveat;

/* By column number. Zeroed is empty. Its owner frees `items`. */
typedef struct ValueStyleList {
    ValueStyles *items;
    size_t count;
} ValueStyleList;

/* The list grows to hold the column. */
void value_style_list_add(ValueStyleList *list, size_t column, ValueStyles styles);

typedef enum HeaderHint { HINT_NONE, HINT_HEADER, HINT_DATA, HINT_DOUBT } HeaderHint;

/* The row of delimited text that had to be told for a header or data. */
typedef struct FirstRow {
    const char *text; /* in the observations' arena; NULL if there was none */
    const char *next; /* the row below it, or empty */
    size_t width;
    HeaderHint seems;
} FirstRow;

typedef struct Observations {
    uint64_t rows;
    uint64_t bad_records;
    char *first_bad_message, *first_bad_remedy;
    Caveat caveats[CAVEAT_COUNT];
    char *detected;     /* how it was read, in words */
    Buffer passed_over; /* which files of an archive are not data, in sentences */
    size_t passed_over_count;
    bool has_schema;       /* its format names the types, so no rows are needed to learn them */
    bool has_plain_header; /* one that was detected, and that looks just like the rows below it */
    bool shares_columns;   /* with the target */
    bool is_foreign;       /* it failed for sharing none */
    ValueStyleList styles; /* what its values prove */
    bool leans_on_table;   /* a value was read by a style that none of them proves */
    FirstRow first_row;
    RuleSet *rules_met; /* the column rules that have matched; may be NULL */
    Arena arena;

    /* Whether the rows need other columns or types than the target has, or a second reading. They are then incomplete.
     */
    _Atomic bool needs_other_schema;
    bool needs_rereading; /* with its styles known */
    bool needs_sums;      /* likewise: its last row may hold the totals of its columns */
    Schema new_columns;   /* names alone; they are numbered on from the target's columns */
    Evidence *evidence;   /* by column number */
    size_t evidence_count;
} Observations;

void evidence_merge(Evidence *into, Evidence more);

/* The type that the evidence calls for among those allowed. It must leave one. */
Type evidence_choose(Evidence evidence, TypeSet allowed);

Evidence observations_evidence(const Observations *observations, size_t column);
void observations_add_evidence(Observations *observations, size_t column, Evidence evidence);

void observations_add_caveat(Observations *observations, CaveatKind kind, uint64_t count, const char *place_format, ...)
    PRINTF_LIKE(4, 5);
void observations_set_detected(Observations *observations, const char *detected);

/* Makes the set if there is none. */
RuleSet *observations_rules_met(Observations *observations);

/* Notes a file of an archive or a sheet of a workbook, and the `kind` of thing that it is instead of data. */
void observations_pass_over(Observations *observations, const char *path, const char *kind);

/* Leaves it ready again. */
void observations_free(Observations *observations);
