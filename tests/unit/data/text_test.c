/* Base64, JSON text, names and schemas. */
#include <stdlib.h>

#include "data/json_text.h"
#include "data/name.h"
#include "data/schema_text.h"
#include "values.h"

static void expect_all_parsed(Type type, const char *const (*cases)[2], size_t count) {
    for (size_t i = 0; i < count; i++)
        expect_parsed((Field){.type = type}, &(ValueRules){0}, cases[i][0], cases[i][1]);
}

static void reads_base64(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"", ""},     {"Zg==", "Zg=="}, {"Zm8", "Zm8="}, {"-_-_", "+/+/"},   {"Z", "no"},
        {"Zh", "no"}, {"Zg=", "no"},    {"====", "no"},  {"Zg==Zg==", "no"}, {"Zm 9v", "no"},
    };
    expect_all_parsed(TYPE_BYTES, CASES, COUNT_OF(CASES));
    Buffer out = {0};
    assert_true(base64_decode(text_of("Zm9vYmE="), &out));
    expect_text(&out, "fooba", "Zm9vYmE=");
}

static void compacts_json(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {" { \"a b\" : [ 1.50 , -0e+1 , true , null , { } ] }\n", "{\"a b\":[1.50,-0e+1,true,null,{}]}"},
        {"123456789012345678901234567890", "123456789012345678901234567890"},
        {"\"\\ud83d\\ude00\\/\"", "\"\\ud83d\\ude00\\/\""},
        {"\"\\ud83d\"", "no"},
        {"\"\\ude00\"", "no"},
        {"\"\\x\"", "no"},
        {"\"\t\"", "no"},
        {"[1,]", "no"},
        {"{\"a\":1,}", "no"},
        {"{a:1}", "no"},
        {"01", "no"},
        {"1.", "no"},
        {"1 2", "no"},
        {"NaN", "no"},
        {"", "no"},
    };
    expect_all_parsed(TYPE_JSON, CASES, COUNT_OF(CASES));
}

static void json_that_is_cut_anywhere_is_unfinished(void **state) {
    (void)state;
    static const char WHOLE[] = "{\"a\": [1.5e-3, true, null, \"\\n\\ud83d\\ude00\"], \"b\": {}}";
    for (size_t size = 0; size < sizeof WHOLE - 1; size++) {
        JsonCursor cursor = {.at = WHOLE, .end = WHOLE + size};
        assert_false(json_take_value(&cursor, 0, NULL));
        assert_int_equal(cursor.fault, JSON_UNFINISHED);
    }
}

static void json_nests_a_hundred_deep(void **state) {
    (void)state;
    char text[2 * (MAX_NESTING + 1)];
    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    JsonCursor deepest = {.at = text + 1, .end = text + sizeof text}, deeper = {.at = text, .end = deepest.end};
    assert_true(json_take_value(&deepest, 0, NULL));
    assert_false(json_take_value(&deeper, 0, NULL));
    assert_int_equal(deeper.fault, JSON_TOO_DEEP);
}

static void quoted_json_reads_back(void **state) {
    (void)state;
    Buffer text = {0}, quoted = {0}, read = {0};
    for (uint32_t character = 0; character < 0x900; character++)
        text.size += utf8_encode(character, buffer_reserve(&text, 4));
    json_quote(buffer_text(&text), &quoted);
    assert_true(json_take_string(&(JsonCursor){.at = quoted.data, .end = quoted.data + quoted.size}, &read));
    assert_true(text_equals(buffer_text(&read), buffer_text(&text)));
    buffer_free(&text);
    buffer_free(&quoted);
    buffer_free(&read);
}

