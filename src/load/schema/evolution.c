#include "load/schema/evolution.h"

#include <strings.h>

#include "base/memory.h"
#include "data/name.h"
#include "format/table/value_errors.h"
#include "format/typed/durations.h"
#include "load/schema/distinct_names.h"
#include "load/schema/order_shape.h"
#include "load/schema/rule_check.h"
#include "load/schema/type_hints.h"
#include "load/schema/widening.h"

static size_t find_key(const TextMap *by_key, const char *name) {
    Buffer key = {0};
    name_key(text_of(name), &key);
    size_t index = text_map_get(by_key, buffer_text(&key));
    buffer_free(&key);
    return index;
}

static void put_key(TextMap *by_key, const char *name, size_t index) {
    Buffer key = {0};
    name_key(text_of(name), &key);
    text_map_put(by_key, buffer_text(&key), index);
    buffer_free(&key);
}

static void add_other_keys(const Evolution *evolution, TextMap *by_key) {
    if (evolution->run->session.destination)
        distinct_names_add_keys(evolution->run->session.destination->driver->dialect, &evolution->shape.schema, by_key);
}

/* A re-sync infers the types afresh, as after a reset. */
static bool forgets_type(const Evolution *evolution, const Field *stored) {
    const Settings *settings = &evolution->run->settings;
    return settings->is_resync && evolution->erases_rows && !evolution->shape.is_declared && stored &&
           !stored->child_count && stored->role <= ROLE_SOURCE && !stored->unit && !stored->is_partition_key &&
           !stored->native.is_foreign && !stored->native.has_default && !type_hint_find(&settings->type_hints, stored);
}

static size_t add_column(Evolution *evolution, const Field *field, const Field *stored) {
    size_t index = evolution->shape.schema.count;
    Field marked = *field;
    if (forgets_type(evolution, stored))
        marked = (Field){field->name,
                         field->source,
                         TYPE_STRING,
                         FIELD_UNTYPED,
                         .role = field->role,
                         .spread = field->spread,
                         .required = field->required,
                         .key_check = field->key_check,
                         .id = field->id};
    rule_check_mark(evolution->run, &marked);
    schema_add(&evolution->shape.schema, &marked);
    evolution->columns =
        memory_grow(evolution->columns, &evolution->column_capacity, index + 1, sizeof(EvolvingColumn));
    evolution->columns[index] = (EvolvingColumn){.stored = stored};
    if (evolution->erases_rows)
        evolution->shape.schema.fields[index].styles = 0;
    if (evolution->erases_rows || !evolution->run->session.table.loaded_files)
        evolution->shape.schema.fields[index].order_shape = ORDER_SHAPE_NONE;
    put_key(&evolution->by_key, field->name, index);
    evolution->revision++;
    return index;
}

static bool has_stored_values(const Evolution *evolution, size_t index) {
    const Field *stored = evolution->columns[index].stored;
    return stored && stored->origin != FIELD_UNTYPED && evolution->run->session.table.has_rows &&
           !evolution->erases_rows;
}

/* Whether the change gives values a spelling. */
static bool spelling_is_at_stake(const Field *from, const Field *to) {
    return type_in(to->type, TYPES_TEXT) && !type_in(from->type, TYPES_TEXT | TYPE_BIT(TYPE_BYTES)) &&
           !from->child_count;
}

static bool survives(const Evolution *evolution, size_t index, const Field *to, bool *result, Error *error) {
    Destination *destination = evolution->run->session.destination;
    *result = true;
    const Field *stored = evolution->columns[index].stored;
    if (!has_stored_values(evolution, index) || field_same_type(stored, to))
        return true;
    if (!destination->driver->can_convert(destination, &evolution->run->session.table, stored, to, result, error))
        return false;
    if (!spelling_is_at_stake(stored, to))
        return true;
    if (*result && evolution->prepare_text)
        return evolution->prepare_text(evolution->run, stored->name, result, error);
    *result = false;
    log_printf(evolution->run->request->log, LOG_WARNING, "Column %s of %s cannot become text in this warehouse.",
               stored->name, evolution->run->session.table.id);
    return true;
}

