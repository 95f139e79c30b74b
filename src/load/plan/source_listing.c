#include "load/plan/source_listing.h"

#include "base/memory.h"
#include "base/pack.h"
#include "load/params/wildcard.h"

/* Should a listing name a key twice, its latest version comes first. */
void pack_object(Buffer *record, const Object *object) {
    pack_string(record, object->key);
    pack_number(record, ~(uint64_t)object->modified);
    pack_string(record, object->etag);
    pack_number(record, object->size);
    pack_number(record, object->archived);
    pack_number(record, object->is_outside);
}

Object unpack_object(Text *record) {
    Object object;
    object.key = unpack_string(record);
    object.modified = (int64_t)~unpack_number(record);
    object.etag = unpack_string(record);
    object.size = unpack_number(record);
    object.archived = unpack_number(record);
    object.is_outside = unpack_number(record);
    return object;
}

static bool is_near_miss(const Selector *selector, const char *key) {
    const char *star = strrchr(selector->pattern, '*');
    if (!star)
        return !text_ends_with(text_of(key), "/");
    char *longer = string_printf("%s*", selector->pattern);
    bool matches = star[1] && wildcard_matches(longer, key);
    free(longer);
    return matches;
}

static void count_object(Inventory *inventory, const Object *object, Selection selection) {
    if (inventory->counts[selection]++ == 0)
        inventory->examples[selection] = string_copy(object->key);
}

bool inventory_count(Inventory *inventory, const Selector *selector, const Object *object, Selection *selection,
                     Error *error) {
    if (!selector_judge(selector, object, selection, error))
        return false;
    count_object(inventory, object, *selection);
    if (*selection == LEFT_BY_PATTERN && !inventory->near_miss && !inventory->counts[SELECTED] &&
        is_near_miss(selector, object->key))
        inventory->near_miss = string_copy(object->key);
    return true;
}

static bool add(Inventory *inventory, const Selector *selector, const Object *object, LeftOutSink left_out,
                Buffer *record, Error *error) {
    Selection selection;
    if (!inventory_count(inventory, selector, object, &selection, error))
        return false;
    if (selection != SELECTED && left_out.visit)
        left_out.visit(left_out.context, object, selection);
    if (selection != SELECTED)
        return true;
    inventory->latest_modified = MAX(inventory->latest_modified, object->modified);
    buffer_clear(record);
    pack_object(record, object);
    return sorter_add(inventory->objects, buffer_text(record), error);
}

/* Whether the source has a key, in whichever shard. */
static bool is_in_source(const Selector *selector, const char *key, int64_t modified, bool *is_in, Error *error) {
    Selector whole = *selector;
    whole.shard = (Shard){0};
    Selection selection;
    bool ok = selector_judge(&whole, &(Object){.key = key, .modified = modified}, &selection, error);
    *is_in = ok && selection == SELECTED;
    return ok;
}

/* The links to one file sort together, the oldest first, so that a new link does not take the file over. */
static bool spool_link(Sorter *links, const Listing *listing, const Object *object, Buffer *record, Error *error) {
    buffer_clear(record);
    pack_string(record, listing->target);
    pack_number(record, (uint64_t)listing->linked_at);
    pack_object(record, object);
    return sorter_add(links, buffer_text(record), error);
}

/* A local file has one name in the source: its own if that is selected, and else that of one link. */
static bool add_links(Inventory *inventory, const Selector *selector, Sorter *links, LeftOutSink left_out,
                      Buffer *record, Error *error) {
    Buffer named = {0}; /* the latest target that has its name */
    Text link;
    bool ok = sorter_rewind(links, error);
    while (ok && (ok = sorter_next(links, &link, error)) && link.data) {
        const char *target = unpack_string(&link);
        unpack_number(&link);
        Object object = unpack_object(&link);
        bool is_selected = false, has_own_name = false;
        ok = is_in_source(selector, object.key, object.modified, &is_selected, error) &&
             is_in_source(selector, target, object.modified, &has_own_name, error);
        if (is_selected && (has_own_name || strcmp(target, buffer_string(&named)) == 0)) {
            count_object(inventory, &object, LEFT_AS_LINK);
            if (left_out.visit)
                left_out.visit(left_out.context, &object, LEFT_AS_LINK);
            continue;
        }
        if (is_selected) {
            buffer_clear(&named);
            buffer_append_string(&named, target);
        }
        ok = ok && add(inventory, selector, &object, left_out, record, error);
    }
    buffer_free(&named);
    return ok;
}

