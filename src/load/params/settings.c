#include "load/params/settings.h"

#include <openssl/sha.h>
#include <strings.h>

#include "base/memory.h"
#include "data/json_tree.h"
#include "data/name.h"
#include "data/schema_text.h"
#include "format/csv/csv_split.h"
#include "format/formats.h"
#include "format/pattern/record_pattern.h"
#include "load/params/merge_settings.h"
#include "load/params/template.h"

static bool read_schema(const Params *params, ParameterId id, Schema *schema, Error *error) {
    if (!params->values[id])
        return true;
    if (!schema_parse(params->values[id], schema, error))
        return LOCATE(error, "%s: ", PARAMETERS[id].name) || BLAME_PARAMETER(error, id);
    for (size_t i = 0; i < schema->count; i++) {
        schema->fields[i].origin = FIELD_DECLARED;
        if (params_bool(params, PARAM_LINEAGE) && name_is_reserved(schema->fields[i].name))
            return FAIL_PARAMETER(error, id, "%s: dray keeps the name %s for a column of its own.", PARAMETERS[id].name,
                                  schema->fields[i].name);
    }
    return true;
}

static bool read_character(const Params *params, ParameterId id, char *character, Error *error) {
    const char *text = params_text(params, id);
    *character = (char)(text ? text[0] : '\0');
    if (text && (strlen(text) > 1 || *text == '\n' || *text == '\r'))
        return FAIL_PARAMETER(error, id, "%s is one ASCII character other than a line break, not \"%s\".",
                              PARAMETERS[id].name, text);
    return true;
}

static bool read_delimiter(const Params *params, FormatOptions *format, Error *error) {
    const char *text = params->values[PARAM_FIELD_DELIMITER];
    if (!text)
        return true;
    if (strcmp(text, "\\t") == 0 || text_is_word(text_of(text), "tab"))
        text = "\t";
    else if (strcmp(text, "\\001") == 0 || strcmp(text, "\\x01") == 0 || strcmp(text, "\\u0001") == 0)
        text = "\x01"; /* Hive's */
    else if (text_is_word(text_of(text), "\\x1f"))
        text = "\x1F"; /* ASCII's own */
    format->delimiter = text;
    if (strlen(text) > MAX_DELIMITER_SIZE || strpbrk(text, "\r\n"))
        return FAIL_PARAMETER(error, PARAM_FIELD_DELIMITER,
                              "field_delimiter is at most 8 bytes, and holds no line break.");
    if ((format->quote && strchr(text, format->quote)) || (format->escape && strchr(text, format->escape)))
        return FAIL_PARAMETER(error, PARAM_FIELD_DELIMITER, "field_delimiter must differ from quote and escape_char.");
    return true;
}

static bool read_separators(const Params *params, ValueRules *rules, Error *error) {
    const char *decimal = params->values[PARAM_DECIMAL_SEPARATOR],
               *thousands = params->values[PARAM_THOUSANDS_SEPARATOR];
    for (ParameterId id = PARAM_DECIMAL_SEPARATOR; id <= PARAM_THOUSANDS_SEPARATOR; id++)
        if (params->values[id] && (strlen(params->values[id]) > 3 || strpbrk(params->values[id], "0123456789+-eE")))
            return FAIL_PARAMETER(error, id, "%s is one character that is no part of a number.", PARAMETERS[id].name);
    if (thousands && decimal && strcmp(thousands, decimal) == 0)
        return FAIL_PARAMETER(error, PARAM_THOUSANDS_SEPARATOR,
                              "thousands_separator and decimal_separator are both \"%s\".", thousands);
    rules->decimal_separator = decimal;
    rules->thousands_separator = thousands;
    return true;
}

static bool read_pattern(const Params *params, ParameterId id, const TimePattern **pattern, Error *error) {
    TimePattern *compiled = NULL;
    if (params->values[id] && !(id == PARAM_TIME_FORMAT ? time_pattern_compile_time
                                                        : time_pattern_compile)(params->values[id], &compiled, error))
        return LOCATE(error, "%s: ", PARAMETERS[id].name) || BLAME_PARAMETER(error, id);
    *pattern = compiled;
    return true;
}

