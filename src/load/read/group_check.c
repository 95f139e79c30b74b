#include "load/read/group_check.h"

#include "base/memory.h"

static void set_aside_for_count(const LoadRun *run, Member *member, uint64_t allowance) {
    const Findings *findings = &member->findings;
    char *reason = string_printf("%s The object has %s%s bad record%s, and max_bad_records=%ju leaves room for %s.",
                                 findings->first_bad_message, member->state == FILE_LOADED ? "" : "at least ",
                                 figure_count(findings->bad_records).text, plural(findings->bad_records),
                                 (uintmax_t)run->settings.max_bad_records, figure_count(allowance).text);
    member_fail(member, FILE_SET_ASIDE, reason, findings->first_bad_remedy);
    free(reason);
}

static void set_aside_for_no_columns(const LoadRun *run, const Object *object, Member *member) {
    char *reason = string_printf("%s%s: its records have no values, so they name no columns.",
                                 run->source.selector.root, object->key);
    member_fail(member, FILE_SET_ASIDE, reason, "Name the columns with --schema.");
    free(reason);
}

/* Rows that were replayed under other settings would go back to the rejects. */
static void set_aside_for_losses(Member *member) {
    char *reason = string_printf("%s Loading the object again would drop rows that are in the table.",
                                 member->findings.first_bad_message);
    member_fail(member, FILE_SET_ASIDE, reason, "Repair it with the settings under which they were replayed.");
    free(reason);
}

/* Returns whether a member that shaped the draft has failed. */
static bool find_failures(Group *group, const Draft *draft, uint64_t allowance) {
    const LoadRun *run = draft->run;
    bool is_tainted = false;
    for (size_t i = 0; i < group->count; i++) {
        Member *member = &group->members[i];
        const Findings *findings = &member->findings;
        if (member->is_excluded || !member->is_read)
            continue;
        if (run->settings.max_bad_records && findings->bad_records > allowance && member->state <= FILE_SET_ASIDE)
            set_aside_for_count(run, member, allowance);
        if (member->state == FILE_LOADED && member->repairs.id && findings->bad_records > member->repairs.bad_records)
            set_aside_for_losses(member);
        if (member->state == FILE_LOADED && findings->rows && !draft->shape.schema.count &&
            !findings->needs_other_schema)
            set_aside_for_no_columns(run, &group->objects[i], member);
        if (member->state == FILE_LOADED)
            allowance -= findings->bad_records;
        else
            is_tainted |= member->shaped_schema;
    }
    return is_tainted;
}

/* The other failures may be the fault of the columns that these brought, so they get another try. */
static void exclude_shapers(Group *group) {
    for (Member *member = group->members; member < group->members + group->count; member++) {
        member->is_excluded |= member->state != FILE_LOADED && member->shaped_schema;
        member->shaped_schema = false;
        member->known_habits.count = 0;
    }
}

bool judge_group(Group *group, Draft *draft, uint64_t allowance, Judgement *judgement, Error *error) {
    *judgement = find_failures(group, draft, allowance) ? JUDGED_TAINTED : JUDGED_CLEAN;
    if (*judgement == JUDGED_TAINTED) {
        exclude_shapers(group);
        return true;
    }
    Fingerprint fingerprint = settings_fingerprint(&draft->run->settings, &draft->shape.schema);
    size_t width = draft->shape.schema.count;
    uint64_t revision = draft->revision;
    uint64_t habit_conflicts = draft->habit_conflicts;
    bool has_progress = false, leans_on_table = false;
    for (Member *member = group->members; member < group->members + group->count; member++) {
        if (member->is_excluded)
            continue;
        bool has_failed = member->state != FILE_LOADED,
             calls_for_change = !has_failed && member->findings.needs_other_schema;
        if (!member->is_read || calls_for_change || (has_failed && member->gave_rows))
            *judgement = JUDGED_AGAIN;
        if (has_failed) {
            member->is_excluded = has_progress = true;
            member->fingerprint = fingerprint;
        }
        member->shaped_schema |= calls_for_change;
        if (has_failed)
            continue;
        has_progress |= member_learn_habits(member, width);
        leans_on_table |= member->findings.leans_on_table;
        if (!draft_adapt(draft, &member->findings, width, error))
            return false;
    }
    /* One object may have shown a habit that puts another's reading in doubt. */
    if (leans_on_table && draft->habit_conflicts != habit_conflicts)
        *judgement = JUDGED_AGAIN;
    return *judgement == JUDGED_CLEAN || has_progress || draft->revision != revision ||
           FAIL(error, ERROR_SYSTEM,
                "The objects call for other columns, and dray finds none to give them. This is a fault in dray.");
}

void tally_group(LoadRun *run, const Group *group, size_t lane, Tally *tally) {
    const char *root = run->source.selector.root;
    for (size_t i = 0; i < group->count; i++) {
        const Member *member = &group->members[i];
        const Findings *findings = &member->findings;
        const char *key = group->objects[i].key;
        if (member->state != FILE_LOADED || member->lane != lane)
            continue;
        tally->files++;
        tally->rows += findings->rows;
        tally->bytes += group->objects[i].size;
        tally->empty_files += !findings->rows && !findings->bad_records;
        sighting_add(&tally->bad_records, findings->bad_records, "%s", findings->first_bad_message);
        sighting_add(&tally->rewritten, member->is_rewritten, "%s%s", root, key);
        sighting_add(&tally->keyless, member->keyless_rows, "in %s%s", root, key);
        for (size_t kind = 0; kind < CAVEAT_COUNT; kind++)
            sighting_add(&tally->caveats[kind], findings->caveats[kind].count, "%s.", findings->caveats[kind].place);
        if (findings->detected)
            journal_log_layout(&run->journal, run->request->log, root, key, findings->detected);
    }
}

void journal_group_failures(Journal *journal, const Group *group) {
    for (const Member *member = group->members; member < group->members + group->count; member++)
        if (member->is_excluded)
            journal_add_failure(journal, member->state, member->reason, member->remedy);
}
