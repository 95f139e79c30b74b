/* A load's parameters, checked against each other and made ready for use. Many threads may read them. */
#pragma once

#include "dest/merge_rule.h"
#include "format/options.h"
#include "load/params/path_pattern.h"
#include "load/params/rule_settings.h"

typedef enum Disposition { APPEND_NEW = 1, WRITE_APPEND, WRITE_TRUNCATE, REPLACE_FILE, WRITE_MERGE } Disposition;

typedef enum EvolutionMode { EVOLUTION_UNSET, EVOLUTION_NONE, EVOLUTION_SAFE, EVOLUTION_ANY } EvolutionMode;

typedef struct Settings {
    const Params *params; /* borrowed */
    char *text;           /* those that say how objects become rows, as JSON */
    Schema schema, column_types, type_hints;
    bool keeps_types;     /* `schema` only gives the order of columns that the table has */
    bool reads_otherwise; /* than the run did whose stored settings these are */
    HiveMode hive_partitioning;
    PathPattern *path_pattern; /* or NULL */
    char *partition_column;    /* or NULL */
    Partitioning partition_unit;
    bool lineage;
    Disposition disposition;
    MergeRule merge;
    Schema replace_by; /* names alone */
    bool skips_duplicates;
    bool remove_deleted, allow_empty, assume_changed;
    bool is_resync;     /* see commands/resync.h */
    bool is_one_commit; /* the run loads everything or nothing */
    bool delete_source_files;
    uint64_t max_bad_records;
    uint64_t withheld_bad_records; /* the rest of the parameter, which the other shards have */
    EvolutionMode evolution_mode;
    FormatOptions format;
    KeyCheck key_check; /* empty until a table is held against the rules, since it is slow to make */
} Settings;

/* Fails with ERROR_USAGE. The caller frees the settings either way. */
MUST_CHECK bool settings_init(Settings *settings, const Params *params, Error *error);

/* The same without the need for hash_key, which the ledger does not keep with the others. */
MUST_CHECK bool settings_init_stored(Settings *settings, const Params *params, Error *error);

/* The same for a command that only tells which objects a load would take. It reads no more than that needs. */
MUST_CHECK bool settings_init_for_listing(Settings *settings, const Params *params, Error *error);
void settings_free(Settings *settings);

/* Has a first row that names one of these taken for a header. No object may be being read. */
void settings_expect_columns(Settings *settings, const Schema *columns);

/* Whether a run loads everything or nothing. */
bool settings_want_one_commit(const Params *params);

/* Fails unless a table of these columns can be merged by the settings. */
MUST_CHECK bool settings_check_merge(const Settings *settings, const Schema *columns, Error *error);

typedef struct Fingerprint {
    char text[33];
} Fingerprint;

/* Changes with whatever could make an object that was set aside load: the settings, the columns, dray's version. */
Fingerprint settings_fingerprint(const Settings *settings, const Schema *schema);
