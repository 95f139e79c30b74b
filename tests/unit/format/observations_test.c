/* Objects that meet a table whose columns were inferred from others. */
#include "decoding.h"

#define TABLE                                                                                                          \
    "[{\"name\":\"n\",\"type\":\"INT64\",\"origin\":\"inferred\"},"                                                    \
    "{\"name\":\"t\",\"type\":\"DATETIME\",\"origin\":\"inferred\"},"                                                  \
    "{\"name\":\"u\",\"type\":\"STRING\",\"origin\":\"untyped\"}]"

static void describe_observations(const Observations *observations, const Schema *schema, Buffer *out) {
    bool has_evidence = false;
    for (size_t i = 0; i < schema->count + observations->new_columns.count; i++) {
        Evidence evidence = observations_evidence(observations, i);
        const Field *field =
            i < schema->count ? &schema->fields[i] : &observations->new_columns.fields[i - schema->count];
        if (evidence.seen)
            buffer_printf(out, " %s>%s", field->name,
                          evidence.has_value ? type_name(evidence_choose(evidence, TYPES_INFERABLE)) : "?");
        has_evidence |= evidence.seen;
    }
    assert_int_equal(observations->needs_other_schema, has_evidence);
    const Caveat *cut = &observations->caveats[CAVEAT_TIME_CUT];
    if (cut->count)
        buffer_printf(out, " cut %ju from %s", (uintmax_t)cut->count, cut->place);
}

/* One bad record is allowed, n may become another number, and u anything. */
static void reports_what_the_table_lacks(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"U,N\n,1\n", "[1|~|~]"},
        {"1,2024-01-31,\n", "[1|2024-01-31 00:00:00|~]"},
        {"n,u\n1.5,true\n2,\n", "[~|~|~][2|~|~] n>FLOAT64 u>BOOL"},
        {"n\n1.5\n99999999999999999999\n", "[~|~|~][~|~|~] n>NUMERIC"},
        {"n,x,y\n1,2,\n", "[1|~|~] x>INT64 y>?"},
        {"{\"n\":1,\"u\":[1],\"x\":null}", "[1|~|~] u>JSON x>?"},
        {"{\"u\":1,\"x\":1,\"n\":\"a\"}\n{\"n\":2}", "[2|~|~]!1"},
        {"t,n\n2024-01-31 10:00:00.0000001,a\n2024-01-31 10:00:00.0000001,1\n", "[1|2024-01-31 10:00:00|~]!2 t>?"},
        {"t,n\n2024-01-31 10:00:00.0000000001,2\n2024-01-31 10:00:00,1\n", "[1|2024-01-31 10:00:00|~]!2"},
        {"n\n007\na\n", "FAILED o line 3, column n: \"a\" is not an INT64."},
        {"p,q,r\nx,y,z\n", "FAILED o line 1: this row names none of the table's columns, and may be a header or data."},
    };
    Schema schema = {0};
    Target target;
    Error error;
    assert_true(schema_parse(TABLE, &schema, &error));
    target_init(&target, &schema);
    target.accepts_new_columns = true;
    target.widenings[0] = TYPES_NUMBER;
    target.widenings[2] = TYPES_INFERABLE;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Observations observations = {0};
        Buffer out = {0};
        DecodeJob job = {"o", &(FormatOptions){DEFAULT_OPTIONS}, &target, &observations, 1, .reject = note_reject};
        decode_once(job, memory_stream(text_of(CASES[i][0]), SIZE_MAX), 1, &out);
        describe_observations(&observations, &schema, &out);
        observations_free(&observations);
        expect_text(&out, CASES[i][1], CASES[i][0]);
    }
    target_free(&target);
    schema_free(&schema);
}

static void counts_dropped_records_among_the_ordinals(void **state) {
    (void)state;
    Schema schema = {0};
    Target target;
    Observations observations = {0};
    Batch batch;
    Decoder *decoder = NULL;
    Error error;
    bool ended = false;
    assert_true(schema_parse("n:INT64", &schema, &error));
    target_init(&target, &schema);
    batch_init(&batch, &schema);
    DecodeJob job = {"o", &(FormatOptions){DEFAULT_OPTIONS}, &target, &observations, 1, .reject = NULL};
    assert_true(decoder_open(&job, memory_stream(text_of("n\n7\n\nx\n8\n"), SIZE_MAX), &decoder, &error));
    assert_true(decoder_next(decoder, &batch, &ended, &error) && ended);
    assert_memory_equal(batch.ordinals, ((int64_t[]){1, 3}), 2 * sizeof(int64_t));
    assert_true(observations.rows == 2 && observations.bad_records == 1);
    assert_string_equal(observations.first_bad_message, "o line 4, column n: \"x\" is not an INT64.");
    assert_string_equal(observations.detected, "UTF-8, delimiter \",\", header on line 1");
    decoder_close(decoder);
    batch_free(&batch);
    observations_free(&observations);
    target_free(&target);
    schema_free(&schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_what_the_table_lacks),
        cmocka_unit_test(counts_dropped_records_among_the_ordinals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