static void cleans_names(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"  Order ID\t", "Order_ID", "order_id"}, {"a - b", "a_b", "a_b"},
        {"price ($)", "price_", "price_"},        {"\uFEFFid\u00A0", "id", "id"},
        {"E\u0301TE\u0301", "ÉTÉ", "été"},        {"名前", "名前", "名前"},
        {"caf\xE9s", "caf_s", "caf_s"},           {" ", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer out = {0};
        name_clean(text_of(CASES[i][0]), &out);
        expect_text(&out, CASES[i][1], CASES[i][0]);
        name_key(text_of(CASES[i][0]), &out);
        expect_text(&out, CASES[i][2], CASES[i][0]);
    }
    assert_true(name_is_reserved("_SRC_ROW"));
    assert_false(name_is_reserved("src_row"));
}

static void a_long_name_is_cut_once(void **state) {
    (void)state;
    for (int size = 280; size < 300; size++) {
        Buffer spelling = {0}, once = {0}, twice = {0};
        buffer_printf(&spelling, "%0*d é z", size, 0);
        name_clean(buffer_text(&spelling), &once);
        name_clean(buffer_text(&once), &twice);
        expect_text(&twice, buffer_string(&once), "a long name");
        buffer_free(&spelling);
        buffer_free(&once);
    }
}

/* Describes the schema after a trip through its stored form, or gives the error. */
static void describe_schema(const char *text, Buffer *out) {
    Schema parsed = {0}, again = {0};
    Error error;
    if (schema_parse(text, &parsed, &error)) {
        char *stored = schema_to_text(&parsed, SCHEMA_STORED);
        assert_true(schema_parse(stored, &again, &error));
        free(stored);
    } else {
        buffer_append_string(out, error.message);
    }
    for (size_t i = 0; i < again.count; i++) {
        const Field *field = &again.fields[i];
        assert_true(field_same_type(field, &parsed.fields[i]));
        buffer_printf(out, "%s ", field->name);
        field_describe_type(field, out);
        buffer_printf(out, "%s%s%s;", field->required ? "!" : "", field->origin == FIELD_DECLARED ? "" : "?",
                      field->source ? field->source : "");
    }
    schema_free(&parsed);
    schema_free(&again);
}

static void reads_schemas(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"a, b:bigint:required, c:decimal(10, 2)", "a STRING;b INT64!;c NUMERIC(10, 2);"},
        {"a:number,\r\n  b:array: REPEATED\n", "a FLOAT64;b REPEATED JSON;"},
        {"{\"fields\":[{\"name\":\"r\",\"type\":\"STRUCT\",\"mode\":\"REPEATED\",\"fields\":[{\"name\":\"x\","
         "\"type\":\"BIGNUMERIC\",\"precision\":40,\"scale\":\"2\"}]}]}",
         "r REPEATED RECORD;"},
        {"[{\"name\":\"a_b\",\"type\":\"DATE\",\"mode\":\"REPEATED\",\"origin\":\"inferred\",\"source\":\"a b\"}]",
         "a_b REPEATED DATE?a b;"},
        {"a:INT46", "Column a: there is no type \"INT46\"."},
        {"a,A", "The schema names column A twice."},
        {"a,", "Column 2 of the schema has no name."},
        {"a:RECORD", "Column a: a RECORD has fields, and no other type does."},
        {"a:NUMERIC(38,0)", "Column a: NUMERIC holds at most 29 digits before the point and 9 after it."},
        {"a:NUMERIC(10", "Column a: write the type \"NUMERIC(10\" like NUMERIC(10, 2)."},
        {"[]", "The schema has no columns."},
        {"[1]", "Each column of a JSON schema needs a \"name\" and a \"type\"."},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer out = {0};
        describe_schema(CASES[i][0], &out);
        expect_text(&out, CASES[i][1], CASES[i][0]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_base64),
        cmocka_unit_test(compacts_json),
        cmocka_unit_test(json_that_is_cut_anywhere_is_unfinished),
        cmocka_unit_test(json_nests_a_hundred_deep),
        cmocka_unit_test(quoted_json_reads_back),
        cmocka_unit_test(cleans_names),
        cmocka_unit_test(reads_schemas),
        cmocka_unit_test(a_long_name_is_cut_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