bool inventory_take(Inventory *inventory, Store *store, const Selector *selector, LeftOutSink left_out,
                    Progress *progress, Error *error) {
    inventory_free(inventory);
    inventory->objects = sorter_new(SORTER_MEMORY);
    inventory->store = store;
    progress->phase = PHASE_LISTING;
    progress->listed = 0;
    Listing *listing =
        listing_start(store, selector->prefix, left_out.visit ? (FolderFilter){0} : selector_folders(selector));
    Sorter *links = sorter_new(SORTER_MEMORY);
    Buffer record = {0};
    const Object *object;
    bool ok = true;
    while (ok && (ok = listing_next(listing, &object, error)) && object) {
        ok = listing->target ? spool_link(links, listing, object, &record, error)
                             : add(inventory, selector, object, left_out, &record, error);
        progress->listed++;
    }
    inventory->is_pruned = listing->is_pruned;
    listing_stop(listing);
    ok = ok && add_links(inventory, selector, links, left_out, &record, error);
    sorter_free(links);
    buffer_free(&record);
    return ok;
}

/* Leaves those that the selector may want, whatever their times. */
static bool sift(const Selector *selector, Keys keys, const char **wanted, size_t *count, Error *error) {
    for (size_t i = 0; i < keys.count; i++) {
        Selection selection;
        if (!selector_judge(selector, &(Object){.key = keys.items[i], .modified = INT64_MAX}, &selection, error))
            return false;
        if (selection == SELECTED)
            wanted[(*count)++] = keys.items[i];
    }
    return true;
}

bool inventory_take_keys(Inventory *inventory, Store *store, const Selector *selector, Keys keys, Error *error) {
    inventory_free(inventory);
    inventory->objects = sorter_new(SORTER_MEMORY);
    inventory->store = store;
    Arena arena = {0};
    const char **wanted = arena_alloc(&arena, keys.count * sizeof *wanted);
    Object *objects = arena_alloc(&arena, keys.count * sizeof *objects);
    size_t count = 0;
    Buffer record = {0};
    bool ok =
        sift(selector, keys, wanted, &count, error) && store_find(store, (Keys){wanted, count}, objects, &arena, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = !objects[i].key || add(inventory, selector, &objects[i], (LeftOutSink){0}, &record, error);
    buffer_free(&record);
    arena_free(&arena);
    return ok;
}

void inventory_free(Inventory *inventory) {
    sorter_free(inventory->objects);
    sorter_free(inventory->checksums);
    for (size_t i = 0; i < SELECTION_COUNT; i++)
        free(inventory->examples[i]);
    free(inventory->near_miss);
    *inventory = (Inventory){0};
}

void inventory_explain(const Inventory *inventory, const Selector *selector, Buffer *out) {
    static const char *const CAUSES[] = {
        [LEFT_BY_PATTERN] = "The pattern leaves out", [LEFT_AS_MARKER] = "As folders or job markers, dray leaves out",
        [LEFT_AS_LINK] = "As links, dray leaves out", [LEFT_BY_REGEX] = "file_regex leaves out",
        [LEFT_BY_DATE] = "start_date leaves out",
    };
    Selection nearest = LEFT_BY_DATE;
    while (nearest > SELECTED && !inventory->counts[nearest])
        nearest--;
    if (inventory->near_miss && nearest < LEFT_BY_REGEX) {
        buffer_printf(out, "Is a * missing at the end? '%s%s*' would match %s%s.", selector->root, selector->pattern,
                      selector->root, inventory->near_miss);
    } else if (nearest == SELECTED && inventory->is_pruned) {
        buffer_printf(out, "No folder under %s%s fits the pattern. Of two or more *, none crosses a /.", selector->root,
                      selector->prefix);
    } else if (nearest == SELECTED) {
        buffer_printf(out, "Nothing begins with %s%s.", selector->root, selector->prefix);
    } else {
        buffer_printf(out, "%s %s object%s, such as %s%s.", CAUSES[nearest],
                      figure_count(inventory->counts[nearest]).text, plural(inventory->counts[nearest]), selector->root,
                      inventory->examples[nearest]);
        if (nearest == LEFT_BY_PATTERN && selector->wildcards > 1)
            buffer_append_string(out, " Of two or more *, none crosses a /.");
    }
}

void inventory_warn_of_no_match(const Inventory *inventory, const Selector *selector, const Log *log) {
    Buffer hint = {0};
    inventory_explain(inventory, selector, &hint);
    log_with_remedy(log, LOG_WARNING, "No object matches.", buffer_string(&hint));
    buffer_free(&hint);
}