static TimeUnit read_epoch_unit(const char *format) {
    static const char *const NAMES[] = {
        [UNIT_SECONDS] = "EPOCH_SECONDS", [UNIT_MILLISECONDS] = "EPOCH_MILLIS", [UNIT_MICROSECONDS] = "EPOCH_MICROS"};
    for (TimeUnit unit = UNIT_SECONDS; format && unit <= UNIT_MICROSECONDS; unit++)
        if (text_is_word(text_of(format), NAMES[unit]))
            return unit;
    return UNIT_NONE;
}

static bool read_value_rules(const Params *params, ValueRules *rules, Error *error) {
    TimeZone *zone = NULL;
    if (params->values[PARAM_TIME_ZONE] && !time_zone_load(params->values[PARAM_TIME_ZONE], &zone, error))
        return BLAME_PARAMETER(error, PARAM_TIME_ZONE);
    rules->zone = zone;
    rules->epoch_unit = read_epoch_unit(params->values[PARAM_TIMESTAMP_FORMAT]);
    return read_separators(params, rules, error) &&
           read_pattern(params, PARAM_DATE_FORMAT, &rules->date_pattern, error) &&
           read_pattern(params, PARAM_TIME_FORMAT, &rules->time_pattern, error) &&
           read_pattern(params, PARAM_DATETIME_FORMAT, &rules->datetime_pattern, error) &&
           (rules->epoch_unit || read_pattern(params, PARAM_TIMESTAMP_FORMAT, &rules->timestamp_pattern, error));
}

static bool read_decimal_targets(const char *list, TypeSet *types, Error *error) {
    for (const char *item = list, *end; item; item = *end ? end + 1 : NULL) {
        end = strchrnul(item, ',');
        Type type;
        if (!type_from_name(text_trim(text_between(item, end)), &type) ||
            !type_in(type, TYPES_DECIMAL | TYPE_BIT(TYPE_STRING)) || type_in(type, *types))
            return FAIL_PARAMETER(
                error, PARAM_DECIMAL_TARGET_TYPES,
                "decimal_target_types lists NUMERIC, BIGNUMERIC and STRING, each at most once, not \"%s\".", list);
        *types |= TYPE_BIT(type);
    }
    return true;
}

static bool read_record_pattern(const Params *params, FormatOptions *format, Error *error) {
    RecordPattern *pattern = NULL;
    const char *text = params->values[PARAM_RECORD_PATTERN];
    bool ok = !text || record_pattern_compile(text, &pattern, error);
    format->record_pattern = pattern;
    return ok || BLAME_PARAMETER(error, PARAM_RECORD_PATTERN);
}

static bool check_header_prefix(const FormatOptions *format, Error *error) {
    return !format->header_prefix || !format->delimiter || strlen(format->delimiter) == 1 ||
           FAIL_PARAMETER(error, PARAM_HEADER_PREFIX, "header_prefix needs a field_delimiter of one byte.");
}

static Switch read_switch(const Params *params, ParameterId id) {
    return !params->values[id] ? SWITCH_UNSET : params_bool(params, id) ? SWITCH_ON : SWITCH_OFF;
}

/* The list and its texts are one block of memory. */
static bool read_null_markers(const Params *params, FormatOptions *format, Error *error) {
    const char *list = params->values[PARAM_NULL_MARKERS];
    if (!list)
        return true;
    if (format->null_marker)
        return FAIL_PARAMETER(error, PARAM_NULL_MARKERS, "Give either null_marker or null_markers.");
    size_t slots = text_count(text_of(list), ',') + 2, count = 0;
    const char **markers = (const char **)memory_zeroed(1, slots * sizeof *markers + strlen(list) + 1);
    char *rest = memcpy((void *)(markers + slots), list, strlen(list) + 1);
    for (const char *marker; (marker = strsep(&rest, ","));) {
        format->nulls_empty_strings |= !*marker;
        if (*marker && format->null_marker)
            markers[count++] = marker;
        else if (*marker)
            format->null_marker = marker;
    }
    format->more_null_markers = markers;
    return true;
}