/* Gives a column the type that the user declares. */
static bool declare(Evolution *evolution, size_t index, const Field *declared, Error *error) {
    const Field *current = &evolution->shape.schema.fields[index];
    Field field =
        *(field_same_type(current, declared) && (!declared->child_count || current->native.is_foreign) ? current
                                                                                                       : declared);
    field.origin = FIELD_DECLARED;
    field.native.has_default = current->native.has_default;
    field.required = current->required || declared->required;
    /* The destination would take stored times for UTC. */
    bool needs_zone =
        field.type == TYPE_TIMESTAMP && current->type != TYPE_TIMESTAMP && evolution->run->settings.format.values.zone;
    bool possible = false;
    if (!(needs_zone && has_stored_values(evolution, index)) && !survives(evolution, index, &field, &possible, error))
        return false;
    if (possible) {
        schema_retype(&evolution->shape.schema, index, &field);
        return true;
    }
    Buffer type = {0};
    field_describe_type(declared, &type);
    const char *table = evolution->run->session.table.id;
    error_set(error, ERROR_TABLE, "Column %s of %s cannot become %s: values that it holds would change.", current->name,
              table, buffer_string(&type));
    buffer_free(&type);
    if (spelling_is_at_stake(current, declared))
        return ADVISE(error, "Load into a new table, or change the column yourself.");
    const Destination *destination = evolution->run->session.destination;
    if (destination->driver->changes_tables_apart || !evolution->run->session.table.shape.has_lineage)
        return ADVISE(error, "To load every object again with that type, run: dray reset %s", table);
    return ADVISE(error, "To load every object again with that type, give --resync.");
}

/* The declared columns come first, since objects without a header fill them by position. */
static bool add_known_columns(Evolution *evolution, Error *error) {
    const Schema *stored = &evolution->run->session.table.shape.schema, *declared = &evolution->run->settings.schema;
    bool *is_added = NEW_ARRAY(bool, stored->count);
    bool ok = true;
    for (const Field *field = declared->fields; ok && field < declared->fields + declared->count; field++) {
        size_t found = schema_find(stored, field->name);
        const Field *existing = found == NOT_FOUND ? NULL : &stored->fields[found];
        size_t index = add_column(evolution, existing ? existing : field, existing);
        if (!existing)
            continue;
        is_added[found] = true;
        bool has_evolved = existing->origin == FIELD_INFERRED &&
                           type_in(existing->type, widenings_allowed(field, evolution->evolution_mode));
        if (!has_evolved && !evolution->run->settings.keeps_types &&
            schema_find(&evolution->run->settings.column_types, field->name) == NOT_FOUND)
            ok = declare(evolution, index, field, error);
    }
    for (size_t i = 0; i < stored->count; i++)
        if (!is_added[i])
            add_column(evolution, &stored->fields[i], &stored->fields[i]);
    free(is_added);
    add_other_keys(evolution, &evolution->by_key);
    return ok;
}

static bool pin_column_types(Evolution *evolution, Error *error) {
    const Schema *types = &evolution->run->settings.column_types;
    for (const Field *field = types->fields; field < types->fields + types->count; field++) {
        size_t index = find_key(&evolution->by_key, field->name);
        if (index == NOT_FOUND || evolution->columns[index].is_pinned)
            continue;
        evolution->columns[index].is_pinned = true;
        if (!declare(evolution, index, field, error))
            return false;
    }
    return true;
}

