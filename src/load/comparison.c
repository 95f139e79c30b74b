#include "load/comparison.h"

#include "base/pack.h"

typedef struct Comparison {
    Sorter *objects, *entries;
    Text next_object, next_entry;
    Buffer key, object, loaded, note; /* copies of the records that the standing in hand borrows */
} Comparison;

/* A key's entries sort from the latest to the earliest. */
static bool spool_entry(void *context, const FileEntry *entry, bool is_in_table, Error *error) {
    Comparison *comparison = context;
    Buffer *record = &comparison->note;
    buffer_clear(record);
    pack_string(record, entry->key);
    const uint64_t numbers[] = {~(uint64_t)entry->id, entry->state,       entry->size,        (uint64_t)entry->modified,
                                entry->rows,          entry->bad_records, entry->merged_rows, entry->overrides_rows,
                                entry->is_adopted,    is_in_table};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(record, numbers[i]);
    const char *const strings[] = {entry->etag, entry->reason, entry->remedy, entry->fingerprint, entry->source_state};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        pack_string(record, strings[i]);
    return sorter_add(comparison->entries, buffer_text(record), error);
}

static FileEntry unpack_entry(Text record, bool *is_in_table) {
    FileEntry entry = {.key = unpack_string(&record)};
    entry.id = (int64_t)~unpack_number(&record);
    entry.state = (FileState)unpack_number(&record);
    entry.size = unpack_number(&record);
    entry.modified = (int64_t)unpack_number(&record);
    entry.rows = unpack_number(&record);
    entry.bad_records = unpack_number(&record);
    entry.merged_rows = unpack_number(&record);
    entry.overrides_rows = unpack_number(&record);
    entry.is_adopted = unpack_number(&record);
    *is_in_table = unpack_number(&record);
    const char **strings[] = {&entry.etag, &entry.reason, &entry.remedy, &entry.fingerprint, &entry.source_state};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = unpack_string(&record);
    return entry;
}

static Text keep(Buffer *copy, Text record) {
    buffer_clear(copy);
    buffer_append_text(copy, record);
    return buffer_text(copy);
}

Object entry_object(const FileEntry *entry) {
    return (Object){.key = entry->key, .etag = entry->etag, .size = entry->size, .modified = entry->modified};
}

/* Every record begins with its key and a NUL. */
static bool has_key(Text record, Text key) {
    return record.data && text_equals(text_of(record.data), key);
}

static bool take_entries(Comparison *comparison, Standing *standing, Error *error) {
    Text key = text_of(keep(&comparison->key, comparison->next_entry).data);
    for (bool is_latest = true; has_key(comparison->next_entry, key); is_latest = false) {
        bool is_in_table;
        FileEntry entry = unpack_entry(comparison->next_entry, &is_in_table);
        bool is_loaded = entry.state <= FILE_DROPPED;
        if (is_loaded && !standing->loaded.id)
            standing->loaded = unpack_entry(keep(&comparison->loaded, comparison->next_entry), &standing->is_in_table);
        else if (is_latest)
            standing->note = unpack_entry(keep(&comparison->note, comparison->next_entry), &is_in_table);
        if (is_latest && !standing->is_listed)
            standing->object = entry_object(is_loaded ? &standing->loaded : &standing->note);
        if (!sorter_next(comparison->entries, &comparison->next_entry, error))
            return false;
    }
    return true;
}

static bool take_standing(Comparison *comparison, Standing *standing, Error *error) {
    Text object = comparison->next_object, entry = comparison->next_entry;
    int order = !object.data ? 1 : !entry.data ? -1 : strcmp(object.data, entry.data);
    *standing = (Standing){.is_listed = order <= 0};
    if (standing->is_listed) {
        object = keep(&comparison->object, object);
        Text key = text_of(object.data);
        standing->object = unpack_object(&object);
        while (has_key(comparison->next_object, key))
            if (!sorter_next(comparison->objects, &comparison->next_object, error))
                return false;
    }
    return order < 0 || take_entries(comparison, standing, error);
}

static bool visit_all(Comparison *comparison, const Selector *selector, const StandingSink *sink, Error *error) {
    if (!sorter_rewind(comparison->objects, error) ||
        !sorter_next(comparison->objects, &comparison->next_object, error) ||
        !sorter_rewind(comparison->entries, error) || !sorter_next(comparison->entries, &comparison->next_entry, error))
        return false;
    while (comparison->next_object.data || comparison->next_entry.data) {
        Standing standing;
        Selection selection = SELECTED;
        if (!cancel_check(selector->store.cancel, error) || !take_standing(comparison, &standing, error) ||
            (!standing.is_listed && !selector_judge(selector, &standing.object, &selection, error)) ||
            (selection == SELECTED && !sink->visit(sink->context, &standing, error)))
            return false;
    }
    return true;
}

bool compare_with_ledger(const Inventory *inventory, const Selector *selector, Destination *destination,
                         const LedgerScope *scope, const StandingSink *sink, Error *error) {
    Comparison comparison = {.objects = inventory->objects, .entries = sorter_new(SORTER_MEMORY)};
    bool ok = (!destination || ledger_read_files(destination, scope, &(EntrySink){spool_entry, &comparison}, error)) &&
              visit_all(&comparison, selector, sink, error);
    sorter_free(comparison.entries);
    buffer_free(&comparison.key);
    buffer_free(&comparison.object);
    buffer_free(&comparison.loaded);
    buffer_free(&comparison.note);
    return ok;
}

static bool is_listed_version(const Standing *standing, const FileEntry *entry) {
    return standing->is_listed && entry->id && entry->size == standing->object.size &&
           strcmp(entry->etag, standing->object.etag) == 0;
}

/* A store may give one time with and without its fraction of a second. */
static bool is_same_time(int64_t a, int64_t b) {
    return a == b || a == b - b % MICROS_PER_SECOND || b == a - a % MICROS_PER_SECOND;
}

/* After a delete, the same bytes under the same key are a new object. Where a crash left it open whether the delete
 * happened, the time of upload tells. */
bool standing_is_loaded(const Standing *standing) {
    const FileEntry *loaded = &standing->loaded;
    return is_listed_version(standing, loaded) &&
           (!*loaded->source_state || (strcmp(loaded->source_state, SOURCE_DELETE_PENDING) == 0 &&
                                       is_same_time(loaded->modified, standing->object.modified)));
}

bool standing_is_noted(const Standing *standing, FileState state) {
    return is_listed_version(standing, &standing->note) && standing->note.state == state;
}

bool standing_is_rewritten(const Standing *standing) {
    return standing->loaded.id && !*standing->loaded.source_state && !standing_is_loaded(standing);
}