static bool read_format(const Params *params, FormatOptions *format, Error *error) {
    *format = (FormatOptions){
        .format = format_from_name(params_text(params, PARAM_FILE_FORMAT)),
        .ignore_unknown_values = params_bool(params, PARAM_IGNORE_UNKNOWN_VALUES),
        .skip_leading_rows = params_count(params, PARAM_SKIP_LEADING_ROWS, ROWS_UNSET),
        .skip_rows_after_header = params_count(params, PARAM_SKIP_ROWS_AFTER_HEADER, ROWS_UNSET),
        .skip_trailing_rows = params_count(params, PARAM_SKIP_TRAILING_ROWS, ROWS_UNSET),
        .is_quote_set = params->values[PARAM_QUOTE] != NULL,
        .allow_quoted_newlines = params_bool(params, PARAM_ALLOW_QUOTED_NEWLINES),
        .needs_sure_header = params_bool(params, PARAM_DELETE_SOURCE_FILES),
        .allow_jagged_rows = params_bool(params, PARAM_ALLOW_JAGGED_ROWS),
        .keep_empty_strings = params_bool(params, PARAM_KEEP_EMPTY_STRINGS),
        .nulls_empty_strings =
            params->values[PARAM_KEEP_EMPTY_STRINGS] && !params_bool(params, PARAM_KEEP_EMPTY_STRINGS),
        .null_marker = params->values[PARAM_NULL_MARKER],
        .null_string = params->values[PARAM_NULL_STRING],
        .header_prefix = params->values[PARAM_HEADER_PREFIX],
        .operation_column = params->values[PARAM_OPERATION_COLUMN],
        .snapshot_files = params->values[PARAM_SNAPSHOT_FILES],
        .column_match = (ColumnMatch)params_choice(params, PARAM_SOURCE_COLUMN_MATCH),
        .json_records_path = params->values[PARAM_JSON_RECORDS_PATH],
        .sheet = params->values[PARAM_SHEET],
        .logical_types = read_switch(params, PARAM_USE_AVRO_LOGICAL_TYPES),
        .allow_cut_times = params_bool(params, PARAM_ALLOW_CUT_TIMES),
        .makes_enums_bytes = !params_bool(params, PARAM_PARQUET_ENUM_AS_STRING),
    };
    if (!read_null_markers(params, format, error))
        return false;
    const char *encoding = params->values[PARAM_ENCODING];
    format->encoding = encoding ? encoding_find(encoding) : NULL;
    if (encoding && !format->encoding) {
        error_set(error, ERROR_USAGE, "There is no encoding \"%s\".", encoding);
        return ADVISE(error, "%s", PARAMETERS[PARAM_ENCODING].help) || BLAME_PARAMETER(error, PARAM_ENCODING);
    }
    if (format->skip_trailing_rows > MAX_TRAILING_ROWS)
        return FAIL_PARAMETER(error, PARAM_SKIP_TRAILING_ROWS, "skip_trailing_rows is at most 1,000.");
    if (format->skip_rows_after_header > 0 && format->skip_leading_rows == 0)
        return FAIL_PARAMETER(error, PARAM_SKIP_ROWS_AFTER_HEADER,
                              "skip_rows_after_header needs a header, and skip_leading_rows=0 says there is none.");
    if (format->column_match == MATCH_NAME && format->skip_leading_rows == 0)
        return FAIL_PARAMETER(error, PARAM_SOURCE_COLUMN_MATCH,
                              "source_column_match=NAME needs a header, and skip_leading_rows=0 says there is none.");
    return read_decimal_targets(params->values[PARAM_DECIMAL_TARGET_TYPES], &format->decimal_targets, error) &&
           read_character(params, PARAM_QUOTE, &format->quote, error) &&
           read_character(params, PARAM_ESCAPE_CHAR, &format->escape, error) && read_delimiter(params, format, error) &&
           check_header_prefix(format, error) && read_record_pattern(params, format, error) &&
           read_value_rules(params, &format->values, error);
}

