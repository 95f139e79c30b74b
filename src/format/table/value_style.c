#include "format/table/value_style.h"

#include "base/memory.h"

void habits_init(HabitReader *reader, const DecodeJob *job) {
    *reader = (HabitReader){.job = job};
    const Schema *schema = job->target->schema;
    for (size_t i = 0; i < MIN(job->known_habits.count, schema->count); i++)
        if (schema->fields[i].type != TYPE_STRING || schema->fields[i].origin == FIELD_UNTYPED)
            reader->in_object |= job->known_habits.items[i];
}

void habits_free(HabitReader *reader) {
    free(reader->assumed);
}

static size_t assumed_size(const HabitReader *reader) {
    return reader->assumed ? reader->job->target->schema->count * sizeof *reader->assumed : 0;
}

void habits_follow(HabitReader *reader, const HabitReader *lead) {
    const DecodeJob *job = reader->job;
    const HabitList *proven = &lead->job->findings->habits;
    job->findings->habits = (HabitList){memory_copy(proven->items, proven->count * sizeof(Habits)), proven->count};
    *reader = *lead;
    reader->job = job;
    reader->assumed = memory_copy(lead->assumed, assumed_size(lead));
}

static bool are_same(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

bool habits_are_in_step(const HabitReader *lead, const HabitReader *follower) {
    const HabitList *ours = &lead->job->findings->habits, *theirs = &follower->job->findings->habits;
    return lead->in_object == follower->in_object && lead->date_styles == follower->date_styles &&
           lead->used == follower->used &&
           are_same(lead->assumed, assumed_size(lead), follower->assumed, assumed_size(follower)) &&
           are_same(ours->items, ours->count * sizeof(Habits), theirs->items, theirs->count * sizeof(Habits));
}

static bool is_known(const HabitReader *reader, size_t column) {
    return column < reader->job->known_habits.count;
}

static Habits own_habits(const HabitReader *reader, size_t column) {
    const HabitList *list = is_known(reader, column) ? &reader->job->known_habits : &reader->job->findings->habits;
    return column < list->count ? list->items[column] : 0;
}

static Habits only(Habits habits) {
    return habits & (habits - 1) ? 0 : habits;
}

/* Other columns settle it where they group digits. Another object speaks for this one only where this one looks like
 * the same writer's: whoever separates cells with semicolons mostly does so because the comma is taken. */
static Habits number_habit(const HabitReader *reader, Habits table, Doubt doubt) {
    Habits object = reader->in_object & HABITS_NUMBER;
    if ((reader->in_object & HABIT_GROUPING) && only(object))
        return object;
    bool may_be_comma = (object & HABIT_COMMA) || (!object && reader->delimiter == ';');
    if ((table & HABITS_NUMBER) == HABIT_COMMA)
        return may_be_comma                                                   ? HABIT_COMMA
               : doubt == DOUBT_POINT && (object || reader->delimiter == ',') ? HABIT_POINT
                                                                              : 0;
    if (doubt == DOUBT_COMMA)
        return table == (HABIT_POINT | HABIT_GROUPING) && !may_be_comma ? HABIT_POINT : 0;
    return !may_be_comma || (!object && (table & HABITS_NUMBER) == HABIT_POINT) ? HABIT_POINT : 0;
}

/* The habit by which to read a value in that doubt, or none. Between commas, 1.234 is never a thousand. */
static Habits decide(const HabitReader *reader, size_t column, Doubt doubt) {
    const Schema *schema = reader->job->target->schema;
    Habits own = own_habits(reader, column), table = column < schema->count ? schema->fields[column].habits : 0;
    if (doubt == DOUBT_ORDER)
        return only(own & HABITS_DATE ? own & HABITS_DATE : reader->date_styles & ~table ? 0 : table & HABITS_DATE);
    own &= HABITS_NUMBER;
    if (doubt == DOUBT_LIST)
        return own || (table & HABITS_NUMBER) ? HABIT_POINT : 0;
    Habits habit = own ? only(own) : number_habit(reader, table, doubt);
    if (doubt == DOUBT_POINT && reader->delimiter == ',' && habit != HABIT_POINT)
        return own ? 0 : HABIT_POINT;
    return habit;
}

static void assume(HabitReader *reader, size_t column, Doubt doubt, Habits habit) {
    size_t count = reader->job->target->schema->count;
    if (column >= count)
        return;
    if (!reader->assumed)
        reader->assumed = memory_zeroed(count, sizeof *reader->assumed);
    reader->assumed[column][doubt] |= habit;
}

static Sense settle_doubt(HabitReader *reader, size_t column, Spelling *spelling) {
    Findings *findings = reader->job->findings;
    reader->date_styles |= spelling->style;
    Habits habit = spelling->doubt == DOUBT_CENTURY ? 0 : decide(reader, column, spelling->doubt);
    if (!habit && (spelling->doubt == DOUBT_CENTURY || column == NOT_FOUND || is_known(reader, column)))
        return SENSE_OPEN;
    if (!habit) {
        findings->needs_rereading = findings->needs_other_schema = true;
        return SENSE_PENDING;
    }
    assume(reader, column, spelling->doubt, habit);
    reader->used |= habit;
    bool is_borrowed = !(own_habits(reader, column) & (habit & HABITS_DATE ? HABITS_DATE : HABITS_NUMBER));
    findings->leans_on_table |= is_borrowed;
    if (habit & (HABIT_COMMA | HABIT_MONTH_FIRST))
        memcpy(spelling->readings[0], spelling->readings[1], MAX_READING_SIZE);
    bool is_suggested =
        spelling->doubt == DOUBT_POINT ? habit == HABIT_COMMA : is_borrowed && spelling->doubt != DOUBT_LIST;
    return is_suggested ? SENSE_SUGGESTED : SENSE_RESPELLED;
}

/* A setting always wins. */
static bool find_spelling(const HabitReader *reader, const Field *field, Text text, Spelling *spelling) {
    const ValueRules *rules = &reader->job->options->values;
    TypeSet types = field && field->origin != FIELD_UNTYPED ? TYPE_BIT(field->type) : TYPES_INFERABLE;
    bool has_pattern = rules->date_pattern || rules->datetime_pattern || rules->timestamp_pattern;
    if (has_pattern && value_types(text, rules, TYPES_TEMPORAL))
        return false;
    if ((types & TYPES_NUMBER) && reader->delimiter && !rules->decimal_separator && !rules->thousands_separator &&
        spelling_of_number(text, field && field->origin == FIELD_DECLARED, spelling))
        return true;
    return (types & TYPES_TEMPORAL) && !has_pattern && spelling_of_moment(text, spelling);
}

Sense habits_read(HabitReader *reader, size_t column, const Field *field, Text text, Spelling *spelling) {
    if (!find_spelling(reader, field, text, spelling))
        return SENSE_AS_WRITTEN;
    bool is_surely_number =
        field && (field->origin == FIELD_DECLARED || type_in(field->type, TYPES_NUMBER & ~TYPE_BIT(TYPE_INT64)));
    /* Among commas, "1,5" is as likely a list. Without semicolons, 1.100.200 is as likely a version. */
    bool has_point = memchr(text.data, '.', text.size), has_comma = memchr(text.data, ',', text.size);
    if ((spelling->shows & HABIT_COMMA) &&
        (has_point ? !has_comma && reader->delimiter != ';' : reader->delimiter == ','))
        spelling->doubt = DOUBT_LIST;
    if (spelling->doubt != DOUBT_NONE && !(spelling->doubt == DOUBT_LIST && is_surely_number))
        return settle_doubt(reader, column, spelling);
    if (spelling->shows && column != NOT_FOUND)
        habit_list_add(&reader->job->findings->habits, column, spelling->shows);
    reader->in_object |= spelling->shows;
    reader->used |= spelling->shows;
    return SENSE_RESPELLED;
}

bool habits_trust_points(HabitReader *reader, size_t column) {
    if ((own_habits(reader, column) & HABITS_NUMBER) != HABIT_POINT)
        return false;
    assume(reader, column, DOUBT_POINT, HABIT_POINT);
    return true;
}

void habits_finish(HabitReader *reader) {
    Findings *findings = reader->job->findings;
    for (size_t column = 0; reader->assumed && column < reader->job->target->schema->count; column++) {
        for (Doubt doubt = DOUBT_POINT; doubt < DOUBT_COUNT && !is_known(reader, column); doubt++) {
            Habits assumed = reader->assumed[column][doubt];
            if (assumed && assumed != decide(reader, column, doubt))
                findings->needs_rereading = findings->needs_other_schema = true;
        }
    }
}

void habits_describe(const HabitReader *reader, Buffer *out) {
    buffer_append_string(out, reader->used & HABIT_COMMA ? ", decimal commas" : "");
    buffer_append_string(out, reader->used & HABIT_DAY_FIRST ? ", dates with the day first" : "");
    buffer_append_string(out, reader->used & HABIT_MONTH_FIRST ? ", dates with the month first" : "");
}
