/* A POST of JSON, signed as in the Standard Webhooks specification, that Slack's incoming webhooks take too. */
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/exchange.h"
#include "base/memory.h"
#include "data/base64.h"
#include "data/json_tree.h"
#include "service/config/url_allowlist.h"
#include "service/notify/channel.h"
#include "service/notify/freshness.h"
#include "service/schedule/coverage.h"

#define URL_FIELD "notificationWebhook.url"
#define ENCODED_KEY_PREFIX "whsec_"

static const struct {
    const char *name, *words;
} EVENTS[] = {
    [EVENT_SUCCEEDED] = {"run.succeeded", "succeeded"},
    [EVENT_RECOVERED] = {"run.recovered", "succeeded, after failing"},
    [EVENT_FAILED] = {"run.failed", "failed"},
    [EVENT_FAILED_AGAIN] = {"run.failed_again", "failed again"},
    [EVENT_CANCELLED] = {"run.cancelled", "was cancelled"},
    [EVENT_FILE_OVERDUE] = {"file.overdue", "has found no new file"},
    [EVENT_FILE_ARRIVED] = {"file.arrived", "has found a new file, which was overdue"},
};

/* Its origin, and HIDDEN for the rest. */
static const char *shown_url(const Config *config) {
    return tree_text(config->document, URL_FIELD);
}

static bool is_wanted(const Config *config, NoticeEvent event) {
    return shown_url(config) && (event == EVENT_FAILED || event == EVENT_RECOVERED || !event_is_of_run(event) ||
                                 !tree_is_true(config->document, "notificationWebhook.failuresOnly"));
}

static bool address(const Service *service, Notice *notice, Error *error) {
    (void)service, (void)error;
    notice->recipient = shown_url(&notice->config);
    return true;
}

/* Slack reads <...> as a link or a mention. */
static void append_for_slack(Buffer *out, const char *text) {
    for (; *text; text++) {
        const char *entity = *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : NULL;
        buffer_append_text(out, entity ? text_of(entity) : (Text){text, 1});
    }
}

static const char *describe_cause(Notice *notice) {
    if (notice->event == EVENT_SUCCEEDED && notice->failing_periods)
        return arena_printf(&notice->arena, "It is still failing, in the period of %s.",
                            tree_text(json_array_get(notice->failing_periods, 0), "runTime"));
    if (notice->event != EVENT_FILE_OVERDUE)
        return tree_text(notice->run, "errorStatus.message");
    return arena_printf(&notice->arena, "It expects one within %s, so by %s.",
                        tree_text(notice->arrival, EXPECT_FILE_WITHIN), tree_text(notice->arrival, "dueTime"));
}

static const char *write_body(Notice *notice) {
    const char *name = tree_text(notice->config.document, "displayName");
    const char *cause = describe_cause(notice);
    Buffer text = {0};
    append_for_slack(&text,
                     arena_printf(&notice->arena, "The transfer \"%s\" %s.%s%s\n%s", name, EVENTS[notice->event].words,
                                  cause ? " " : "", cause ? cause : "", notice->link));
    json_t *body = json_pack("{so sb ss ss ss so sO* sO* sO*}", "text", tree_string(buffer_string(&text)), "mrkdwn",
                             false, "event", EVENTS[notice->event].name, "transfer", config_name(&notice->config),
                             "displayName", name, "link", tree_string(notice->link), "run", notice->run, "arrival",
                             notice->arrival, FAILING_PERIODS, notice->failing_periods);
    const char *dumped = tree_dump(body, &notice->arena);
    json_decref(body);
    buffer_free(&text);
    return dumped;
}

static void add_signature(HttpCall *call, const char *secret, const char *content) {
    Buffer key = {0}, signature = {0};
    if (!text_starts_with(text_of(secret), ENCODED_KEY_PREFIX) ||
        !base64_decode(text_of(secret + strlen(ENCODED_KEY_PREFIX)), &key))
        buffer_append_string(&key, secret);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    memory_require(HMAC(EVP_sha256(), buffer_text(&key).data, (int)key.size, (const unsigned char *)content,
                        strlen(content), digest, NULL));
    buffer_append_string(&signature, "v1,");
    base64_encode((Text){(const char *)digest, sizeof digest}, &signature);
    http_call_add_header(call, "webhook-signature", buffer_string(&signature));
    buffer_free(&key);
    buffer_free(&signature);
}

/* The receiver compares the timestamp with its own clock, so it is never the service's. */
static bool post(Notice *notice, const char *url, const char *secret, const Cancel *cancel, Error *error) {
    const char *body = write_body(notice);
    const char *timestamp = arena_printf(&notice->arena, "%jd", (intmax_t)(clock_now() / MICROS_PER_SECOND));
    HttpCall call = {0};
    http_call_reset(&call, "POST", url);
    http_call_set_body(&call, "application/json", text_of(body));
    http_call_add_header(&call, "webhook-id", notice->id);
    http_call_add_header(&call, "webhook-timestamp", timestamp);
    if (secret)
        add_signature(&call, secret, arena_printf(&notice->arena, "%s.%s.%s", notice->id, timestamp, body));
    bool ok = exchange(&call, "The webhook", cancel, error);
    if (!ok && call.status / 100 == 3)
        error_set_remedy(error, "No redirect is followed: give the final address as " URL_FIELD ".");
    http_call_free(&call);
    return ok;
}

static bool send_webhook(const Service *service, Notice *notice, const Cancel *cancel, Error *error) {
    const char *url, *secret;
    return config_secret(service, &notice->config, URL_FIELD, &notice->arena, &url, error) &&
           config_secret(service, &notice->config, "notificationWebhook.secret", &notice->arena, &secret, error) &&
           url_allowlist_check_url(service->options.allowed_urls, URL_FIELD, url, error) &&
           post(notice, url, secret, cancel, error);
}

const Channel WEBHOOK_CHANNEL = {"WEBHOOK", is_wanted, shown_url, address, send_webhook, .is_dts_only = false};
