/* How objects are to be read. What is unset is detected for each object. Strings are borrowed. */
#pragma once

#include "data/value.h"
#include "format/io/encoding.h"
#include "format/rules/column_rules.h"

typedef enum FileFormat {
    FORMAT_UNSET,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_TXT,
    FORMAT_JSON,
    FORMAT_JSONL,
    FORMAT_AVRO,
    FORMAT_PARQUET,
    FORMAT_ORC,
    FORMAT_XLSX,
} FileFormat;

typedef enum ColumnMatch { MATCH_UNSET, MATCH_POSITION, MATCH_NAME } ColumnMatch;

typedef enum HiveMode { HIVE_UNSET, HIVE_OFF, HIVE_ON } HiveMode;

typedef enum Switch { SWITCH_UNSET, SWITCH_OFF, SWITCH_ON } Switch;

#define ROWS_UNSET (-1)
#define MAX_TRAILING_ROWS 1000

/* How the rows of delimited text are written, where that is known from an earlier reading. */
typedef struct RowStyles {
    bool are_known, skips_spaces;
    size_t blank_cells;
} RowStyles;

typedef struct FormatOptions {
    FileFormat format;
    const char *encoding; /* as encoding_find gives it; NULL when unset */
    ValueRules values;
    bool ignore_unknown_values;
    const char *null_string;                    /* in JSON and typed formats; NULL for none */
    const struct RecordPattern *record_pattern; /* by which all text is read; or NULL */
    TypeSet decimal_targets;                    /* none for the format's default */
    Switch logical_types;                       /* of Avro */
    bool allow_cut_times;                       /* in the nested fields of typed formats */
    bool makes_enums_bytes;                     /* of Parquet, in new columns */

    const char *delimiter; /* NULL when unset */
    char quote, escape;    /* NUL for none */
    bool is_quote_set;     /* by the user, so that no other is detected */
    int64_t skip_leading_rows, skip_rows_after_header, skip_trailing_rows;
    bool allow_quoted_newlines, allow_jagged_rows, keep_empty_strings;
    bool needs_sure_header;  /* a lone row is none unless it names the target's columns; see also the observations */
    const char *null_marker; /* NULL for none */
    const char *const *more_null_markers;                          /* ends with NULL; or is NULL */
    bool nulls_empty_strings;                                      /* even beside that marker */
    const char *header_prefix, *operation_column, *snapshot_files; /* NULL for none */
    ColumnMatch column_match;
    TextMap named_columns; /* those that other settings or an earlier table mention, by name_key */
    RowStyles known_styles;

    const char *json_records_path; /* NULL for none */

    const char *sheet; /* NULL when unset */
    bool is_sheet;     /* the text is that of csv/sheet_text.h */

    const ColumnRules *rules; /* NULL for none */
    bool rules_are_applied;   /* to the records already, so they are for the path values alone */
} FormatOptions;

/* Whether snapshot_files matches the file name of a key or a URI. */
bool format_options_name_snapshot(const FormatOptions *options, const char *path);

static inline bool format_options_mean_null(const FormatOptions *options, Text string) {
    return UNLIKELY(options->null_string != NULL) && text_equals(string, text_of(options->null_string));
}

static inline bool text_is_among(Text text, const char *const *list) {
    while (list && *list && !text_equals(text, text_of(*list)))
        list++;
    return list && *list;
}

static inline bool format_options_mark_null(const FormatOptions *options, Text cell) {
    return options->null_marker &&
           (text_equals(cell, text_of(options->null_marker)) || text_is_among(cell, options->more_null_markers));
}
