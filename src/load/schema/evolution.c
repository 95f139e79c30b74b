#include "load/schema/evolution.h"

#include "base/memory.h"
#include "data/name.h"
#include "load/schema/distinct_names.h"
#include "load/schema/spelling.h"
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

static void add_other_keys(const Draft *draft, TextMap *by_key) {
    if (draft->run->session.destination)
        distinct_names_add_keys(draft->run->session.destination->driver->dialect, &draft->shape.schema, by_key);
}

static size_t add_column(Draft *draft, const Field *field, const Field *stored) {
    size_t index = draft->shape.schema.count;
    schema_add(&draft->shape.schema, field);
    draft->columns = memory_grow(draft->columns, &draft->column_capacity, index + 1, sizeof(DraftColumn));
    draft->columns[index] = (DraftColumn){.stored = stored};
    if (draft->erases_rows)
        draft->shape.schema.fields[index].habits = 0;
    put_key(&draft->by_key, field->name, index);
    draft->revision++;
    return index;
}

static bool has_stored_values(const Draft *draft, size_t index) {
    const Field *stored = draft->columns[index].stored;
    return stored && stored->origin != FIELD_UNTYPED && draft->run->session.table.has_rows && !draft->erases_rows;
}

static bool survives(const Draft *draft, size_t index, const Field *to, bool *result, Error *error) {
    Destination *destination = draft->run->session.destination;
    *result = true;
    const Field *stored = draft->columns[index].stored;
    if (!has_stored_values(draft, index) || field_same_type(stored, to))
        return true;
    if (!destination->driver->can_convert(destination, &draft->run->session.table, stored, to, result, error))
        return false;
    return !*result || !spelling_is_at_stake(stored, to) || spelling_prepare(draft->run, stored->name, result, error);
}

/* Gives a column the type that the user declares. */
static bool declare(Draft *draft, size_t index, const Field *declared, Error *error) {
    const Field *current = &draft->shape.schema.fields[index];
    Field field =
        *(field_same_type(current, declared) && (!declared->child_count || current->native.is_foreign) ? current
                                                                                                       : declared);
    field.origin = FIELD_DECLARED;
    field.native.has_default = current->native.has_default;
    field.required = current->required || declared->required;
    /* The destination would take stored times for UTC. */
    bool needs_zone =
        field.type == TYPE_TIMESTAMP && current->type != TYPE_TIMESTAMP && draft->run->settings.format.values.zone;
    bool possible = false;
    if (!(needs_zone && has_stored_values(draft, index)) && !survives(draft, index, &field, &possible, error))
        return false;
    if (possible) {
        schema_retype(&draft->shape.schema, index, &field);
        return true;
    }
    Buffer type = {0};
    field_describe_type(declared, &type);
    const char *table = draft->run->session.table.id;
    error_set(error, ERROR_TABLE, "Column %s of %s cannot become %s: values that it holds would change.", current->name,
              table, buffer_string(&type));
    buffer_free(&type);
    if (spelling_is_at_stake(current, declared))
        return ADVISE(error, "Load into a new table, or change the column yourself.");
    return ADVISE(error, "To load every object again with that type, run: dray reset %s", table);
}

/* The declared columns come first, since objects without a header fill them by position. */
static bool add_known_columns(Draft *draft, Error *error) {
    const Schema *stored = &draft->run->session.table.shape.schema, *declared = &draft->run->settings.schema;
    bool *is_added = NEW_ARRAY(bool, stored->count);
    bool ok = true;
    for (const Field *field = declared->fields; ok && field < declared->fields + declared->count; field++) {
        size_t found = schema_find(stored, field->name);
        const Field *existing = found == NOT_FOUND ? NULL : &stored->fields[found];
        size_t index = add_column(draft, existing ? existing : field, existing);
        if (!existing)
            continue;
        is_added[found] = true;
        bool has_evolved =
            existing->origin == FIELD_INFERRED && type_in(existing->type, widenings_allowed(field, draft->evolution));
        if (!has_evolved && !draft->run->settings.keeps_types &&
            schema_find(&draft->run->settings.column_types, field->name) == NOT_FOUND)
            ok = declare(draft, index, field, error);
    }
    for (size_t i = 0; i < stored->count; i++)
        if (!is_added[i])
            add_column(draft, &stored->fields[i], &stored->fields[i]);
    free(is_added);
    add_other_keys(draft, &draft->by_key);
    return ok;
}

