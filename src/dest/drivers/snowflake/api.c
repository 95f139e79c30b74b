/* The SQL API: submitting statements, waiting for them, and trying again. */
#include <isa-l/igzip_lib.h>

#include "base/memory.h"
#include "base/uuid.h"
#include "dest/drivers/snowflake/snowflake.h"
#include "store/aws/backoff.h"

#define FIRST_PAUSE (10 * MICROS_PER_MILLISECOND)
#define LONGEST_PAUSE (2 * MICROS_PER_SECOND)
#define CANCEL_TIME (5 * MICROS_PER_SECOND)
#define PARTITION_MEGABYTES 48
#define LARGEST_REPLY (512 * MIB)
#define INFLATE_SIZE (256 * KIB)

/* One call and its reply, which may be NULL. */
typedef struct Exchange {
    const char *path; /* below /api/v2/statements */
    const char *body; /* NULL for a GET */
    int status;
    bool was_sent;
    json_t *reply;
} Exchange;

static bool keep_bytes(HttpCall *call, Text bytes) {
    buffer_append_text(&call->body, bytes);
    return call->body.size <= LARGEST_REPLY;
}

static bool gunzip(const Buffer *packed, Buffer *out) {
    struct inflate_state *state = NEW(struct inflate_state);
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    state->next_in = (uint8_t *)packed->data;
    state->avail_in = (uint32_t)packed->size;
    bool ok;
    do {
        state->next_out = (uint8_t *)buffer_reserve(out, INFLATE_SIZE);
        state->avail_out = INFLATE_SIZE;
        ok = isal_inflate(state) == ISAL_DECOMP_OK && out->size <= LARGEST_REPLY;
        out->size += INFLATE_SIZE - state->avail_out;
    } while (ok && !state->avail_out && state->block_state != ISAL_BLOCK_FINISH);
    ok = ok && state->block_state == ISAL_BLOCK_FINISH;
    free(state);
    return ok;
}

/* Later partitions come compressed, whatever was asked for. */
static json_t *parse(const Buffer *body) {
    Buffer plain = {0};
    bool is_packed = text_starts_with(buffer_text(body), "\x1f\x8b");
    Text text = buffer_text(is_packed && gunzip(body, &plain) ? &plain : body);
    json_t *reply = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    buffer_free(&plain);
    return reply;
}

static bool call_once(Snowflake *snowflake, Exchange *exchange, const Cancel *cancel, HttpOutcome *outcome,
                      Error *error) {
    char *url = string_printf("%s/api/v2/statements%s", snowflake->account.endpoint, exchange->path);
    HttpCall call = {0};
    http_call_reset(&call, exchange->body ? "POST" : "GET", url);
    call.sink = keep_bytes;
    http_call_add_header(&call, "Accept", "application/json");
    if (exchange->body)
        http_call_set_body(&call, "application/json", text_of(exchange->body));
    else
        http_call_add_header(&call, "Content-Type", "application/json");
    bool is_ready = cancel_check(cancel, error) && account_sign(&snowflake->account, &call, error);
    bool has_ended = is_ready && http_perform(snowflake->client, &call, cancel, error);
    *outcome = has_ended ? call.outcome : HTTP_BROKEN;
    json_decref(exchange->reply);
    exchange->reply = *outcome == HTTP_COMPLETE ? parse(&call.body) : NULL;
    exchange->status = *outcome == HTTP_COMPLETE ? call.status : 0;
    exchange->was_sent = is_ready && *outcome != HTTP_UNREACHABLE && *outcome != HTTP_UNTRUSTED;
    bool ok = has_ended && ((http_call_succeeded(&call) && json_is_object(exchange->reply)) ||
                            snowflake_fail(&snowflake->account, &call, exchange->reply, error));
    http_call_free(&call);
    free(url);
    return ok;
}

/* A statement that failed would be run anew, and that is for its caller to decide. */
static bool may_repeat(const Snowflake *snowflake, const Exchange *exchange, int attempts, HttpOutcome outcome,
                       int *failures, Error *error) {
    int64_t delay;
    return !tree_text(exchange->reply, "sqlState") &&
           backoff_next(failures, backoff_attempts(attempts, outcome), &delay, error) &&
           cancel_sleep(snowflake->staged.cancel, delay, error);
}

static bool is_running(const Exchange *exchange) {
    return exchange->status == 202 || (exchange->status == 429 && tree_text(exchange->reply, "statementHandle"));
}

static bool get(Snowflake *snowflake, Exchange *exchange, Error *error) {
    HttpOutcome outcome;
    for (int failures = 0;
         !call_once(snowflake, exchange, snowflake->staged.cancel, &outcome, error) && !is_running(exchange);)
        if (!may_repeat(snowflake, exchange, 0, outcome, &failures, error))
            return false;
    return true;
}

