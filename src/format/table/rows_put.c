/* What becomes of one value: it is stored, or counts as evidence for a wider type, or rejects its record. */
#include "base/memory.h"
#include "data/json_text.h"
#include "format/table/rows.h"
#include "format/table/value_errors.h"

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

static void reject(Rows *rows, const Field *field, bool is_nested, const Value *value) {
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
    if (parsed == PARSED_NOT)
        column_append_null(values);
    else if (parsed != PARSED_EXACT)
        add_note(rows, (RowNote){.caveat = (CaveatKind)parsed, .name = field->name});
    if (parsed != PARSED_NOT && value->sense == SENSE_SUGGESTED)
        add_note(rows, (RowNote){.caveat = CAVEAT_BORROWED_STYLE, .name = field->name});
    if (parsed == PARSED_NOT && value->sense != SENSE_PENDING &&
        !(widenings && calls_for_widening(rows, column, widenings, value)))
        reject(rows, field, column == NOT_FOUND, value);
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

void rows_put_null(Rows *rows, size_t column) {
    const RowConstant *constant = column < rows->column_count ? rows_constant(rows, column) : NULL;
    if (UNLIKELY(column >= rows->column_count))
        add_note(rows, (RowNote){.column = column, .evidence.seen = true});
    else if (LIKELY(!constant))
        rows_put_nested_null(rows, &rows->batch->columns[column]);
    else if (constant->parsed.length)
        column_append_from(&rows->batch->columns[column], &constant->parsed, 0);
    else
        rows_put_slowly(rows, column, text_of(constant->text), VALUE_CELL);
}

void rows_put_absent(Rows *rows, size_t column) {
    if (LIKELY(!rows->batch->absent) || column >= rows->column_count ||
        !rows->batch->columns[column].field->native.has_default || rows_constant(rows, column)) {
        rows_put_null(rows, column);
        return;
    }
    column_append_null(&rows->batch->columns[column]);
    *batch_is_absent(rows->batch, rows->batch->rows, column) = true;
}