bool evolution_start(Evolution *evolution, const LoadRun *run, bool can_read_all_again, TextPreparation *prepare_text,
                     Error *error) {
    const Settings *settings = &run->settings;
    uint64_t revision = evolution->revision;
    evolution_free(evolution);
    *evolution = (Evolution){.run = run,
                             .prepare_text = prepare_text,
                             .shape = run->session.table.shape,
                             .evolution_mode = settings->evolution_mode,
                             .revision = revision + 1};
    TableShape *shape = &evolution->shape;
    shape->schema = (Schema){0};
    shape->has_lineage |= settings->lineage;
    shape->has_row_key |= settings->disposition == REPLACE_FILE;
    shape->is_declared |= settings->schema.count > 0;
    if (run->session.address.names_partition)
        shape->partitioning = run->session.address.partitioning;
    if (evolution->evolution_mode == EVOLUTION_UNSET)
        evolution->evolution_mode = shape->is_declared ? EVOLUTION_NONE : EVOLUTION_SAFE;
    /* Where a table changes before its commit, the old rows must survive the change, in case that commit fails. */
    evolution->erases_rows = settings->disposition == WRITE_TRUNCATE && !run->session.address.names_partition &&
                             !(run->session.destination && run->session.destination->driver->changes_tables_apart);
    evolution->may_reload = !shape->is_settled && can_read_all_again && settings->lineage;
    return add_known_columns(evolution, error) && pin_column_types(evolution, error);
}

void evolution_assign(Evolution *to, const Evolution *from) {
    evolution_free(to);
    *to = *from;
    size_t count = to->column_capacity = from->shape.schema.count;
    to->shape.schema = (Schema){0};
    schema_assign(&to->shape.schema, &from->shape.schema);
    to->by_key = (TextMap){0};
    to->columns = NEW_ARRAY(EvolvingColumn, count);
    for (size_t i = 0; i < count; i++) {
        to->columns[i] = from->columns[i];
        put_key(&to->by_key, to->shape.schema.fields[i].name, i);
    }
    add_other_keys(to, &to->by_key);
}

void evolution_free(Evolution *evolution) {
    schema_free(&evolution->shape.schema);
    text_map_free(&evolution->by_key);
    free(evolution->columns);
    *evolution = (Evolution){0};
}

static TypeSet widenings_of(const Evolution *evolution, size_t index) {
    const Field *field = &evolution->shape.schema.fields[index];
    const EvolvingColumn *column = &evolution->columns[index];
    if (column->is_pinned || field->is_partition_key)
        return 0;
    bool is_first_load = !evolution->run->session.table.shape.is_settled &&
                         (evolution->may_reload || !has_stored_values(evolution, index));
    bool is_free = is_first_load || !column->stored || column->stored->origin == FIELD_UNTYPED ||
                   forgets_type(evolution, column->stored);
    if (is_free && field->origin != FIELD_DECLARED)
        return widenings_when_free(field);
    return widenings_allowed(field, evolution->evolution_mode) & ~column->barred;
}

static bool accepts_new_columns(const Evolution *evolution) {
    const Settings *settings = &evolution->run->settings;
    if (!evolution->shape.is_declared && !evolution->run->session.table.shape.is_settled)
        return true;
    return evolution->evolution_mode != EVOLUTION_NONE &&
           !(settings->evolution_mode == EVOLUTION_UNSET && settings->format.ignore_unknown_values);
}

static bool is_empty(const Evolution *evolution) {
    return !evolution->run->session.table.has_rows || evolution->erases_rows;
}

void evolution_make_target(const Evolution *evolution, Target *target) {
    target_init(target, &evolution->shape.schema);
    add_other_keys(evolution, &target->by_key);
    for (size_t i = 0; i < evolution->shape.schema.count; i++)
        target->widenings[i] = widenings_of(evolution, i);
    if (evolution->run->settings.schema.count)
        target->position_count = evolution->run->settings.schema.count;
    if (evolution->run->session.destination)
        target->limits = &evolution->run->session.destination->driver->dialect->values;
    target->is_declared = evolution->shape.is_declared;
    target->accepts_new_columns = accepts_new_columns(evolution);
    target->is_empty = is_empty(evolution);
    target->is_new = !evolution->run->session.table.shape.is_settled;
    target->accepts_folder_columns = target->accepts_new_columns || target->is_new;
    target->accepts_foreign_objects = evolution->run->settings.evolution_mode == EVOLUTION_ANY;
}

