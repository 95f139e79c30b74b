#include "format/table/rows.h"

#include "base/memory.h"
#include "format/table/hive.h"
#include "format/table/value_errors.h"

static void set_hive_values(Rows *rows) {
    const DecodeJob *job = rows->job;
    rows->hive_values = job->hive_values.count ? NEW_ARRAY(RowConstant, rows->column_count) : NULL;
    for (size_t i = job->hive_values.count; i-- > 0;) {
        const Constant *constant = &job->hive_values.items[i];
        size_t column = constant_column(job->target, constant);
        if (column == NOT_FOUND || !constant->value || rows->hive_values[column].text)
            continue;
        const Field *field = &job->target->schema->fields[column];
        Column *parsed = &rows->hive_values[column].parsed;
        rows->hive_values[column].text = constant->value;
        column_init(parsed, field);
        if (field->origin != FIELD_UNTYPED && !field->child_count &&
            value_append_slowly(parsed, text_of(constant->value), &rows->rules) != PARSED_EXACT)
            column_truncate(parsed, 0);
    }
}

void rows_init(Rows *rows, const DecodeJob *job, const ValueRules *rules, const char *unit) {
    const Schema *schema = job->target->schema;
    *rows = (Rows){.job = job, .rules = *rules, .unit = unit, .column_count = schema->count};
    rows->records = (int64_t)(job->observations->rows + job->observations->bad_records);
    value_style_init(&rows->styles, job);
    set_hive_values(rows);
    rows->quick_types = NEW_ARRAY(uint8_t, schema->count);
    rows->limited = NEW_ARRAY(size_t, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (limits_apply(job->target->limits, field)) {
            rows->only_bars_nul =
                (rows->only_bars_nul || !rows->limited_count) && limits_only_bar_nul(job->target->limits, field);
            rows->limited[rows->limited_count++] = i;
        }
        bool quick = field->origin != FIELD_UNTYPED && value_rules_are_usual(rules, field);
        rows->quick_types[i] = (uint8_t)(quick ? field->type : TYPE_COUNT);
    }
}

/* The quick way would take 1.234 for a fraction, and hide the values that prove it to be one. */
void rows_set_delimiter(Rows *rows, char delimiter) {
    rows->styles.delimiter = delimiter;
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows->quick_types[i] == TYPE_FLOAT64)
            rows->quick_types[i] = TYPE_COUNT;
}

void rows_free(Rows *rows) {
    for (size_t i = 0; i < rows->column_count; i++)
        if (rows_constant(rows, i))
            column_free(&rows->hive_values[i].parsed);
    free(rows->hive_values);
    value_style_free(&rows->styles);
    free(rows->quick_types);
    free(rows->limited);
    free(rows->notes);
    buffer_free(&rows->rejected_column);
    buffer_free(&rows->layout);
    buffer_free(&rows->reason);
    buffer_free(&rows->remedy);
}

bool rows_begin_rejecting(Rows *rows, const char *column) {
    if (rows->rejected)
        return false;
    rows->rejected = true;
    buffer_clear(&rows->rejected_column);
    buffer_clear(&rows->reason);
    buffer_clear(&rows->remedy);
    buffer_append_string(&rows->rejected_column, column ? column : "");
    return true;
}

void rows_reject(Rows *rows, const char *column, const char *remedy, const char *format, ...) {
    if (!rows_begin_rejecting(rows, column))
        return;
    BUFFER_APPEND_ARGUMENTS(&rows->reason, format);
    buffer_append_string(&rows->remedy, remedy ? remedy : "Mend the object");
}

void rows_reject_encoding(Rows *rows, Encoding encoding, unsigned char byte) {
    const char *remedy = "Name the object's encoding with --encoding (Windows-1252, ISO-8859-1, UTF-16)";
    rows->rejected = false;
    if (encoding == ENCODING_GUESSED)
        rows_reject(rows, NULL, remedy, "the text is UTF-8 here, and was not before.");
    else if (encoding <= ENCODING_UTF8)
        rows_reject(rows, NULL, remedy, "the text is not valid UTF-8 (byte 0x%02X).", byte);
    else
        rows_reject(rows, NULL, remedy, "the text is not valid %s.", encoding_name(encoding));
}

