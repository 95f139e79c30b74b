#include "format/rules/rule_reader.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/memory.h"

/* Keys may be identifiers, each of which comes once. */
#define MAX_KNOWN_BYTES MIB

#define IN_EVERY_RECORD UINT64_MAX

void rule_reader_init(RuleReader *reader, const ColumnRules *rules, HiveValues path_values) {
    *reader =
        (RuleReader){rules, 1, NEW_ARRAY(uint64_t, rules->count), NEW_ARRAY(Extracted, rules->count), .has_news = true};
    for (size_t i = 0; i < path_values.count; i++) {
        const RuleNode *node = column_rules_find(rules, column_rules_root(rules), text_of(path_values.items[i].name));
        for (const RuleLink *link = node ? node->links : NULL; link; link = link->next)
            reader->met_in[link->rule] = IN_EVERY_RECORD;
    }
}

void rule_reader_follow(RuleReader *reader, const RuleReader *lead) {
    rule_reader_init(reader, lead->rules, (HiveValues){0});
    memcpy(reader->met_in, lead->met_in, lead->rules->count * sizeof *lead->met_in);
}

void rule_reader_free(RuleReader *reader) {
    for (size_t i = 0; reader->rules && i < reader->rules->count; i++)
        buffer_free(&reader->extracted[i].text);
    free(reader->extracted);
    free(reader->met_in);
    text_map_free(&reader->known_names);
    text_map_free(&reader->filled_columns);
    buffer_free(&reader->key);
    EVP_MAC_CTX_free(reader->mac);
}

/* The root is nobody's child, so its id stands for none. */
const RuleNode *rule_reader_find(RuleReader *reader, const RuleNode *parent, Text name) {
    if (!parent || !parent->first_child)
        return NULL;
    buffer_clear(&reader->key);
    buffer_append(&reader->key, &parent->id, sizeof parent->id);
    buffer_append_text(&reader->key, name);
    size_t id = text_map_get(&reader->known_names, buffer_text(&reader->key));
    if (id != NOT_FOUND)
        return id ? reader->rules->nodes[id] : NULL;
    const RuleNode *node = column_rules_find(reader->rules, parent, name);
    if ((reader->known_bytes += reader->key.size) <= MAX_KNOWN_BYTES)
        text_map_put(&reader->known_names, buffer_text(&reader->key), node ? node->id : 0);
    return node;
}

void rule_reader_meet(RuleReader *reader, const RuleNode *node, bool is_in_list) {
    for (const RuleLink *link = node->links; link; link = link->next) {
        if (is_in_list && !rule_conceals(&reader->rules->items[link->rule]))
            continue;
        reader->has_news |= !reader->met_in[link->rule];
        reader->met_in[link->rule] = MAX(reader->met_in[link->rule], reader->record);
    }
}

static EVP_MAC_CTX *new_mac(const char *key) {
    EVP_MAC *hmac = memory_require(EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL));
    EVP_MAC_CTX *mac = memory_require(EVP_MAC_CTX_new(hmac));
    EVP_MAC_free(hmac);
    OSSL_PARAM digest[] = {OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, (char *)"SHA256", 0),
                           OSSL_PARAM_construct_end()};
    return memory_require(EVP_MAC_init(mac, (const unsigned char *)key, strlen(key), digest) ? mac : NULL);
}

void rule_reader_hash(RuleReader *reader, Text text, Buffer *out) {
    if (!reader->mac)
        reader->mac = new_mac(reader->rules->hash_key);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    bool ok = EVP_MAC_init(reader->mac, NULL, 0, NULL) &&
              EVP_MAC_update(reader->mac, (const unsigned char *)text.data, text.size) &&
              EVP_MAC_final(reader->mac, digest, NULL, sizeof digest);
    buffer_append_hex(out, memory_require(ok ? digest : NULL), sizeof digest);
}

void rule_reader_extract(RuleReader *reader, const RuleNode *node, const Text *value, ValueKind kind) {
    for (const RuleLink *link = node->links; link; link = link->next) {
        Extracted *extracted = &reader->extracted[link->rule];
        if (reader->rules->items[link->rule].kind != RULE_EXTRACT || extracted->record == reader->record)
            continue;
        extracted->record = reader->record;
        extracted->kind = kind;
        extracted->is_null = !value;
        buffer_clear(&extracted->text);
        buffer_append_text(&extracted->text, value ? *value : text_of(""));
        buffer_reserve(&extracted->text, QUICK_PADDING);
    }
}

const Rule *rule_reader_unmet(const RuleReader *reader, uint64_t first_record) {
    for (size_t i = 0; i < reader->rules->count; i++) {
        const Rule *rule = &reader->rules->items[i];
        if (rule_conceals(rule) && !rule->is_optional && reader->met_in[i] < first_record)
            return rule;
    }
    return NULL;
}

/* The object's names are not shown, since a row of data may have been taken for its header. */
bool rule_reader_check(const RuleReader *reader, const char *object, Error *error) {
    const Rule *rule = rule_reader_unmet(reader, 1);
    if (!rule)
        return true;
    error_set(error, ERROR_DATA, "%s has no column %s, which %s names. Its values may be there under another name.",
              object, rule->source, RULE_NAMES[rule->kind]);
    return ADVISE(
        error,
        "If so, name that column in rename_columns, as NAME:%s. Only if the values are in no other column, give "
        "--optional_columns=%s. Cells without a header are named by --schema, or else column_1 and so on.",
        rule->source, rule->source);
}

bool rule_reader_fill_once(RuleReader *reader, const char *column, const char *object, Error *error) {
    const Rule *rule = column_rules_filling(reader->rules, text_of(column));
    if (text_map_get(&reader->filled_columns, text_of(rule->column)) == NOT_FOUND) {
        text_map_put(&reader->filled_columns, text_of(rule->column), 0);
        return true;
    }
    error_set(error, ERROR_DATA, "%s has two columns that %s would both load as %s.", object, RULE_NAMES[rule->kind],
              column);
    return ADVISE(error, "Choose another name, or leave one of them out with --exclude_columns.");
}

void rule_reader_report(RuleReader *reader, Observations *observations) {
    for (size_t i = 0; reader->has_news && i < reader->rules->count; i++)
        if (reader->met_in[i])
            observations_rules_met(observations)->bits[i / 64] |= (uint64_t)1 << i % 64;
    reader->has_news = false;
}
