#include "format/table/rows.h"

#include "base/memory.h"
#include "data/json_text.h"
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
        rows->hive_values[column].fills_nulls = !constant->is_unasked;
        column_init(parsed, field);
        if (field->origin != FIELD_UNTYPED && !field->child_count &&
            value_append_slowly(parsed, text_of(constant->value), &rows->rules) != PARSED_EXACT)
            column_truncate(parsed, 0);
    }
}

void rows_init(Rows *rows, const DecodeJob *job, const ValueRules *rules, const char *unit) {
    const Schema *schema = job->target->schema;
    *rows = (Rows){.job = job, .rules = *rules, .unit = unit, .column_count = schema->count};
    rows->records = rows->earlier_records = (int64_t)(job->observations->rows + job->observations->bad_records);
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
        if (field->role == ROLE_NANOS && !rows->nanos)
            rows->nanos = NEW_ARRAY(uint16_t, schema->count);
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
    free(rows->nanos);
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

void rows_reject_encoding(Rows *rows, const char *encoding, unsigned char byte) {
    const char *remedy = "Name the object's encoding with --encoding (such as Windows-1252, Windows-1250 or CP932)";
    rows->rejected = false;
    if (strcmp(encoding, ENCODING_UTF8) == 0)
        rows_reject(rows, NULL, remedy, "the text is not valid UTF-8 (byte 0x%02X).", byte);
    else
        rows_reject(rows, NULL, remedy, "the text is not valid %s.", encoding);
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

void rows_keep_instead(Rows *rows, Text raw, Text layout) {
    rows->kept_raw = raw;
    rows->kept_layout = layout;
}

void rows_discard(Rows *rows) {
    rows->kept_raw = (Text){0};
    if (rows->batch->absent)
        memset(batch_is_absent(rows->batch, rows->batch->rows, 0), 0, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        column_truncate(&rows->batch->columns[i], rows->batch->rows);
    if (rows->nanos)
        memset(rows->nanos, 0, rows->column_count * sizeof *rows->nanos);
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

static void describe_rejected(Rows *rows, uint64_t line, int64_t record, const char *remedy_ending, Error *error) {
    const char *column = buffer_string(&rows->rejected_column);
    char number[32] = "";
    if (rows->shares_line)
        snprintf(number, sizeof number, ", record %jd", (intmax_t)(record - rows->earlier_records));
    error_set(error, ERROR_DATA, "%s %s %ju%s%s%s: %s", rows->job->name, rows->unit, (uintmax_t)line, number,
              *column ? ", column " : "", column, buffer_string(&rows->reason));
    error_set_remedy(error, "%s%s.", buffer_string(&rows->remedy), remedy_ending);
}

bool rows_fail_object(Rows *rows, uint64_t line, Error *error) {
    describe_rejected(rows, line, rows->records + 1, "", error);
    return false;
}

static bool reject(Rows *rows, uint64_t line, Text raw, Error *error) {
    const DecodeJob *job = rows->job;
    Observations *observations = job->observations;
    bool one_too_many = ++observations->bad_records > job->bad_records_allowed;
    if (observations->bad_records == 1 || one_too_many)
        describe_rejected(rows, line, rows->records, ", or allow such rows with --max_bad_records", error);
    if (observations->bad_records == 1) {
        observations->first_bad_message = string_copy(error->message);
        observations->first_bad_remedy = string_copy(error->remedy);
    }
    if (one_too_many)
        return false;
    Reject dropped = {.line = line, .ordinal = rows->records, .reason = buffer_string(&rows->reason), .raw = raw};
    dropped.layout = (Text){buffer_string(&rows->layout), rows->layout.size};
    if (rows->kept_raw.data || column_rules_conceal(job->rules)) {
        dropped.raw = rows->kept_raw.data ? rows->kept_raw : text_of("");
        dropped.layout = rows->kept_raw.data ? rows->kept_layout : text_of(LAYOUT_WITHHELD);
    }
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

typedef struct Value {
    Text text;
    ValueKind kind;
    Sense sense;
    Spelling spelling; /* unless it is meant as written */
} Value;

static void add_note(Rows *rows, RowNote note) {
    rows->notes = memory_grow(rows->notes, &rows->note_capacity, rows->note_count + 1, sizeof note);
    rows->notes[rows->note_count++] = note;
}

/* What a type other than text would read. */
static Text meaning_of(const Value *value, bool trims) {
    if (value->sense == SENSE_RESPELLED || value->sense == SENSE_SUGGESTED)
        return text_of(value->spelling.readings[0]);
    return trims || value->kind == VALUE_CELL ? text_trim(value->text) : value->text;
}

/* 12E3 is an article's code more often than 12000, which programs write as 1.2E4 or 12e+3. */
static bool is_code(Text text) {
    size_t digits = 0;
    while (digits < text.size && is_digit(text.data[digits]))
        digits++;
    return digits && digits + 1 < text.size && (text.data[digits] | 0x20) == 'e' && is_digit(text.data[digits + 1]);
}

static void make_sense(Rows *rows, size_t column, const Field *field, Value *value) {
    value->sense = SENSE_AS_WRITTEN;
    bool is_guessed = !field || field->origin == FIELD_UNTYPED ||
                      (field->origin == FIELD_INFERRED && type_in(field->type, TYPES_NUMBER));
    if (value->kind == VALUE_CELL && is_guessed && is_code(meaning_of(value, false)))
        value->kind = VALUE_TEXT;
    if (value->kind <= VALUE_STRING)
        value->sense = value_style_read(&rows->styles, column, field, meaning_of(value, false), &value->spelling);
}

static Evidence weigh(const Rows *rows, const Value *value, TypeSet candidates) {
    Evidence evidence = {.seen = true, .has_value = true, .has_bare = value->kind != VALUE_STRING};
    evidence.types = value->kind == VALUE_CELL || value->kind == VALUE_SPECIAL || value->kind == VALUE_TEXT
                         ? TYPE_BIT(TYPE_STRING)
                         : TYPES_TEXT;
    evidence.has_nested = value->kind == VALUE_NESTED;
    evidence.has_doubt = value->sense == SENSE_OPEN;
    if (evidence.has_doubt)
        evidence.types_if_told = value_types(text_of(value->spelling.readings[0]), &rows->rules, TYPES_INFERABLE);
    else if (value->kind <= VALUE_NUMBER)
        evidence.types |= value_types(meaning_of(value, false), &rows->rules, candidates);
    else if (value->kind <= VALUE_BOOL)
        evidence.types |= TYPE_BIT(value->kind == VALUE_BOOL ? TYPE_BOOL : TYPE_FLOAT64);
    return evidence;
}

/* Notes the value as evidence, if one of the types that the column may become holds it and all such values so far. */
static bool calls_for_widening(Rows *rows, size_t column, TypeSet widenings, const Value *value) {
    Evidence before = observations_evidence(rows->job->observations, column);
    TypeSet candidates = before.has_value ? before.types : widenings;
    Evidence evidence = weigh(rows, value, candidates | before.types_if_told);
    evidence.types_if_told |= evidence.types;
    evidence.types &= candidates;
    if (evidence.types)
        add_note(rows, (RowNote){.column = column, .evidence = evidence});
    return evidence.types != 0;
}

static Parsed store_json(Column *values, const Value *value, const ValueRules *rules) {
    if (value->kind == VALUE_SPECIAL)
        return PARSED_NOT;
    if (value->kind == VALUE_CELL) {
        Parsed parsed = value_append_slowly(values, value->text, rules);
        if (parsed != PARSED_NOT || values->field->origin == FIELD_DECLARED)
            return parsed;
    }
    if (value->kind <= VALUE_STRING)
        json_quote(value->text, &values->bytes);
    else
        buffer_append_text(&values->bytes, value->text);
    column_end_at(values, values->bytes.size);
    return PARSED_EXACT;
}

static Parsed store(Rows *rows, Column *values, const Value *value) {
    const Field *field = values->field;
    if (field->type == TYPE_STRING)
        return value_append_slowly(values, value->text, &rows->rules);
    if (field->type == TYPE_JSON)
        return store_json(values, value, &rows->rules);
    if (value->kind == VALUE_SPECIAL && field->type == TYPE_FLOAT64) {
        char first = value->text.data[0];
        COLUMN_APPEND(values, double,
                      first == 'N'   ? __builtin_nan("")
                      : first == '-' ? -__builtin_inf()
                                     : __builtin_inf());
        return PARSED_EXACT;
    }
    if (value->sense == SENSE_OPEN || value->kind >= VALUE_NESTED || field->child_count ||
        (field->type == TYPE_BYTES && value->kind > VALUE_STRING))
        return PARSED_NOT;
    return value_append_slowly(values, meaning_of(value, field->origin == FIELD_DECLARED), &rows->rules);
}

static void reject_value(Rows *rows, const Field *field, bool is_nested, const Value *value) {
    if (!rows_begin_rejecting(rows, field->name))
        return;
    Evidence evidence = weigh(rows, value, TYPES_INFERABLE);
    if (value->sense == SENSE_OPEN)
        value_error_explain_doubt(field, value->text, value->spelling.doubt, &rows->reason, &rows->remedy);
    else
        value_error_explain(field, value->text, evidence, &rows->reason, &rows->remedy);
    if ((is_nested && !type_in(field->type, TYPES_TEMPORAL)) || field->child_count) {
        buffer_clear(&rows->remedy);
        buffer_append_string(&rows->remedy, "Nested types do not widen: declare the whole column with --column_types, "
                                            "as JSON or with wider fields");
    }
}

void rows_put_nanos(Rows *rows, size_t column, int nanos) {
    const Target *target = rows->job->target;
    if (target->nanos_partners[column] != NOT_FOUND)
        rows->nanos[column] = (uint16_t)nanos;
    else if (target_may_add_nanos(target, column))
        add_note(rows, (RowNote){.column = column, .evidence = {.seen = true, .has_nanos = true}});
    else
        add_note(rows, (RowNote){.caveat = CAVEAT_TIME_CUT, .name = target->schema->fields[column].name});
}

/* Returns what is still to be said of the value. */
static Parsed keep_nanos(Rows *rows, size_t column, const Value *value, Parsed parsed) {
    const Target *target = rows->job->target;
    if (column == NOT_FOUND || (target->nanos_partners[column] == NOT_FOUND && !target_may_add_nanos(target, column)))
        return parsed;
    bool is_all;
    int nanos = value_nanos(&target->schema->fields[column], meaning_of(value, true), &rows->rules, &is_all);
    if (nanos)
        rows_put_nanos(rows, column, nanos);
    if (parsed == PARSED_TIME_CUT && !is_all && target->schema->fields[column].origin != FIELD_DECLARED)
        rows_reject(rows, target->schema->fields[column].name,
                    "Declare the column with --column_types, as STRING to keep them or as a time to cut them",
                    "the time has digits past the nanosecond.");
    return parsed == PARSED_TIME_CUT && is_all ? PARSED_EXACT : parsed;
}

static void put(Rows *rows, Column *values, size_t column, TypeSet widenings, Value *value) {
    const Field *field = values->field;
    bool blank = value->kind == VALUE_CELL && !text_trim(value->text).size;
    if (blank && field->type != TYPE_STRING && field->type != TYPE_BYTES) {
        rows_put_nested_null(rows, values);
        return;
    }
    make_sense(rows, column, field, value);
    bool outgrown = field->origin == FIELD_UNTYPED
                        ? !blank
                        : field->type == TYPE_STRING && value->kind == VALUE_NESTED && type_in(TYPE_JSON, widenings);
    Parsed parsed = outgrown || value->sense == SENSE_PENDING ? PARSED_NOT : store(rows, values, value);
    if (parsed == PARSED_TIME_CUT || parsed == PARSED_REPEATED_HOUR)
        parsed = keep_nanos(rows, column, value, parsed);
    if (parsed == PARSED_NOT)
        column_append_null(values);
    else if (parsed != PARSED_EXACT)
        add_note(rows, (RowNote){.caveat = (CaveatKind)parsed, .name = field->name});
    if (parsed != PARSED_NOT && value->sense == SENSE_SUGGESTED)
        add_note(rows, (RowNote){.caveat = CAVEAT_BORROWED_STYLE, .name = field->name});
    if (parsed == PARSED_NOT && value->sense != SENSE_PENDING &&
        !(widenings && calls_for_widening(rows, column, widenings, value)))
        reject_value(rows, field, column == NOT_FOUND, value);
}

static void put_in_new_column(Rows *rows, size_t column, Value *value) {
    make_sense(rows, column, NULL, value);
    if (value->sense == SENSE_PENDING || (value->kind == VALUE_CELL && !text_trim(value->text).size))
        rows_put_null(rows, column);
    else
        calls_for_widening(rows, column, TYPES_INFERABLE, value);
}

void rows_put_slowly(Rows *rows, size_t column, Text text, ValueKind kind) {
    Value value; /* not zeroed, since the spelling is large and seldom used */
    value.text = text;
    value.kind = kind;
    if (column >= rows->column_count) {
        put_in_new_column(rows, column, &value);
        return;
    }
    Column *values = &rows->batch->columns[column];
    put(rows, values, column, rows->job->target->widenings[column], &value);
    if (rows->styles.delimiter && values->field->type == TYPE_FLOAT64)
        rows->quick_types[column] = value_style_trust_points(&rows->styles, column) ? TYPE_FLOAT64 : TYPE_COUNT;
}

void rows_put_nested(Rows *rows, Column *values, Text text, ValueKind kind) {
    put(rows, values, NOT_FOUND, 0, &(Value){.text = text, .kind = kind});
}

void rows_put_nested_null(Rows *rows, Column *values) {
    if (UNLIKELY(values->field->required))
        rows_reject(rows, values->field->name, NULL, "the column is REQUIRED, and there is no value.");
    column_append_null(values);
}

static void put_constant(Rows *rows, size_t column, const RowConstant *constant) {
    if (constant->parsed.length)
        column_append_from(&rows->batch->columns[column], &constant->parsed, 0);
    else
        rows_put_slowly(rows, column, text_of(constant->text), VALUE_CELL);
}

void rows_put_null(Rows *rows, size_t column) {
    const RowConstant *constant = column < rows->column_count ? rows_constant(rows, column) : NULL;
    if (UNLIKELY(column >= rows->column_count))
        add_note(rows, (RowNote){.column = column, .evidence.seen = true});
    else if (LIKELY(!constant) || !constant->fills_nulls)
        rows_put_nested_null(rows, &rows->batch->columns[column]);
    else
        put_constant(rows, column, constant);
}

static void put_nanos_of(Rows *rows, size_t time_column, Column *values) {
    const Column *times = &rows->batch->columns[time_column];
    if (times->length > rows->batch->rows && bit_is_set(times->validity, rows->batch->rows))
        COLUMN_APPEND(values, int64_t, rows->nanos[time_column]);
    else
        column_append_null(values);
    rows->nanos[time_column] = 0;
}

void rows_put_absent(Rows *rows, size_t column) {
    if (UNLIKELY(rows->nanos != NULL) && column < rows->column_count &&
        rows->batch->columns[column].field->role == ROLE_NANOS &&
        rows->job->target->nanos_partners[column] != NOT_FOUND) {
        put_nanos_of(rows, rows->job->target->nanos_partners[column], &rows->batch->columns[column]);
        return;
    }
    if (column < rows->column_count && rows_constant(rows, column)) {
        put_constant(rows, column, rows_constant(rows, column));
        return;
    }
    if (LIKELY(!rows->batch->absent) || column >= rows->column_count ||
        !rows->batch->columns[column].field->native.has_default) {
        rows_put_null(rows, column);
        return;
    }
    column_append_null(&rows->batch->columns[column]);
    *batch_is_absent(rows->batch, rows->batch->rows, column) = true;
}