static bool check_writing(const Settings *settings, Error *error) {
    const char *disposition = params_text(settings->params, PARAM_WRITE_DISPOSITION);
    if (settings->delete_source_files && (settings->disposition == WRITE_TRUNCATE || settings->remove_deleted))
        return FAIL_PARAMETER(error, PARAM_DELETE_SOURCE_FILES,
                              "delete_source_files does not go with %s: the next run would erase the only copy.",
                              settings->remove_deleted ? "remove_deleted" : disposition);
    if (settings->replace_by.count && !settings->lineage)
        return FAIL_PARAMETER(error, PARAM_LINEAGE, "replace_by needs lineage, to know which rows an object gave.");
    bool needs_lineage =
        settings->disposition == REPLACE_FILE || settings->disposition == WRITE_MERGE || settings->remove_deleted;
    if (needs_lineage && !settings->lineage)
        return FAIL_PARAMETER(error, PARAM_LINEAGE, "%s needs lineage, to know which rows an object gave.",
                              settings->remove_deleted ? "remove_deleted" : disposition);
    return true;
}

bool settings_check_merge(const Settings *settings, const Schema *columns, Error *error) {
    Schema declared = {0};
    schema_assign(&declared, &settings->column_types);
    for (size_t i = 0; i < settings->type_hints.count; i++)
        schema_add(&declared, &settings->type_hints.fields[i]);
    bool ok = merge_settings_check(&settings->merge, columns, &declared, error);
    schema_free(&declared);
    return ok;
}

static char *describe(const Params *params) {
    json_t *object = json_object();
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        if (parameter_is_recorded(id) && params->values[id])
            json_object_set_new(object, PARAMETERS[id].name, tree_string(params->values[id]));
    /* It tells an undo that the objects come back only with their period. */
    const char *path = params->values[PARAM_DATA_PATH];
    if (path && template_has_parameters(text_of(path)))
        tree_set(object, PARAMETERS[PARAM_DATA_PATH].name, tree_string(path));
    /* It tells a later reading which groups are no columns. */
    tree_set(object, PARAMETERS[PARAM_TABLE_TEMPLATE].name, tree_string(params->routed_name));
    Buffer text = {0};
    tree_append(object, &text);
    json_decref(object);
    return buffer_take(&text);
}

static bool refuse_table_params(const Params *params, Error *error) {
    if (!params->values[PARAM_TABLE_PARAMS])
        return true;
    error_set(error, ERROR_USAGE, "table_params is for a load whose table is chosen by path_pattern.");
    return ADVISE(error, "Put one of the pattern's groups in the table's name, as in raw.{table}.") ||
           BLAME_PARAMETER(error, PARAM_TABLE_PARAMS);
}

bool settings_want_one_commit(const Params *params) {
    return params_choice(params, PARAM_WRITE_DISPOSITION) == WRITE_TRUNCATE ||
           strcmp(params_text(params, PARAM_ON_BAD_FILE), "ABORT") == 0;
}

static HiveMode read_hive_mode(const Params *params) {
    if (!params->values[PARAM_HIVE_PARTITIONING])
        return HIVE_UNSET;
    return params_bool(params, PARAM_HIVE_PARTITIONING) ? HIVE_ON : HIVE_OFF;
}

static bool has_group(const PathPattern *pattern, const char *name) {
    for (size_t i = 0; pattern && i < pattern->count; i++)
        if (strcasecmp(pattern->names[i], name) == 0)
            return true;
    return false;
}

