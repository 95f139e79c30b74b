#include "load/plan/identity.h"

#include "base/memory.h"
#include "load/params/template.h"

#define NOT_MOVED "none"

/* Every run keeps the same spelling, so that two never take the entries from each other. A reader that finds several
 * prefers its own. */
bool identify_template(TableAddress *address, Destination *destination, bool may_write, Error *error) {
    const char *own = address->name_template, *kept = NULL;
    if (!own)
        return true;
    Buffer templates = {0};
    bool ok = ledger_of(destination)->list_templates(destination, &templates, error), has_own = false;
    for (size_t at = 0; at < templates.size; at += strlen(templates.data + at) + 1) {
        const char *template = templates.data + at;
        has_own |= strcmp(template, own) == 0;
        if (templates_are_alike(template, own) && (!kept || strcmp(template, kept) < 0))
            kept = template;
    }
    for (size_t at = 0; at < templates.size; at += strlen(templates.data + at) + 1) {
        const char *template = templates.data + at;
        if (ok && may_write && template != kept && templates_are_alike(template, own))
            ok = ledger_of(destination)->rename_template(destination, template, kept, error);
    }
    if (kept && (may_write || !has_own))
        address->name_template = arena_string(&address->arena, kept);
    buffer_free(&templates);
    return ok;
}

static bool has_string(Buffer *strings, const char *wanted) {
    for (size_t at = 0; at < strings->size; at += strlen(strings->data + at) + 1) {
        const char *string = strings->data + at;
        if (strcmp(string, wanted) == 0)
            return true;
    }
    return false;
}

static bool ask_whether_moved(const LedgerScope *scope, const char *address, Buffer *stores, Error *error) {
    Buffer list = {0}, choices = {0};
    for (size_t at = 0; at < stores->size; at += strlen(stores->data + at) + 1) {
        const char *store = stores->data + at;
        buffer_printf(&list, "%s%s", list.size ? " and " : "", store);
        buffer_printf(&choices, "%s--moved_from=%s", choices.size ? " or " : "", store);
    }
    error_set(
        error, ERROR_TABLE,
        "%s was loaded from the bucket %s at %s, and this one is at %s. dray cannot tell whether the store has moved.",
        scope->table->id, scope->bucket, buffer_string(&list), address);
    error_set_remedy(error,
                     "If it has moved, give %s. If this is another store, give --moved_from=" NOT_MOVED
                     ", and its objects load beside the others.",
                     buffer_string(&choices));
    buffer_free(&list);
    buffer_free(&choices);
    return BLAME_PARAMETER(error, PARAM_MOVED_FROM);
}

/* Sets *former to the store's earlier address, or to NULL if it is new to the table. */
static bool read_answer(const char *answer, const LedgerScope *scope, const char *address, Buffer *stores, Arena *arena,
                        const char **former, Error *error) {
    *former = answer;
    if (answer && text_is_word(text_of(answer), NOT_MOVED)) {
        *former = NULL;
        return true;
    }
    if (answer && !has_string(stores, answer) && !store_address_of(answer, arena, former, error))
        *former = NULL;
    return (*former && has_string(stores, *former)) || ask_whether_moved(scope, address, stores, error);
}

bool identify_store(StoreIdentity *identity, const char *address, const Params *params, Destination *destination,
                    const LedgerScope *scope, bool may_write, Error *error) {
    Buffer stores = {0};
    Arena arena = {0};
    const char *former = NULL;
    bool ok = ledger_of(destination)->list_stores(destination, scope, &stores, error);
    if (ok && stores.size && !has_string(&stores, address))
        ok = read_answer(params->values[PARAM_MOVED_FROM], scope, address, &stores, &arena, &former, error);
    if (ok && former && may_write)
        ok = ledger_of(destination)->move_store(destination, scope, former, address, error);
    free(identity->address);
    identity->address = string_copy(former && !may_write ? former : address);
    identity->is_known = ok && (former || has_string(&stores, address));
    identity->has_others = text_count(buffer_text(&stores), '\0') > identity->is_known;
    buffer_free(&stores);
    arena_free(&arena);
    return ok;
}
