#include "load/schema/blocked_columns.h"

#include "base/memory.h"
#include "load/commit/commit.h"
#include "load/commit/truncation.h"
#include "load/schema/widening.h"

typedef struct BlockedColumn {
    struct BlockedColumn *next;
    const char *name, *reason, *remedy;
} BlockedColumn;

void blocked_columns_free(BlockedColumns *blocked) {
    arena_free(&blocked->arena);
    blocked->first = NULL;
}

static bool is_known(const BlockedColumns *blocked, const char *name) {
    for (const BlockedColumn *column = blocked->first; column; column = column->next)
        if (strcmp(column->name, name) == 0)
            return true;
    return false;
}

static bool try_type(const LoadRun *run, const Field *stored, const Field *wanted, Error *error) {
    const TableShape *before = &run->session.table.shape;
    TableShape after = *before;
    after.schema = (Schema){0};
    schema_assign(&after.schema, &before->schema);
    schema_retype(&after.schema, schema_find(&after.schema, stored->name), wanted);
    Transaction transaction;
    bool ok = commit_begin(&run->session, &after, truncation_erasure(run), &transaction, error);
    commit_abandon(&run->session);
    schema_free(&after.schema);
    return ok;
}

static void add(BlockedColumns *blocked, const char *name, const Error *refusal) {
    Arena *arena = &blocked->arena;
    BlockedColumn *column = arena_alloc(arena, sizeof *column);
    *column = (BlockedColumn){blocked->first, arena_string(arena, name), arena_string(arena, refusal->message),
                              arena_string(arena, refusal->remedy)};
    blocked->first = column;
}

bool blocked_columns_find(BlockedColumns *blocked, const Evolution *evolution, const Error *error) {
    const LoadRun *run = evolution->run;
    /* A change that is made apart from its commit cannot be tried and taken back. */
    if (error->class != ERROR_TABLE || run->session.destination->driver->changes_tables_apart)
        return false;
    const BlockedColumn *first_before = blocked->first;
    for (size_t i = 0; i < evolution->shape.schema.count; i++) {
        const Field *stored = evolution->columns[i].stored, *wanted = &evolution->shape.schema.fields[i];
        if (!stored || field_same_type(stored, wanted) || is_known(blocked, stored->name))
            continue;
        Error refusal;
        if (!try_type(run, stored, wanted, &refusal) && refusal.class == ERROR_TABLE)
            add(blocked, stored->name, &refusal);
    }
    return blocked->first != first_before;
}

static bool calls_for_change(const Member *member, const Field *field, size_t index, const Target *target) {
    if (member->state != FILE_LOADED || !member->is_read || !member->observations.needs_other_schema)
        return false;
    Evidence evidence = observations_evidence(&member->observations, index);
    if (evidence.typed && field_would_grow(field, evidence.typed, target->accepts_new_columns))
        return true;
    return (widenings_wanted(field, evidence) & target->widenings[index]) != 0;
}

static void refuse(const LoadRun *run, const BlockedColumn *column, const Object *object, Member *member) {
    char *reason = string_printf("%s%s needs a wider type in column %s. %s", run->source.selector.root, object->key,
                                 column->name, column->reason);
    member_fail(member, FILE_SET_ASIDE, reason, column->remedy);
    member->is_refused = true;
    free(reason);
}

void blocked_columns_refuse(const BlockedColumns *blocked, const Evolution *evolution, Group *group) {
    if (!blocked || !blocked->first)
        return;
    const Schema *schema = &evolution->shape.schema;
    Target target;
    evolution_make_target(evolution, &target);
    for (const BlockedColumn *column = blocked->first; column; column = column->next) {
        size_t index = schema_find(schema, column->name);
        for (size_t i = 0; index != NOT_FOUND && i < group->count; i++)
            if (calls_for_change(&group->members[i], &schema->fields[index], index, &target))
                refuse(evolution->run, column, &group->objects[i], &group->members[i]);
    }
    target_free(&target);
}