static bool pin_column_types(Draft *draft, Error *error) {
    const Schema *types = &draft->run->settings.column_types;
    for (const Field *field = types->fields; field < types->fields + types->count; field++) {
        size_t index = find_key(&draft->by_key, field->name);
        if (index == NOT_FOUND || draft->columns[index].is_pinned)
            continue;
        draft->columns[index].is_pinned = true;
        if (!declare(draft, index, field, error))
            return false;
    }
    return true;
}

bool draft_start(Draft *draft, const LoadRun *run, bool can_read_all_again, Error *error) {
    const Settings *settings = &run->settings;
    uint64_t revision = draft->revision;
    draft_free(draft);
    *draft = (Draft){
        .run = run, .shape = run->session.table.shape, .evolution = settings->evolution, .revision = revision + 1};
    TableShape *shape = &draft->shape;
    shape->schema = (Schema){0};
    shape->has_lineage |= settings->lineage;
    shape->has_row_key |= settings->disposition == REPLACE_FILE;
    shape->is_declared |= settings->schema.count > 0;
    if (run->session.address.names_partition)
        shape->partitioning = run->session.address.partitioning;
    if (draft->evolution == EVOLUTION_UNSET)
        draft->evolution = shape->is_declared ? EVOLUTION_NONE : EVOLUTION_SAFE;
    /* Where a table changes before its commit, the old rows must survive the change, in case that commit fails. */
    draft->erases_rows = settings->disposition == WRITE_TRUNCATE && !run->session.address.names_partition &&
                         !(run->session.destination && run->session.destination->driver->changes_tables_apart);
    draft->may_reload = !shape->is_settled && can_read_all_again && settings->lineage;
    return add_known_columns(draft, error) && pin_column_types(draft, error);
}

void draft_assign(Draft *to, const Draft *from) {
    draft_free(to);
    *to = *from;
    size_t count = to->column_capacity = from->shape.schema.count;
    to->shape.schema = (Schema){0};
    schema_assign(&to->shape.schema, &from->shape.schema);
    to->by_key = (TextMap){0};
    to->columns = NEW_ARRAY(DraftColumn, count);
    for (size_t i = 0; i < count; i++) {
        to->columns[i] = from->columns[i];
        put_key(&to->by_key, to->shape.schema.fields[i].name, i);
    }
    add_other_keys(to, &to->by_key);
}

void draft_free(Draft *draft) {
    schema_free(&draft->shape.schema);
    text_map_free(&draft->by_key);
    free(draft->columns);
    *draft = (Draft){0};
}

static TypeSet widenings_of(const Draft *draft, size_t index) {
    const Field *field = &draft->shape.schema.fields[index];
    const DraftColumn *column = &draft->columns[index];
    if (column->is_pinned)
        return 0;
    bool is_first_load =
        !draft->run->session.table.shape.is_settled && (draft->may_reload || !has_stored_values(draft, index));
    bool is_free = is_first_load || !column->stored || column->stored->origin == FIELD_UNTYPED;
    if (is_free && field->origin != FIELD_DECLARED)
        return widenings_when_free(field);
    return widenings_allowed(field, draft->evolution) & ~column->barred;
}

static bool accepts_new_columns(const Draft *draft) {
    const Settings *settings = &draft->run->settings;
    if (!draft->shape.is_declared && !draft->run->session.table.shape.is_settled)
        return true;
    return draft->evolution != EVOLUTION_NONE &&
           !(settings->evolution == EVOLUTION_UNSET && settings->format.ignore_unknown_values);
}

void draft_make_target(const Draft *draft, Target *target) {
    target_init(target, &draft->shape.schema);
    add_other_keys(draft, &target->by_key);
    for (size_t i = 0; i < draft->shape.schema.count; i++)
        target->widenings[i] = widenings_of(draft, i);
    if (draft->run->settings.schema.count)
        target->position_count = draft->run->settings.schema.count;
    if (draft->run->session.destination)
        target->limits = &draft->run->session.destination->driver->dialect->values;
    target->is_declared = draft->shape.is_declared;
    target->accepts_new_columns = accepts_new_columns(draft);
    target->accepts_folder_columns = target->accepts_new_columns || !draft->run->session.table.shape.is_settled;
}