/* Where an earlier object has already taken the column another way, this one is left to the next attempt. */
static bool widen(Evolution *evolution, size_t index, Evidence evidence, Error *error) {
    const Field *field = &evolution->shape.schema.fields[index];
    for (TypeSet wanted; (wanted = widenings_wanted(field, evidence) & widenings_of(evolution, index));) {
        Field wider = {
            .type = evidence_choose(evidence, wanted), .origin = FIELD_INFERRED, .required = field->required};
        const Field *stored = evolution->columns[index].stored;
        bool possible = !has_stored_values(evolution, index);
        /* Text would not be the objects' own, so a reload is better where one can be had. */
        bool may_convert =
            !possible && (!evolution->may_reload || type_in(wider.type, widenings_allowed(stored, EVOLUTION_SAFE)));
        if (may_convert && !survives(evolution, index, &wider, &possible, error))
            return false;
        evolution->revision++;
        if (possible || evolution->may_reload) {
            evolution->needs_reload |= !possible;
            evolution->columns[index].if_told = wider.type == TYPE_STRING && evidence.has_doubt
                                                    ? evidence.types_if_told & ~evidence.types & ~TYPES_TEXT
                                                    : 0;
            schema_retype(&evolution->shape.schema, index, &wider);
            return true;
        }
        evolution->columns[index].barred |= TYPE_BIT(wider.type);
    }
    return true;
}

/* Growth keeps every stored value, so it needs no check. */
static void grow(Evolution *evolution, size_t index, const Field *typed) {
    Field *field = &evolution->shape.schema.fields[index];
    if (durations_need_units(field, typed, is_empty(evolution))) {
        durations_take_units(field, typed, is_empty(evolution));
        evolution->revision++;
    }
    if (!field_would_grow(field, typed, accepts_new_columns(evolution)))
        return;
    Arena arena = {0};
    Field grown = field_grow(field, typed, accepts_new_columns(evolution), &arena);
    schema_retype(&evolution->shape.schema, index, &grown);
    arena_free(&arena);
    evolution->revision++;
}

static void note_spelling(Evolution *evolution, size_t index, const char *spelling) {
    Schema *schema = &evolution->shape.schema;
    if (!spelling || schema->fields[index].source)
        return;
    schema->fields[index].source = arena_string(&schema->arena, spelling);
    evolution->revision++;
}

static void note_styles(Evolution *evolution, size_t index, ValueStyles styles) {
    Field *field = &evolution->shape.schema.fields[index];
    ValueStyles news = styles & (ValueStyles)~field->styles;
    if (!news || (field->type == TYPE_STRING && field->origin != FIELD_UNTYPED))
        return;
    field->styles |= news;
    static const ValueStyles PAIRS[] = {STYLES_NUMBER, STYLES_DATE};
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        evolution->style_conflicts += (news & PAIRS[i]) && (field->styles & PAIRS[i]) == PAIRS[i];
    evolution->revision++;
}

/* Objects that are read side by side may each have made the same name of a different spelling. Returns the column that
 * is this field's, or else NOT_FOUND and a free name. The name is empty where the spelling was stored with escapes,
 * and only the next reading can number it. */
static size_t find_new_column(const Evolution *evolution, const Field *field, size_t first_new, Buffer *name) {
    Text spelling = field_spelling(field);
    buffer_append_string(name, field->name);
    for (size_t number = 1;; number++) {
        size_t index = find_key(&evolution->by_key, buffer_string(name));
        if (index == NOT_FOUND
                ? !name_is_reserved(buffer_string(name))
                : index >= first_new && field_answers_to(&evolution->shape.schema.fields[index], spelling))
            return index;
        buffer_clear(name);
        name_clean(spelling, name);
        if (!text_starts_with(text_of(field->name), buffer_string(name))) {
            buffer_clear(name);
            return NOT_FOUND;
        }
        if (number > 1)
            buffer_printf(name, "_%zu", number);
    }
}

static bool add_new_column(Evolution *evolution, const Field *field, size_t *index, Error *error) {
    Arena arena = {0};
    const Destination *destination = evolution->run->session.destination;
    Field distinct = destination
                         ? distinct_name_field(destination->driver->dialect, &evolution->shape.schema, field, &arena)
                         : *field;
    *index = add_column(evolution, &distinct, NULL);
    put_key(&evolution->by_key, field->name, *index);
    arena_free(&arena);
    return pin_column_types(evolution, error);
}