static bool check_replace_by(const Settings *settings, Error *error) {
    const Schema *names = &settings->replace_by;
    if (names->count && settings->disposition == WRITE_MERGE)
        return FAIL_PARAMETER(
            error, PARAM_REPLACE_BY,
            "replace_by does not go with MERGE: the rows that it takes out may have replaced others.");
    for (size_t i = 0; settings->hive_partitioning == HIVE_OFF && i < names->count; i++)
        if (!has_group(settings->path_pattern, names->fields[i].name))
            return FAIL_PARAMETER(
                error, PARAM_REPLACE_BY,
                "replace_by names %s, which is no group of path_pattern, and hive_partitioning is off.",
                names->fields[i].name);
    return true;
}

bool settings_init_for_listing(Settings *settings, const Params *params, Error *error) {
    *settings = (Settings){
        .params = params,
        .text = describe(params),
        .hive_partitioning = read_hive_mode(params),
        .lineage = params_bool(params, PARAM_LINEAGE),
        .disposition = (Disposition)params_choice(params, PARAM_WRITE_DISPOSITION),
        .remove_deleted = params_bool(params, PARAM_REMOVE_DELETED),
        .assume_changed = params_bool(params, PARAM_ASSUME_CHANGED),
        .skips_duplicates = strcmp(params_text(params, PARAM_DUPLICATE_FILES), "SKIP") == 0,
        .allow_empty = params_bool(params, PARAM_ALLOW_EMPTY),
        .delete_source_files = params_bool(params, PARAM_DELETE_SOURCE_FILES),
        .max_bad_records = (uint64_t)params_count(params, PARAM_MAX_BAD_RECORDS, 0),
        .evolution_mode = (EvolutionMode)params_choice(params, PARAM_SCHEMA_EVOLUTION),
    };
    settings->is_one_commit = settings_want_one_commit(params);
    return path_pattern_compile(params, &settings->path_pattern, error) &&
           params_read_names(params, PARAM_REPLACE_BY, &settings->replace_by, error);
}

static bool read_rules(Settings *settings, Error *error) {
    ColumnRules *rules;
    bool ok = rule_settings_read(settings->params, &settings->schema, &settings->column_types, &rules, error);
    if (rules)
        rules->null_string = settings->format.null_string;
    settings->format.rules = rules;
    return ok && rule_settings_check_merge(rules, &settings->merge, error);
}

/* COLUMN, COLUMN:UNIT, or UNIT(COLUMN) as Iceberg's engines write it. */
static bool read_partition_column(const Params *params, Settings *settings, Error *error) {
    const char *given = params->values[PARAM_PARTITION_COLUMN];
    if (!given)
        return true;
    Text column = text_trim(text_of(given)), unit = text_of(PARTITIONING_NAMES[PARTITION_DAY]);
    const char *end = column.data + column.size, *colon = strrchr(given, ':'), *bracket = strchr(given, '(');
    if (colon) {
        unit = text_between(colon + 1, end);
        column = text_between(given, colon);
    } else if (bracket && text_ends_with(column, ")")) {
        unit = text_between(given, bracket);
        column = text_between(bracket + 1, end - 1);
    }
    settings->partition_column = text_copy(text_trim(column));
    for (size_t i = 0; *settings->partition_column && i < COUNT_OF(PARTITIONING_NAMES); i++) {
        settings->partition_unit = (Partitioning)i;
        if (text_is_word(text_trim(unit), PARTITIONING_NAMES[i]))
            return true;
    }
    return FAIL(error, ERROR_USAGE,
                "partition_column is a column, perhaps with :HOUR, :DAY, :MONTH or :YEAR after it, not \"%s\".",
                given) ||
           BLAME_PARAMETER(error, PARAM_PARTITION_COLUMN);
}

static void note_name(Text name, TextMap *names) {
    Buffer key = {0};
    name_key(name, &key);
    text_map_put(names, buffer_text(&key), 0);
    buffer_free(&key);
}