void rows_reject_unknown(Rows *rows, Text name) {
    if (!rows_begin_rejecting(rows, NULL))
        return;
    buffer_append_string(&rows->reason, "the table has no column ");
    value_error_quote(name, &rows->reason);
    buffer_append_char(&rows->reason, '.');
    buffer_append_string(&rows->remedy, "Add new columns with --schema_evolution=SAFE, drop their values with "
                                        "--ignore_unknown_values");
}

void rows_check_limits(Rows *rows) {
    Buffer why = {0};
    for (size_t i = 0; i < rows->limited_count && !rows->rejected; i++) {
        const Column *column = &rows->batch->columns[rows->limited[i]];
        if (!limits_admit(rows->job->target->limits, column->field, column, rows->batch->rows, &why))
            rows_reject(rows, column->field->name, "Mend the value or the column", "%s", buffer_string(&why));
    }
    buffer_free(&why);
}

void rows_discard(Rows *rows) {
    if (rows->batch->absent)
        memset(batch_is_absent(rows->batch, rows->batch->rows, 0), 0, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        column_truncate(&rows->batch->columns[i], rows->batch->rows);
    rows->note_count = 0;
    rows->rejected = false;
}

void rows_add_caveat(Rows *rows, CaveatKind kind, uint64_t count, uint64_t line, const char *column) {
    observations_add_caveat(rows->job->observations, kind, count, "%s %s %ju, column %s", rows->job->name, rows->unit,
                            (uintmax_t)line, column);
}

static void keep_notes(Rows *rows, uint64_t line) {
    Observations *observations = rows->job->observations;
    for (const RowNote *note = rows->notes; note < rows->notes + rows->note_count; note++) {
        if (!note->name)
            observations_add_evidence(observations, note->column, note->evidence);
        else
            rows_add_caveat(rows, note->caveat, 1, line, note->name);
    }
    rows->note_count = 0;
}

static void describe_rejected(Rows *rows, uint64_t line, const char *remedy_ending, Error *error) {
    const char *column = buffer_string(&rows->rejected_column);
    error_set(error, ERROR_DATA, "%s %s %ju%s%s: %s", rows->job->name, rows->unit, (uintmax_t)line,
              *column ? ", column " : "", column, buffer_string(&rows->reason));
    error_set_remedy(error, "%s%s.", buffer_string(&rows->remedy), remedy_ending);
}

bool rows_fail_object(Rows *rows, uint64_t line, Error *error) {
    describe_rejected(rows, line, "", error);
    return false;
}

static bool reject(Rows *rows, uint64_t line, Text raw, Error *error) {
    const DecodeJob *job = rows->job;
    Observations *observations = job->observations;
    bool one_too_many = ++observations->bad_records > job->bad_records_allowed;
    if (observations->bad_records == 1 || one_too_many)
        describe_rejected(rows, line, ", or allow such rows with --max_bad_records", error);
    if (observations->bad_records == 1) {
        observations->first_bad_message = string_copy(error->message);
        observations->first_bad_remedy = string_copy(error->remedy);
    }
    if (one_too_many)
        return false;
    Reject dropped = {.line = line, .ordinal = rows->records, .reason = buffer_string(&rows->reason), .raw = raw};
    dropped.layout = (Text){buffer_string(&rows->layout), rows->layout.size};
    dropped.column = rows->rejected_column.size ? buffer_string(&rows->rejected_column) : NULL;
    rows_discard(rows);
    return !job->reject || job->reject(job->context, &dropped, error);
}

bool rows_end(Rows *rows, uint64_t line, Text raw, Error *error) {
    rows->records++;
    if (UNLIKELY(rows->limited_count) &&
        !(rows->only_bars_nul && rows->is_verbatim && !memchr(raw.data, '\0', raw.size)))
        rows_check_limits(rows);
    if (UNLIKELY(rows->rejected))
        return reject(rows, line, raw, error);
    if (UNLIKELY(rows->note_count))
        keep_notes(rows, line);
    rows->batch->ordinals[rows->batch->rows++] = rows->records;
    rows->job->observations->rows++;
    return true;
}