static bool find_or_add(Evolution *evolution, const Field *field, size_t first_new, size_t *index, Error *error) {
    Buffer name = {0};
    *index = find_new_column(evolution, field, first_new, &name);
    Field named = *field;
    named.name = buffer_string(&name);
    if (!field->source && strcmp(named.name, field->name) != 0)
        named.source = field->name;
    bool ok = *index != NOT_FOUND || !name.size || evolution->shape.schema.count == MAX_COLUMNS ||
              add_new_column(evolution, &named, index, error);
    buffer_free(&name);
    return ok;
}

/* A nested column of a typed object keeps its own type, and so does one of hashes. Hints go by the objects' names. */
static void take_hint(Evolution *evolution, size_t index, Evidence evidence) {
    const Field *field = &evolution->shape.schema.fields[index];
    if (field->origin != FIELD_UNTYPED || (evidence.typed && evidence.typed->child_count))
        return;
    const ColumnRules *rules = evolution->run->settings.format.rules;
    const Rule *rule = rules ? column_rules_filling(rules, field_spelling(field)) : NULL;
    Field unrenamed = *field;
    unrenamed.name = rule && rule->kind == RULE_RENAME ? rule->source : field->name;
    const Field *hint = type_hint_find(&evolution->run->settings.type_hints, &unrenamed);
    if (!hint || column_rules_fate(rules, field) == FATE_HASHED)
        return;
    Field typed = *hint;
    const Destination *destination = evolution->run->session.destination;
    /* Some warehouses keep a BIGNUMERIC as text, though their own decimals have this many digits. */
    if (typed.type == TYPE_BIGNUMERIC && typed.precision && typed.precision <= NUMERIC_PRECISION) {
        if (destination && !destination->driver->dialect->caps_numeric_scale)
            typed.type = TYPE_NUMERIC;
        else
            typed.precision = typed.scale = 0;
    }
    schema_retype(&evolution->shape.schema, index, &typed);
    evolution->revision++;
}

bool evolution_adapt(Evolution *evolution, const Observations *observations, size_t target_width, Error *error) {
    rule_set_merge(&evolution->rules_met, observations->rules_met);
    for (size_t column = 0; column < MAX(observations->evidence_count, observations->styles.count); column++) {
        Evidence evidence = observations_evidence(observations, column);
        size_t index = column < target_width ? column : NOT_FOUND;
        if (index == NOT_FOUND && evidence.seen &&
            !find_or_add(evolution, &observations->new_columns.fields[column - target_width], target_width, &index,
                         error))
            return false;
        if (index == NOT_FOUND)
            continue;
        if (column >= target_width)
            take_hint(evolution, index, evidence);
        /* Its values were weighed without its type, and are read again with it. */
        if (column >= target_width && evolution->shape.schema.fields[index].origin == FIELD_DECLARED)
            continue;
        evolution->columns[index].needs_nanos |= evidence.has_nanos;
        note_spelling(evolution, index, evidence.spelling);
        if (evidence.typed)
            grow(evolution, index, evidence.typed);
        if (!widen(evolution, index, evidence, error))
            return false;
        note_styles(evolution, index, column < observations->styles.count ? observations->styles.items[column] : 0);
    }
    return true;
}

static bool add_nanos_column(Evolution *evolution, size_t time, Error *error) {
    const char *time_name = evolution->shape.schema.fields[time].name;
    Buffer name = {0};
    buffer_printf(&name, "%s_nanos", time_name);
    for (size_t stem = name.size, number = 2; find_key(&evolution->by_key, buffer_string(&name)) != NOT_FOUND;
         number++) {
        name.size = stem;
        buffer_printf(&name, "_%zu", number);
    }
    Field field = {buffer_string(&name), time_name, TYPE_INT64, FIELD_INFERRED, .role = ROLE_NANOS};
    size_t index;
    bool ok = add_new_column(evolution, &field, &index, error);
    buffer_free(&name);
    return ok;
}

