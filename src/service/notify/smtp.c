#include "service/notify/smtp.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include "base/exchange.h"
#include "base/memory.h"
#include "service/auth/users.h"

#define REPLY_SECONDS 30L

static bool parse_url(const char *url, bool *is_loopback) {
    http_require_curl();
    CURLU *parsed = curl_url();
    char *host = NULL;
    bool ok = (text_starts_with(text_of(url), "smtp://") || text_starts_with(text_of(url), "smtps://")) &&
              curl_url_set(parsed, CURLUPART_URL, url, CURLU_DISALLOW_USER) == CURLUE_OK &&
              curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    unsigned char address[4];
    *is_loopback = ok && (text_is_word(text_of(host), "localhost") || strcmp(host, "[::1]") == 0 ||
                          (inet_pton(AF_INET, host, address) == 1 && address[0] == 127));
    curl_free(host);
    curl_url_cleanup(parsed);
    return ok;
}

bool smtp_check(const SmtpOptions *options, Error *error) {
    bool is_loopback;
    if (!options->url)
        return !(options->from || options->user || options->password) ||
               FAIL(error, ERROR_USAGE, "The flags for mail need --smtp_url.");
    if (!parse_url(options->url, &is_loopback)) {
        error_set(error, ERROR_USAGE, "--smtp_url is of the form smtp[s]://HOST[:PORT].");
        return ADVISE(error, "A login goes in --smtp_user and --smtp_password.");
    }
    if (!options->from || !email_is_sound(options->from))
        return FAIL(error, ERROR_USAGE, "--smtp_from must be the sender's address, such as dray@example.com.");
    return !options->user == !options->password ||
           FAIL(error, ERROR_USAGE, "--smtp_user and --smtp_password go together.");
}

typedef struct Conversation {
    Text unsent;
    const Cancel *cancel;
    char refusal[256]; /* the last line of the server's that began with 4 or 5 */
    char detail[CURL_ERROR_SIZE];
} Conversation;

static size_t give_message(char *room, size_t size, size_t count, void *context) {
    Conversation *conversation = context;
    size_t given = MIN(size * count, conversation->unsent.size);
    memcpy(room, conversation->unsent.data, given);
    conversation->unsent = text_after(conversation->unsent, given);
    return given;
}

static size_t take_reply(char *line, size_t size, size_t count, void *context) {
    Conversation *conversation = context;
    if (count && (*line == '4' || *line == '5')) {
        snprintf(conversation->refusal, sizeof conversation->refusal, "%.*s", (int)(size * count), line);
        conversation->refusal[strcspn(conversation->refusal, "\r\n")] = '\0';
    }
    return size * count;
}

static int is_cancelled(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return cancel_requested(((const Conversation *)context)->cancel);
}

/* Only what never leaves this machine may go in the clear. */
static void set_server(CURL *handle, const SmtpOptions *options) {
    bool is_loopback;
    parse_url(options->url, &is_loopback);
    curl_easy_setopt(handle, CURLOPT_URL, options->url);
    curl_easy_setopt(handle, CURLOPT_PROXY, is_loopback ? "" : NULL);
    curl_easy_setopt(handle, CURLOPT_USE_SSL, (long)(is_loopback ? CURLUSESSL_TRY : CURLUSESSL_ALL));
    curl_easy_setopt(handle, CURLOPT_CAINFO, http_default_ca_bundle());
    curl_easy_setopt(handle, CURLOPT_USERNAME, options->user);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, options->password);
    curl_easy_setopt(handle, CURLOPT_MAIL_FROM, options->from);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, REPLY_SECONDS);
    curl_easy_setopt(handle, CURLOPT_SERVER_RESPONSE_TIMEOUT, REPLY_SECONDS);
}

static void set_conversation(CURL *handle, Conversation *conversation) {
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, give_message);
    curl_easy_setopt(handle, CURLOPT_READDATA, conversation);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_reply);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, conversation);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, conversation);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, conversation->detail);
}

/* What is wrong with the login or with TLS is the operator's to repair, so the mail waits for that. */
static bool explain(const Conversation *conversation, CURLcode code, Error *error) {
    const char *refusal = conversation->refusal;
    bool is_about_message = code == CURLE_SEND_ERROR || code == CURLE_WEIRD_SERVER_REPLY;
    if (code == CURLE_LOGIN_DENIED || text_starts_with(text_of(refusal), "530")) {
        error_set(error, ERROR_CREDENTIALS, "The mail server does not accept the service's login.");
        error_set_remedy(error, "Its operator gives that with --smtp_user and --smtp_password.");
    } else if (is_about_message && *refusal) {
        error_set(error, ERROR_NETWORK, "The mail server answered: %s", refusal);
    } else if (code == CURLE_ABORTED_BY_CALLBACK) {
        error_set(error, ERROR_BUSY, "The mail server did not answer in time.");
    } else {
        error_set(error, ERROR_NETWORK, "The mail server cannot be used: %s.",
                  *conversation->detail ? conversation->detail : curl_easy_strerror(code));
    }
    error->retry = error->class == ERROR_CREDENTIALS || !is_about_message || *refusal != '5';
    return code == CURLE_PEER_FAILED_VERIFICATION && ADVISE(error, UNTRUSTED_REMEDY);
}

bool smtp_send(const SmtpOptions *options, const char *to, Text message, const Cancel *cancel, Error *error) {
    http_require_curl();
    CURL *handle = curl_easy_init();
    struct curl_slist *recipients = curl_slist_append(NULL, to);
    Conversation conversation = {.unsent = message, .cancel = cancel};
    set_server(handle, options);
    set_conversation(handle, &conversation);
    curl_easy_setopt(handle, CURLOPT_MAIL_RCPT, recipients);
    CURLcode code = curl_easy_perform(handle);
    bool ok = code == CURLE_OK || explain(&conversation, code, error);
    curl_easy_cleanup(handle);
    curl_slist_free_all(recipients);
    return ok;
}
