#include "store/aws/sts.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/url.h"
#include "store/aws/backoff.h"
#include "store/aws/post.h"
#include "store/aws/sts_failure.h"
#include "store/aws/xml.h"

#define FORM_TYPE "application/x-www-form-urlencoded"
#define RESULT "/AssumeRoleResponse/AssumeRoleResult/Credentials/"
#define TOLERATED_SKEW (4 * MICROS_PER_MINUTE)

/* The usual hour is asked for, since a caller that is itself a role may have no more. */
static void write_form(const Role *role, Buffer *form) {
    buffer_append_string(form, "Action=AssumeRole&Version=2011-06-15&RoleSessionName=dray&RoleArn=");
    url_append_value(form, text_of(role->arn));
    buffer_append_string(form, "&ExternalId=");
    url_append_value(form, text_of(role->external_id));
}

static bool ask(const Role *role, const Caller *caller, HttpClient *http, HttpCall *call, Error *error) {
    Buffer form = {0};
    write_form(role, &form);
    AwsPost post = {"sts", role->region, role->scheme, role->host, role->path, NULL, FORM_TYPE, buffer_text(&form)};
    aws_post_prepare(&post, caller->keys, clock_now() + caller->clock_offset, call);
    buffer_free(&form);
    return http_perform(http, call, role->cancel, error);
}

/* A line break would end the header that the key is sent in. */
static bool fits_header(const char *key) {
    return key && !strpbrk(key, "\r\n");
}

bool sts_read_keys(Text reply, AwsKeys *keys) {
    *keys = (AwsKeys){
        .access_key_id = xml_find(reply, RESULT "AccessKeyId"),
        .secret_access_key = xml_find(reply, RESULT "SecretAccessKey"),
        .session_token = xml_find(reply, RESULT "SessionToken"),
    };
    char *expiration = xml_find(reply, RESULT "Expiration");
    bool ok = fits_header(keys->access_key_id) && keys->secret_access_key && fits_header(keys->session_token) &&
              expiration && xml_parse_time(expiration, &keys->expires);
    free(expiration);
    if (!ok)
        aws_keys_free(keys);
    return ok;
}

/* STS is asked before S3 can correct the clock, and words a wrong time as it does a wrong signature. */
static bool correct_clock(Caller *caller, const HttpCall *call) {
    int64_t server_time;
    if (call->outcome != HTTP_COMPLETE || call->status / 100 != 4 || !http_reply_time(call, "Date", &server_time) ||
        llabs(server_time - clock_now() - caller->clock_offset) < TOLERATED_SKEW)
        return false;
    caller->clock_offset = server_time - clock_now();
    return true;
}

static bool ask_until_settled(const Role *role, Caller *caller, HttpClient *http, HttpCall *call, AwsKeys *keys,
                              Error *error) {
    bool is_corrected = false;
    for (int failures = 0; ask(role, caller, http, call, error);) {
        if (http_call_succeeded(call) && sts_read_keys(buffer_text(&call->body), keys))
            return true;
        if (!is_corrected && (is_corrected = correct_clock(caller, call)))
            continue;
        sts_explain(role, caller, call, error);
        error_prefix(error, "Cannot assume the role %s: ", role->arn);
        int64_t delay;
        if (!backoff_next(&failures, backoff_attempts(role->max_attempts, call->outcome), &delay, error) ||
            !cancel_sleep(role->cancel, delay, error))
            break;
    }
    return false;
}

bool sts_assume_role(const Role *role, Caller *caller, AwsKeys *keys, Error *error) {
    HttpClient *http = http_client_new(role->http);
    HttpCall call = {0};
    caller->is_expired = false;
    bool ok = ask_until_settled(role, caller, http, &call, keys, error);
    http_call_free(&call);
    http_client_free(http);
    return ok;
}