bool evolution_add_nanos(Evolution *evolution, Error *error) {
    const Schema *schema = &evolution->shape.schema;
    for (size_t i = 0; i < schema->count; i++) {
        bool is_needed = evolution->columns[i].needs_nanos && type_in(schema->fields[i].type, TYPES_TEMPORAL);
        evolution->columns[i].needs_nanos = false;
        if (is_needed && schema->count < MAX_COLUMNS && !add_nanos_column(evolution, i, error))
            return false;
    }
    return true;
}

const char *evolution_unused_column_type(const Evolution *evolution) {
    const Schema *types = &evolution->run->settings.column_types;
    for (size_t i = 0; i < types->count; i++)
        if (find_key(&evolution->by_key, types->fields[i].name) == NOT_FOUND &&
            !merge_rule_ranks_by(&evolution->run->settings.merge, types->fields[i].name))
            return types->fields[i].name;
    return NULL;
}

static void log_ambiguous(const Evolution *evolution, const char *name, TypeSet if_told) {
    char *message = string_printf("Column %s is STRING: its %s are ambiguous, and dray does not guess.", name,
                                  if_told & TYPES_NUMBER ? "numbers" : "dates");
    Buffer remedy = {0};
    value_error_advise_setting(type_first(if_told), &remedy);
    buffer_append_string(&remedy, evolution->run->session.destination ? ", with --resync." : ".");
    log_with_remedy(evolution->run->request->log, LOG_WARNING, message, buffer_string(&remedy));
    buffer_free(&remedy);
    free(message);
}

/* Values that were stored under another type have no known shape. */
static bool check_order_shape(const Evolution *evolution, size_t index, Error *error) {
    const Field *field = &evolution->shape.schema.fields[index];
    bool has_become_text = has_stored_values(evolution, index) && evolution->columns[index].stored->type != TYPE_STRING;
    if (!order_shape_matters(field) || (field->order_shape != ORDER_SHAPE_MIXED && !has_become_text))
        return true;
    error_set(error, ERROR_USAGE,
              "The order column %s is text whose values differ in length or shape, so an older change could win, as 9 "
              "would over 10.",
              field->name);
    return ADVISE(error,
                  "If a word such as NULL stands for no value, give --null_marker. Otherwise declare the type, as in "
                  "--column_types=%s:INT64, or as STRING to order it by its bytes.",
                  field->name) ||
           BLAME_PARAMETER(error, PARAM_MERGE_ORDER_BY);
}

bool evolution_check_order(const Evolution *evolution, Error *error) {
    const Schema *order = &evolution->run->settings.merge.order;
    for (size_t i = 0; i < order->count; i++) {
        size_t index = schema_find(&evolution->shape.schema, order->fields[i].name);
        if (index != NOT_FOUND && !evolution->columns[index].if_told && !check_order_shape(evolution, index, error))
            return false;
        if (index == NOT_FOUND || !evolution->columns[index].if_told)
            continue;
        Buffer remedy = {0};
        value_error_advise_setting(type_first(evolution->columns[index].if_told), &remedy);
        error_set(error, ERROR_USAGE, "The values of the order column %s are ambiguous, and would be ordered as text.",
                  order->fields[i].name);
        error_set_remedy(error, "%s.", buffer_string(&remedy));
        buffer_free(&remedy);
        return BLAME_PARAMETER(error, PARAM_MERGE_ORDER_BY);
    }
    return true;
}

void evolution_log_doubts(const Evolution *evolution) {
    const Schema *schema = &evolution->shape.schema;
    const Log *log = evolution->run->request->log;
    bool is_unnamed =
        !evolution->run->session.table.exists && !evolution->shape.is_declared && schema_is_unnamed(schema);
    if (is_unnamed && evolution->run->settings.format.skip_leading_rows == ROWS_UNSET)
        log_with_remedy(log, LOG_WARNING, "The first row looks like data, so the columns are numbered.",
                        "Confirm that with --skip_leading_rows=0, or give 1 for a header, or name them with --schema.");
    for (size_t i = 0; i < schema->count; i++)
        if (evolution->columns[i].if_told)
            log_ambiguous(evolution, schema->fields[i].name, evolution->columns[i].if_told);
}

