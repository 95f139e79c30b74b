/* Several threads on one object must get what one does. */
#include <pthread.h>
#include <stdatomic.h>

#include "decoding.h"

enum { RECORDS = 6000, THREADS = 4 };

typedef struct Outcome {
    Decoder *decoder;
    const Schema *schema;
    Buffer rows[2 * RECORDS]; /* by ordinal */
    Buffer rejects;
    Observations observations;
    atomic_bool has_failed;
} Outcome;

static bool keep_reject(void *rejects, const Reject *reject, Error *error) {
    (void)error;
    buffer_printf(rejects, "!%ju,%jd,%s", (uintmax_t)reject->line, (intmax_t)reject->ordinal, reject->reason);
    return true;
}

static void *read_rows(void *context) {
    Outcome *outcome = context;
    Batch batch;
    Error error;
    batch_init(&batch, outcome->schema);
    batch.row_limit = 20;
    for (bool ended = false; !ended && !outcome->has_failed; batch_clear(&batch)) {
        if (!decoder_next(outcome->decoder, &batch, &ended, &error))
            outcome->has_failed = true;
        for (size_t row = 0; row < batch.rows; row++)
            for (size_t i = 0; i < batch.column_count; i++)
                print_value(&batch.columns[i], row, &outcome->rows[batch.ordinals[row]]);
    }
    batch_free(&batch);
    return NULL;
}

static void summarise(Outcome *outcome, Buffer *out) {
    for (size_t i = 0; i < COUNT_OF(outcome->rows); i++) {
        buffer_printf(out, "[%s]", buffer_string(&outcome->rows[i]));
        buffer_free(&outcome->rows[i]);
    }
    const Observations *found = &outcome->observations;
    const Caveat *cut = &found->caveats[CAVEAT_TIME_CUT];
    buffer_printf(out, "%s %ju %ju %d %ju %s %s", buffer_string(&outcome->rejects), (uintmax_t)found->rows,
                  (uintmax_t)found->bad_records, found->needs_rereading, (uintmax_t)cut->count,
                  cut->count ? cut->place : "", found->detected);
}

static Buffer read_with(size_t thread_count, const char *name, Text text) {
    Schema schema = {0};
    Target target;
    Error error;
    assert_true(schema_parse("n:INT64,s,x:FLOAT64,t:DATETIME", &schema, &error));
    target_init(&target, &schema);
    target.is_declared = true;
    Outcome *outcome = NEW(Outcome);
    outcome->schema = &schema;
    DecodeJob job = {name,
                     &(FormatOptions){DEFAULT_OPTIONS},
                     &target,
                     &outcome->observations,
                     UINT64_MAX,
                     .reject = keep_reject,
                     &outcome->rejects,
                     .window_size = 2 * KIB};
    assert_true(decoder_open(&job, memory_stream(text, SIZE_MAX), &outcome->decoder, &error));
    pthread_t threads[THREADS];
    for (size_t i = 0; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_rows, outcome), 0);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    assert_false(outcome->has_failed);
    assert_true(outcome->observations.rows > RECORDS / 2);
    decoder_close(outcome->decoder);
    Buffer summary = {0};
    summarise(outcome, &summary);
    observations_free(&outcome->observations);
    buffer_free(&outcome->rejects);
    free(outcome);
    target_free(&target);
    schema_free(&schema);
    return summary;
}

/* Each form is printed with the record's number. The first two are common. */
static void expect_alike(const char *name, const char *head, const char *const (*forms)[2], size_t count) {
    for (size_t rarity = 10; rarity <= 10000; rarity *= 4) {
        Buffer text = {0};
        buffer_append_string(&text, head);
        for (int n = 0; n < RECORDS; n++) {
            const char *const *form = forms[random_below(random_below(rarity) ? 2 : count)];
            buffer_printf(&text, "%s%d%s", form[0], n, form[1]);
        }
        Buffer alone = read_with(1, name, buffer_text(&text)), shared = read_with(THREADS, name, buffer_text(&text));
        expect_text(&shared, buffer_string(&alone), name);
        buffer_free(&alone);
        buffer_free(&text);
    }
}

static void shares_delimited_text(void **state) {
    (void)state;
    static const char *const FORMS[][2] = {
        {"", ",é,1.5,2024-01-31 10:00:00\n"},
        {"", ",\"a\"\"\n1,b,2.5,\n\",,\r\n"},
        {"", ",5\" nail,2,\n"},
        {"x", ",bad,,\n"},
        {"", ",short\r"},
        {"\n\n", ",fine,,2024-01-31 10:00:00.1234567\n"},
        {"", ",day first,1.234,31/01/2024 10:00\n"},
        {"", ",\xE9,,\n"},
    };
    expect_alike("o.csv", "n,s,x,t\n0,é,,\n", FORMS, COUNT_OF(FORMS));
}

static void shares_lines_of_json(void **state) {
    (void)state;
    static const char *const FORMS[][2] = {
        {"{\"n\":", ",\"s\":\"é\\n\",\"x\":1.5}\n"},
        {"{\"t\":\"2024-01-31T10:00:00\",\"n\":", "}\r\n"},
        {"{\"n\":", ",\"x\":\"bad\"}\n"},
        {"\n {\n\"n\":\n", "\n}\n"},
        {"{\"n\":0}{\"n\":", "}\n"},
        {"{\"n\":", ",\"t\":\"2024-01-31 10:00:00.1234567\"}\n"},
        {"{\"n\":", ",\"other\":1}\n"},
    };
    expect_alike("o.json", "", FORMS, COUNT_OF(FORMS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_delimited_text),
        cmocka_unit_test(shares_lines_of_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
