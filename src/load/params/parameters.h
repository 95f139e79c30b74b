/* The parameters of a load, declared once. Validation, flags, help and the reference page all come from this table.
 * Any thread. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "data/schema.h"

typedef enum ParameterId {
    PARAM_DATA_PATH,
    PARAM_BUCKET,
    PARAM_FILE_PREFIX,
    PARAM_PRESET,
    PARAM_FILE_REGEX,
    PARAM_EXCLUDE_REGEX,
    PARAM_PATH_PATTERN,
    PARAM_TABLE_GROUPS,
    PARAM_START_DATE,
    PARAM_READY_MARKER,
    PARAM_MANIFEST,
    PARAM_LOOKBACK,
    PARAM_IGNORE_TABLE_LOG,
    PARAM_REGION,
    PARAM_ENDPOINT_URL,
    PARAM_MOVED_FROM,
    PARAM_REQUESTER_PAYS,
    PARAM_DELETE_SOURCE_FILES,
    PARAM_SQS_QUEUE_URL,
    PARAM_SQS_BATCH_SECONDS,
    PARAM_CREDENTIAL,
    PARAM_ACCESS_KEY_ID,
    PARAM_SECRET_ACCESS_KEY,
    PARAM_SESSION_TOKEN,
    PARAM_ROLE_ARN,
    PARAM_ANONYMOUS,
    PARAM_TABLE_TEMPLATE,
    PARAM_TABLE_PARAMS,
    PARAM_SCHEMA,
    PARAM_COLUMN_TYPES,
    PARAM_TYPE_HINTS,
    PARAM_HIVE_PARTITIONING,
    PARAM_PARTITION_COLUMN,
    PARAM_LINEAGE,
    PARAM_EXCLUDE_COLUMNS, /* these four are in the order of RuleKind */
    PARAM_HASH_COLUMNS,
    PARAM_RENAME_COLUMNS,
    PARAM_EXTRACT_COLUMNS,
    PARAM_HASH_KEY,
    PARAM_OPTIONAL_COLUMNS,
    PARAM_WRITE_DISPOSITION,
    PARAM_MERGE_KEYS,
    PARAM_MERGE_ORDER_BY,
    PARAM_MERGE_DELETE_WHEN,
    PARAM_SNAPSHOT_FILES,
    PARAM_REPLACE_BY,
    PARAM_DUPLICATE_FILES,
    PARAM_REMOVE_DELETED,
    PARAM_ALLOW_EMPTY,
    PARAM_ASSUME_CHANGED,
    PARAM_MAX_BAD_RECORDS,
    PARAM_IGNORE_UNKNOWN_VALUES,
    PARAM_ON_BAD_FILE,
    PARAM_SCHEMA_EVOLUTION,
    PARAM_FILE_FORMAT,
    PARAM_SHEET,
    PARAM_DECIMAL_TARGET_TYPES,
    PARAM_ALLOW_CUT_TIMES,
    PARAM_USE_AVRO_LOGICAL_TYPES,
    PARAM_PARQUET_ENUM_AS_STRING,
    PARAM_PARQUET_ENABLE_LIST_INFERENCE,
    PARAM_RECORD_PATTERN,
    PARAM_NULL_STRING,
    PARAM_ENCODING,
    PARAM_TIME_ZONE,
    PARAM_DATE_FORMAT,
    PARAM_TIME_FORMAT,
    PARAM_DATETIME_FORMAT,
    PARAM_TIMESTAMP_FORMAT,
    PARAM_FIELD_DELIMITER,
    PARAM_QUOTE,
    PARAM_ESCAPE_CHAR,
    PARAM_SKIP_LEADING_ROWS,
    PARAM_HEADER_PREFIX,
    PARAM_SKIP_ROWS_AFTER_HEADER,
    PARAM_SKIP_TRAILING_ROWS,
    PARAM_ALLOW_QUOTED_NEWLINES,
    PARAM_ALLOW_JAGGED_ROWS,
    PARAM_NULL_MARKER,
    PARAM_NULL_MARKERS,
    PARAM_PRESERVE_ASCII_CONTROL_CHARACTERS,
    PARAM_SOURCE_COLUMN_MATCH,
    PARAM_OPERATION_COLUMN,
    PARAM_DECIMAL_SEPARATOR,
    PARAM_THOUSANDS_SEPARATOR,
    PARAM_KEEP_EMPTY_STRINGS,
    PARAM_JSON_RECORDS_PATH,
    PARAM_COUNT,
} ParameterId;