static void log_renamings(const Evolution *evolution) {
    const SqlDialect *dialect = evolution->run->session.destination->driver->dialect;
    Buffer stored = {0};
    for (size_t i = 0; i < evolution->shape.schema.count; i++) {
        const Field *field = &evolution->shape.schema.fields[i];
        const char *name = field->name;
        buffer_clear(&stored);
        dialect_stored_name(dialect, name, &stored);
        bool is_renamed = distinct_name_is_renamed(dialect, field, evolution->shape.schema.count);
        if (!evolution->columns[i].stored && (is_renamed || strcasecmp(name, buffer_string(&stored)) != 0))
            log_printf(evolution->run->request->log, LOG_WARNING, "In %s the column %s is stored as %s.",
                       dialect->title, is_renamed ? field->source : name, buffer_string(&stored));
    }
    buffer_free(&stored);
}

void evolution_log_changes(const Evolution *evolution) {
    const TableState *table = &evolution->run->session.table;
    const Log *log = evolution->run->request->log;
    const Schema *schema = &evolution->shape.schema;
    if (!table->exists && schema->count)
        log_printf(log, LOG_INFO, "Created %s.%s with %s column%s.", table->name.dataset, table->name.table,
                   figure_count(schema->count).text, plural(schema->count));
    for (size_t i = 0; table->exists && i < schema->count; i++) {
        const Field *field = &schema->fields[i], *stored = evolution->columns[i].stored;
        if (stored && field_same_type(stored, field))
            continue;
        Buffer type = {0};
        field_describe_type(field, &type);
        if (stored)
            log_printf(log, LOG_INFO, "Changed column %s from %s to %s.", field->name, type_name(stored->type),
                       buffer_string(&type));
        else
            log_printf(log, LOG_INFO, "Added column %s as %s.", field->name, buffer_string(&type));
        buffer_free(&type);
    }
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].unit != (evolution->columns[i].stored ? evolution->columns[i].stored->unit : UNIT_NONE))
            log_printf(log, LOG_INFO, "Column %s holds durations in %s.", schema->fields[i].name,
                       UNIT_NAMES[schema->fields[i].unit]);
    log_renamings(evolution);
    evolution_log_doubts(evolution);
}

static bool has_declared_timestamp(const Field *fields, size_t count) {
    for (const Field *field = fields; field < fields + count; field++)
        if ((field->type == TYPE_TIMESTAMP && field->origin == FIELD_DECLARED) ||
            has_declared_timestamp(field->children, field->child_count))
            return true;
    return false;
}

/* Nothing tells a count of seconds from any other number. One of many tables may well have no time. */
static bool check_epoch(const Evolution *evolution, Error *error) {
    const Settings *settings = &evolution->run->settings;
    const Schema *schema = &evolution->shape.schema;
    if (!settings->format.values.epoch_unit || settings->params->routed_name ||
        has_declared_timestamp(schema->fields, schema->count))
        return true;
    error_set(error, ERROR_USAGE, "timestamp_format is %s, and no column is declared as TIMESTAMP.",
              settings->params->values[PARAM_TIMESTAMP_FORMAT]);
    return ADVISE(error, "Say which numbers are times, as in --column_types=sent_at:TIMESTAMP.") ||
           BLAME_PARAMETER(error, PARAM_TIMESTAMP_FORMAT);
}

bool evolution_check_column_types(const Evolution *evolution, Error *error) {
    const Schema *schema = &evolution->shape.schema;
    const char *name = evolution_unused_column_type(evolution);
    if (!name)
        return check_epoch(evolution, error);
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < schema->count; i++)
        nearest_consider(&nearest, schema->fields[i].name);
    error_set(error, ERROR_USAGE, "column_types names %s, which is no column of the objects.", name);
    if (nearest.best)
        error_set_remedy(error, "Did you mean %s?", nearest.best);
    if (nearest.best && !evolution->run->session.table.exists)
        return false;
    log_with_remedy(evolution->run->request->log, LOG_WARNING, error->message, error->remedy);
    return true;
}