/* A limit on rows that was set for the user would hide some of the ledger. */
static json_t *describe_request(const Snowflake *snowflake, const Request *request) {
    const Account *account = &snowflake->account;
    const Cancel *cancel = snowflake->staged.cancel;
    json_t *body =
        json_pack("{ss ss ss* ss* ss* s{ss ss si si}}", "statement", request->sql, "database", account->database,
                  "schema", request->schema, "warehouse", account->warehouse, "role", account->login.role, "parameters",
                  "MULTI_STATEMENT_COUNT", request->has_several ? "0" : "1", "timezone", "UTC", "rows_per_resultset", 0,
                  "client_result_chunk_size", PARTITION_MEGABYTES);
    if (body && cancel && cancel->deadline && !request->must_finish)
        tree_set(body, "timeout", json_integer(MAX(cancel->deadline - clock_steady(), 0) / MICROS_PER_SECOND + 2));
    return body;
}

/* With retry=true, Snowflake does not run again what has succeeded under the same request id. */
static bool submit(Snowflake *snowflake, Request *request, Exchange *exchange, Arena *arena, Error *error) {
    json_t *body = describe_request(snowflake, request);
    if (!body)
        return FAIL(error, ERROR_USAGE, "The SQL, or a name in the destination's URL, is not in UTF-8.");
    exchange->body = tree_dump(body, arena);
    json_decref(body);
    Uuid id = uuid_new();
    HttpOutcome outcome;
    for (int failures = 0;;) {
        exchange->path = arena_printf(arena, "?requestId=%s%s%s", id.text, request->is_long ? "&async=true" : "",
                                      failures ? "&retry=true" : "");
        if (call_once(snowflake, exchange, snowflake->staged.cancel, &outcome, error) || is_running(exchange))
            return true;
        request->was_lost |= exchange->was_sent && (exchange->status / 100 != 4 || exchange->status == 408);
        if (!may_repeat(snowflake, exchange, request->was_lost ? request->attempts : 0, outcome, &failures, error))
            return false;
    }
}

static bool take_handle(Request *request, const char *handle, Error *error) {
    request->was_accepted = true;
    size_t size = handle ? strspn(handle, "0123456789abcdefABCDEF-") : 0;
    if (!size || handle[size] || size >= sizeof request->handle)
        return FAIL(error, ERROR_NETWORK, "Snowflake's reply names no statement.");
    memcpy(request->handle, handle, size + 1);
    return true;
}

/* Nothing depends on its success, but a statement that runs on is billed. */
static void stop(Snowflake *snowflake, const Request *request, Arena *arena) {
    Exchange exchange = {.path = arena_printf(arena, "/%s/cancel", request->handle), .body = "{}"};
    HttpOutcome outcome;
    Error ignored;
    call_once(snowflake, &exchange, &(Cancel){.deadline = clock_steady() + CANCEL_TIME}, &outcome, &ignored);
    json_decref(exchange.reply);
}

static bool await(Snowflake *snowflake, const Request *request, Exchange *exchange, Arena *arena, Error *error) {
    exchange->path = arena_printf(arena, "/%s", request->handle);
    exchange->body = NULL;
    bool ok = get(snowflake, exchange, error);
    for (int64_t pause = FIRST_PAUSE; ok && is_running(exchange); pause = MIN(pause * 2, LONGEST_PAUSE)) {
        heartbeat_beat(cancel_heartbeat(snowflake->staged.cancel));
        ok = cancel_sleep(snowflake->staged.cancel, pause, error) && get(snowflake, exchange, error);
    }
    if (!ok && error->class == ERROR_CANCELLED && !request->must_finish)
        stop(snowflake, request, arena);
    return ok;
}

bool request_run(Snowflake *snowflake, Request *request, Error *error) {
    Arena arena = {0};
    Exchange exchange = {0};
    bool ok = submit(snowflake, request, &exchange, &arena, error) &&
              take_handle(request, tree_text(exchange.reply, "statementHandle"), error) &&
              (!is_running(&exchange) || await(snowflake, request, &exchange, &arena, error));
    const json_t *handles = tree_get(exchange.reply, "statementHandles");
    if (ok && json_array_size(handles))
        ok = take_handle(request, json_string_value(json_array_get(handles, json_array_size(handles) - 1)), error) &&
             await(snowflake, request, &exchange, &arena, error);
    request->reply = exchange.reply;
    arena_free(&arena);
    return ok;
}

void request_free(Request *request) {
    json_decref(request->reply);
}

bool request_read_partition(Snowflake *snowflake, const Request *request, size_t index, json_t **page, Error *error) {
    char *path = string_printf("/%s?partition=%zu", request->handle, index);
    Exchange exchange = {.path = path};
    bool ok = get(snowflake, &exchange, error);
    *page = exchange.reply;
    free(path);
    return ok;
}