typedef enum ParameterGroup {
    GROUP_SOURCE,
    GROUP_ACCESS,
    GROUP_TABLE,
    GROUP_RULES,
    GROUP_WRITE,
    GROUP_ERRORS,
    GROUP_SCHEMA_CHANGE,
    GROUP_FORMAT,
    GROUP_DELIMITED,
    GROUP_JSON,
    GROUP_COUNT,
} ParameterGroup;

/* A secret is text that is never shown. */
typedef enum ParameterKind { KIND_TEXT, KIND_SECRET, KIND_BOOL, KIND_COUNT, KIND_CHOICE } ParameterKind;

typedef struct Parameter {
    const char *name;
    ParameterGroup group;
    ParameterKind kind;
    const char *values;   /* a choice's, as A|B; for text, a word that stands for it in help */
    const char *fallback; /* the value when unset; NULL where there is none, or it is detected */
    const char *help;
    const char *alias;
} Parameter;

extern const Parameter PARAMETERS[PARAM_COUNT];
extern const char *const GROUP_NAMES[GROUP_COUNT];

/* The values that a user gave, or else their preset, as text in its one spelling; NULL where unset. Zeroed is ready. */
typedef struct Params {
    const char *values[PARAM_COUNT];
    bool is_named[PARAM_COUNT]; /* also where that was to unset it */
    const char *routed_name;    /* for one table of many: the name with path_pattern's groups that led to it */
    bool has_overrides;         /* and whether table_params names it */
    Arena arena;
} Params;

/* BLAME, and FAIL with ERROR_USAGE, for one parameter. */
#define BLAME_PARAMETER(error, id) BLAME(error, PARAMETERS[id].name)
#define FAIL_PARAMETER(error, id, ...) (error_set(error, ERROR_USAGE, __VA_ARGS__), BLAME_PARAMETER(error, id))

/* Whether it says how objects become rows. Those are kept in the ledger, in clear, so a secret is never one. */
bool parameter_is_recorded(ParameterId id);

/* A new array of the values of a choice. */
json_t *parameter_choices(ParameterId id);

/* By name or alias, or PARAM_COUNT. */
ParameterId parameter_find(const char *name);

/* These fail with ERROR_USAGE on a value of the wrong kind. Empty text unsets any parameter but `quote` and
 * `null_string`. */
MUST_CHECK bool params_set(Params *params, ParameterId id, const char *value, Error *error);
MUST_CHECK bool params_set_from_json(Params *params, const char *json, Error *error);
MUST_CHECK bool params_set_from_object(Params *params, json_t *object, Error *error);

/* Gives each parameter that is not named its preset's value; the merge_ parameters only under MERGE. The functions
 * above do this themselves. */
void params_apply_preset(Params *params);

/* What the preset would set, or NULL. */
const char *params_preset_value(const Params *params, ParameterId id);

/* Fails with ERROR_USAGE unless those of GROUP_ACCESS go together. */
MUST_CHECK bool params_check_access(const Params *params, Error *error);

/* The value or else the fallback. */
const char *params_text(const Params *params, ParameterId id);
bool params_bool(const Params *params, ParameterId id);
int64_t params_count(const Params *params, ParameterId id, int64_t unset);

/* The position among the parameter's choices, from 1; 0 when unset. */
int params_choice(const Params *params, ParameterId id);

/* The table's name with whatever groups route to it, or NULL. */
static inline const char *params_routing_name(const Params *params) {
    return params->routed_name ? params->routed_name : params->values[PARAM_TABLE_TEMPLATE];
}

/* Adds a field for each name of a list with commas. Fails with ERROR_USAGE on one that is empty or repeated. */
MUST_CHECK bool params_read_names(const Params *params, ParameterId id, Schema *names, Error *error);

void params_free(Params *params);

/* Reads true, false and their usual synonyms. */
bool parse_flag_bool(const char *text, bool *value);

/* Reads a whole number from 0. */
bool parse_flag_count(const char *text, int64_t *value);
