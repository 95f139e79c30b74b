#include "format/table/observations.h"

#include "base/memory.h"

void evidence_merge(Evidence *into, Evidence more) {
    into->seen |= more.seen;
    into->typed = into->typed ? into->typed : more.typed;
    if (!more.has_value)
        return;
    TypeSet if_told = more.types | more.types_if_told;
    into->types_if_told = into->has_value ? (into->types | into->types_if_told) & if_told : if_told;
    into->types = into->has_value ? into->types & more.types : more.types;
    into->has_value = true;
    into->has_bare |= more.has_bare;
    into->has_doubt |= more.has_doubt;
    into->has_nested |= more.has_nested;
}

Type evidence_choose(Evidence evidence, TypeSet allowed) {
    TypeSet types = evidence.types & allowed;
    if (evidence.has_nested && type_in(TYPE_JSON, types))
        return TYPE_JSON;
    return type_first(types);
}

Evidence findings_evidence(const Findings *findings, size_t column) {
    return column < findings->evidence_count ? findings->evidence[column] : (Evidence){0};
}

void findings_add_evidence(Findings *findings, size_t column, Evidence evidence) {
    if (column >= findings->evidence_count) {
        size_t before = findings->evidence_count;
        findings->evidence = memory_grow(findings->evidence, &findings->evidence_count, column + 1, sizeof(Evidence));
        memset(findings->evidence + before, 0, (findings->evidence_count - before) * sizeof(Evidence));
    }
    evidence_merge(&findings->evidence[column], evidence);
    findings->needs_other_schema = true;
}

void habit_list_add(HabitList *list, size_t column, Habits habits) {
    if (column >= list->count) {
        list->items = memory_resize(list->items, column + 1, sizeof(Habits));
        memset(list->items + list->count, 0, column + 1 - list->count);
        list->count = column + 1;
    }
    list->items[column] |= habits;
}

void findings_add_caveat(Findings *findings, CaveatKind kind, uint64_t count, const char *place_format, ...) {
    Caveat *caveat = &findings->caveats[kind];
    if (!caveat->count) {
        Buffer place = {0};
        BUFFER_APPEND_ARGUMENTS(&place, place_format);
        caveat->place = arena_text(&findings->arena, buffer_text(&place));
        buffer_free(&place);
    }
    caveat->count += count;
}

void findings_set_detected(Findings *findings, const char *detected) {
    free(findings->detected);
    findings->detected = string_copy(detected);
}

void findings_free(Findings *findings) {
    free(findings->habits.items);
    arena_free(&findings->arena);
    free(findings->first_bad_message);
    free(findings->first_bad_remedy);
    free(findings->detected);
    schema_free(&findings->new_columns);
    free(findings->evidence);
    *findings = (Findings){0};
}