void settings_expect_columns(Settings *settings, const Schema *columns) {
    for (size_t i = 0; i < columns->count; i++)
        note_name(field_spelling(&columns->fields[i]), &settings->format.named_columns);
}

static void note_named_columns(Settings *settings) {
    settings_expect_columns(settings, &settings->column_types);
    settings_expect_columns(settings, &settings->merge.keys);
    settings_expect_columns(settings, &settings->merge.order);
    for (size_t i = 0; settings->format.rules && i < settings->format.rules->count; i++)
        note_name(text_of(settings->format.rules->items[i].source), &settings->format.named_columns);
}

bool settings_init_stored(Settings *settings, const Params *params, Error *error) {
    bool ok = refuse_table_params(params, error) && settings_init_for_listing(settings, params, error) &&
              check_replace_by(settings, error) && check_writing(settings, error) &&
              merge_settings_read(params, settings->disposition == WRITE_MERGE, &settings->merge, error) &&
              read_schema(params, PARAM_SCHEMA, &settings->schema, error) &&
              read_schema(params, PARAM_COLUMN_TYPES, &settings->column_types, error) &&
              read_schema(params, PARAM_TYPE_HINTS, &settings->type_hints, error) &&
              read_partition_column(params, settings, error) && read_format(params, &settings->format, error) &&
              read_rules(settings, error);
    if (ok)
        note_named_columns(settings);
    return ok;
}

bool settings_init(Settings *settings, const Params *params, Error *error) {
    return settings_init_stored(settings, params, error) && rule_settings_check_key(params, error);
}

void settings_free(Settings *settings) {
    const ValueRules *rules = &settings->format.values;
    time_zone_free((TimeZone *)rules->zone);
    free((TimePattern *)rules->date_pattern);
    free((TimePattern *)rules->time_pattern);
    free((void *)settings->format.more_null_markers);
    free((TimePattern *)rules->datetime_pattern);
    free((TimePattern *)rules->timestamp_pattern);
    column_rules_free((ColumnRules *)settings->format.rules);
    text_map_free(&settings->format.named_columns);
    schema_free(&settings->schema);
    schema_free(&settings->column_types);
    schema_free(&settings->type_hints);
    record_pattern_free((RecordPattern *)settings->format.record_pattern);
    schema_free(&settings->replace_by);
    merge_rule_free(&settings->merge);
    path_pattern_free(settings->path_pattern);
    free(settings->partition_column);
    free(settings->text);
    memset(settings, 0, sizeof *settings);
}

/* Mixes the text into the digest, whatever the order, and clears it. */
static void mix(unsigned char *digest, Buffer *text) {
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)buffer_string(text), text->size, hash);
    for (size_t i = 0; i < sizeof hash; i++)
        digest[i] ^= hash[i];
    buffer_clear(text);
}

Fingerprint settings_fingerprint(const Settings *settings, const Schema *schema) {
    unsigned char digest[SHA256_DIGEST_LENGTH] = {0};
    Buffer text = {0};
    buffer_append_string(&text, DRAY_VERSION);
    for (ParameterId id = 0; id < PARAM_COUNT; id++)
        if (parameter_is_recorded(id) && settings->params->values[id])
            buffer_printf(&text, "\n%s=%s", PARAMETERS[id].name, settings->params->values[id]);
    if (settings->withheld_bad_records)
        buffer_printf(&text, "\nless %ju", (uintmax_t)settings->withheld_bad_records);
    mix(digest, &text);
    for (const Field *field = schema->fields; field < schema->fields + schema->count; field++) {
        name_key(text_of(field->name), &text);
        field_describe_type(field, &text);
        buffer_append_string(&text, field->required ? " REQUIRED" : "");
        mix(digest, &text);
    }
    Fingerprint fingerprint = {0};
    buffer_append_hex(&text, digest, sizeof fingerprint.text / 2);
    memcpy(fingerprint.text, text.data, text.size);
    buffer_free(&text);
    return fingerprint;
}
