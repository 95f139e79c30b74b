#include "load/schema/sample.h"

#include "data/spread.h"
#include "load/read/reading.h"

#define SAMPLE_OBJECTS 5
#define SAMPLE_ROWS 500

/* Objects without rows, or with faults, do not count towards the five; but each costs a request. */
#define MAX_OBJECTS_TRIED 25

/* Below this, the time that good compression hints save is less than that of another request. */
#define MIN_BYTES_FOR_SPREAD (8 * MIB)

static bool read_beginning(Pass *pass, size_t index, Error *error) {
    const Member *member = &pass->group->members[index];
    Reading *reading = reading_new(pass, index);
    Batch batch;
    batch_init(&batch, pass->target->schema);
    batch.row_limit = MIN(batch.row_limit, SAMPLE_ROWS);
    bool ok = true;
    while (ok && !member->is_read && member->observations.rows < SAMPLE_ROWS) {
        batch_clear(&batch);
        ok = reading_step(reading, &batch, error);
    }
    batch_free(&batch);
    reading_free(reading);
    return ok;
}

static bool sample_object(Pass *pass, size_t index, Evolution *evolution, Error *error) {
    Member *member = &pass->group->members[index];
    size_t width = evolution->shape.schema.count;
    Target target;
    evolution_make_target(evolution, &target);
    pass->target = &target;
    bool ok = read_beginning(pass, index, error);
    pass->target = NULL;
    target_free(&target);
    if (!ok || member->state != FILE_LOADED || !member->observations.needs_other_schema)
        return ok;
    member->shaped_schema = true;
    return evolution_adapt(evolution, &member->observations, width, error);
}

/* Some of the sampled objects. */
typedef struct Share {
    size_t objects;
    uint64_t rows;
} Share;

/* No rows are read of a format that has a schema, and it is seldom a stray file's. */
static void add_to_share(Share *share, const Observations *observations) {
    share->objects++;
    share->rows += observations->has_schema ? SAMPLE_ROWS : observations->rows;
}

/* Samples the objects from *first on. If those that share no column with the first one outweigh its kind, moves *first
 * to the first of them. */
static bool sample_from(const LoadRun *run, Group *group, Evolution *evolution, size_t *first, Error *error) {
    Pass pass = {.run = run,
                 .group = group,
                 .allowance = run_allowance(run, 0),
                 .wants_only_schemas = true,
                 .sure_heads = *first ? 0 : SAMPLE_OBJECTS};
    if (!pass_start(&pass, DOWNLOAD_HEADS, 1, error))
        return false;
    bool ok = true;
    Share sampled = {0}, foreign = {0};
    size_t tried = 0, first_foreign = 0;
    for (size_t i = *first; ok && i < group->count && sampled.objects < SAMPLE_OBJECTS && tried < MAX_OBJECTS_TRIED;
         i++) {
        const Member *member = &group->members[i];
        if (member->is_excluded || !group->objects[i].size)
            continue;
        ok = sample_object(&pass, i, evolution, error);
        tried++;
        const Observations *observations = &member->observations;
        if (observations->is_foreign && !foreign.objects)
            first_foreign = i;
        if (observations->is_foreign ||
            (member->state == FILE_LOADED && (observations->rows || observations->has_schema)))
            add_to_share(observations->is_foreign ? &foreign : &sampled, observations);
    }
    pass_stop(&pass);
    if (foreign.objects == sampled.objects ? foreign.rows > sampled.rows : foreign.objects > sampled.objects)
        *first = first_foreign;
    return ok;
}

/* A stray file that happens to come first must not make the table its own. */
static bool infer_columns(const LoadRun *run, Group *group, Evolution *evolution, Error *error) {
    Evolution blank = {0};
    evolution_assign(&blank, evolution);
    bool ok;
    for (size_t first = 0, before = 0, rounds = 1;
         (ok = sample_from(run, group, evolution, &first, error)) && first != before && rounds < SAMPLE_OBJECTS;
         before = first, rounds++) {
        blank.revision = evolution->revision;
        evolution_assign(evolution, &blank);
        for (size_t i = 0; i < group->count; i++)
            group->members[i].shaped_schema = false;
    }
    evolution_free(&blank);
    return ok;
}