/* Where an earlier object has already taken the column another way, this one is left to the next attempt. */
static bool widen(Draft *draft, size_t index, Evidence evidence, Error *error) {
    const Field *field = &draft->shape.schema.fields[index];
    for (TypeSet wanted; (wanted = widenings_wanted(field, evidence) & widenings_of(draft, index));) {
        Field wider = {
            .type = evidence_choose(evidence, wanted), .origin = FIELD_INFERRED, .required = field->required};
        const Field *stored = draft->columns[index].stored;
        bool possible = !has_stored_values(draft, index);
        /* Text would not be the objects' own, so a reload is better where one can be had. */
        bool may_convert =
            !possible && (!draft->may_reload || type_in(wider.type, widenings_allowed(stored, EVOLUTION_SAFE)));
        if (may_convert && !survives(draft, index, &wider, &possible, error))
            return false;
        draft->revision++;
        if (possible || draft->may_reload) {
            draft->needs_reload |= !possible;
            draft->columns[index].if_told = wider.type == TYPE_STRING && evidence.has_doubt
                                                ? evidence.types_if_told & ~evidence.types & ~TYPES_TEXT
                                                : 0;
            schema_retype(&draft->shape.schema, index, &wider);
            return true;
        }
        draft->columns[index].barred |= TYPE_BIT(wider.type);
    }
    return true;
}

/* Growth keeps every stored value, so it needs no check. */
static void grow(Draft *draft, size_t index, const Field *typed) {
    const Field *field = &draft->shape.schema.fields[index];
    if (!field_would_grow(field, typed, accepts_new_columns(draft)))
        return;
    Arena arena = {0};
    Field grown = field_grow(field, typed, accepts_new_columns(draft), &arena);
    schema_retype(&draft->shape.schema, index, &grown);
    arena_free(&arena);
    draft->revision++;
}

static void note_habits(Draft *draft, size_t index, Habits habits) {
    Field *field = &draft->shape.schema.fields[index];
    Habits news = habits & (Habits)~field->habits;
    if (!news || (field->type == TYPE_STRING && field->origin != FIELD_UNTYPED))
        return;
    field->habits |= news;
    static const Habits PAIRS[] = {HABITS_NUMBER, HABITS_DATE};
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        draft->habit_conflicts += (news & PAIRS[i]) && (field->habits & PAIRS[i]) == PAIRS[i];
    draft->revision++;
}

static bool find_or_add(Draft *draft, const Field *field, size_t *index, Error *error) {
    *index = find_key(&draft->by_key, field->name);
    if (*index != NOT_FOUND || draft->shape.schema.count == MAX_COLUMNS)
        return true;
    Arena arena = {0};
    const Destination *destination = draft->run->session.destination;
    Field distinct =
        destination ? distinct_name_field(destination->driver->dialect, &draft->shape.schema, field, &arena) : *field;
    *index = add_column(draft, &distinct, NULL);
    put_key(&draft->by_key, field->name, *index);
    arena_free(&arena);
    return pin_column_types(draft, error);
}

bool draft_adapt(Draft *draft, const Findings *findings, size_t target_width, Error *error) {
    for (size_t column = 0; column < MAX(findings->evidence_count, findings->habits.count); column++) {
        Evidence evidence = findings_evidence(findings, column);
        size_t index = column < target_width ? column : NOT_FOUND;
        if (index == NOT_FOUND && evidence.seen &&
            !find_or_add(draft, &findings->new_columns.fields[column - target_width], &index, error))
            return false;
        if (index == NOT_FOUND)
            continue;
        draft->columns[index].is_stray |= column == target_width && target_width && !findings->shares_columns;
        if (evidence.typed)
            grow(draft, index, evidence.typed);
        if (!widen(draft, index, evidence, error))
            return false;
        note_habits(draft, index, column < findings->habits.count ? findings->habits.items[column] : 0);
    }
    return true;
}

const char *draft_unused_column_type(const Draft *draft) {
    const Schema *types = &draft->run->settings.column_types;
    for (size_t i = 0; i < types->count; i++)
        if (find_key(&draft->by_key, types->fields[i].name) == NOT_FOUND)
            return types->fields[i].name;
    return NULL;
}