/* The parts of one export either all begin with the same row, or have no header. Copies and snapshots share their
 * next row too, and so show nothing. */
static HeaderHint compare_first_rows(const Group *group, const FirstRow *first) {
    size_t strangers = 0;
    bool has_data = false;
    for (const Member *member = group->members; member < group->members + group->count; member++) {
        const FirstRow *other = &member->observations.first_row;
        if (other == first || !other->text || other->width != first->width)
            continue;
        bool is_same = strcmp(other->text, first->text) == 0;
        if (is_same && strcmp(other->next, first->next) == 0)
            continue;
        if (is_same)
            return HINT_HEADER;
        if (other->seems == HINT_HEADER)
            return HINT_NONE;
        has_data |= other->seems == HINT_DATA;
        strangers++;
    }
    return has_data || strangers > 1 ? HINT_DATA : strangers ? HINT_DOUBT : HINT_NONE;
}

bool sample_hint_at_header(Group *group) {
    const Member *leader = group->members, *end = group->members + group->count;
    while (leader < end && !leader->observations.first_row.text)
        leader++;
    if (leader == end || leader->observations.first_row.seems != HINT_NONE || leader->header_hint != HINT_NONE)
        return false;
    HeaderHint hint = compare_first_rows(group, &leader->observations.first_row);
    if (hint == HINT_NONE || (hint == HINT_HEADER && leader->state == FILE_LOADED))
        return false;
    for (Member *member = group->members; member < end; member++) {
        member->header_hint = hint;
        member->shaped_schema = false;
        member_reset(member);
    }
    return true;
}

static bool infer_table(const LoadRun *run, Group *group, Evolution *evolution, Error *error) {
    Evolution before = {0};
    evolution_assign(&before, evolution);
    bool ok = infer_columns(run, group, evolution, error);
    if (ok && sample_hint_at_header(group)) {
        evolution_assign(evolution, &before);
        ok = infer_columns(run, group, evolution, error);
    }
    evolution_free(&before);
    return ok;
}

static bool note_spreads(const LoadRun *run, Group *group, Evolution *evolution, Error *error) {
    size_t largest = 0;
    for (size_t i = 0; i < group->count; i++)
        if (!group->members[i].is_excluded && group->objects[i].size > group->objects[largest].size)
            largest = i;
    Pass pass = {.run = run, .group = group, .allowance = run_allowance(run, 0)};
    if (group->members[largest].is_excluded || !pass_start(&pass, DOWNLOAD_HEADS, 1, error))
        return group->members[largest].is_excluded;
    Target target;
    evolution_make_target(evolution, &target);
    pass.target = &target;
    Reading *reading = reading_new(&pass, largest);
    Batch batch;
    batch_init(&batch, target.schema);
    bool ok = reading_step(reading, &batch, error);
    for (size_t i = 0; i < batch.column_count; i++)
        evolution->shape.schema.fields[i].spread = column_spread(&batch.columns[i]);
    batch_free(&batch);
    reading_free(reading);
    target_free(&target);
    pass_stop(&pass);
    return ok;
}

/* A table that is replaced is made anew, but one that the user declared gets no hints that they did not give it. */
bool sample_group(const LoadRun *run, Group *group, Evolution *evolution, Error *error) {
    bool makes_table = !run->session.table.exists || (evolution->erases_rows && !evolution->shape.is_declared);
    return (evolution->shape.schema.count || infer_table(run, group, evolution, error)) &&
           (!makes_table || group->bytes < MIN_BYTES_FOR_SPREAD || note_spreads(run, group, evolution, error));
}
