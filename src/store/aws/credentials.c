#include "store/aws/credentials.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/aws/chain.h"
#include "store/aws/profiles.h"

#define RENEWAL_MARGIN (10 * MICROS_PER_MINUTE)
#define SHORTEST_USE MICROS_PER_SECOND
#define PAUSE_AFTER_FAILURE (30 * MICROS_PER_SECOND)

const char *credentials_origin(CredentialSource source) {
    static const char *const ORIGINS[] = {
        [CREDENTIALS_ANONYMOUS] = "--anonymous",
        [CREDENTIALS_GIVEN] = "--credential, or --access_key_id and --secret_access_key",
        [CREDENTIALS_ENVIRONMENT] = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        [CREDENTIALS_CHAIN] = "the AWS profile, container or instance",
        [CREDENTIALS_ROLE] = "the role that --role_arn names",
    };
    return ORIGINS[source];
}

static bool has_control_character(const char *text) {
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ')
            return true;
    return false;
}

/* These two are sent in headers, which a line break would split. */
static bool check_keys(const Credentials *credentials, Error *error) {
    const AwsKeys *keys = &credentials->keys;
    if (!has_control_character(keys->access_key_id) && !has_control_character(keys->session_token))
        return true;
    error_set(error, ERROR_CREDENTIALS, "The keys from %s hold a line break or another control character.",
              credentials_origin(credentials->source));
    return ADVISE(error, "Copy the access key ID and the session token again.");
}

static bool use_fixed_keys(Credentials *credentials, CredentialSource source, const char *id, const char *secret,
                           const char *token, Error *error) {
    if (!id || !secret)
        return FAIL(error, source == CREDENTIALS_GIVEN ? ERROR_USAGE : ERROR_CREDENTIALS, "Both %s are needed.",
                    credentials_origin(source));
    credentials->source = source;
    credentials->keys = (AwsKeys){string_copy(id), string_copy(secret), string_copy(token), NEVER_EXPIRES};
    return check_keys(credentials, error);
}

static const char *unless_empty(const char *text) {
    return text && *text ? text : NULL;
}

bool credentials_init(Credentials *credentials, const StoreOptions *options, const char *ca_bundle, Error *error) {
    *credentials = (Credentials){.renew_at = NEVER_EXPIRES, .ca_bundle = ca_bundle, .options = options};
    const char *id = unless_empty(options->access_key_id);
    const char *secret = unless_empty(options->secret_access_key);
    const char *token = unless_empty(options->session_token);
    if (options->anonymous)
        return !(id || secret || token || options->role_arn) ||
               FAIL(error, ERROR_USAGE, "Give either --anonymous, or keys or a role, not both.");
    if (id || secret || token)
        return use_fixed_keys(credentials, CREDENTIALS_GIVEN, id, secret, token, error);
    if ((id = aws_variable("AWS_ACCESS_KEY_ID")))
        return use_fixed_keys(credentials, CREDENTIALS_ENVIRONMENT, id, aws_variable("AWS_SECRET_ACCESS_KEY"),
                              aws_variable("AWS_SESSION_TOKEN"), error);
    credentials->source = CREDENTIALS_CHAIN;
    credentials->renew_at = INT64_MIN;
    return true;
}

void credentials_take_role(Credentials *credentials, const Role *role) {
    Credentials *base = NEW(Credentials);
    *base = *credentials;
    *credentials = (Credentials){
        .source = CREDENTIALS_ROLE, .renew_at = INT64_MIN, .options = base->options, .role = role, .base = base};
}

static bool assume_role(Credentials *credentials, int64_t now, AwsKeys *keys, Error *error) {
    Credentials *base = credentials->base;
    Caller caller = {
        .keys = &base->keys, .origin = credentials_origin(base->source), .clock_offset = now - clock_now()};
    if (!credentials_refresh(base, now, error))
        return false;
    if (sts_assume_role(credentials->role, &caller, keys, error))
        return true;
    return caller.is_expired && credentials_expire(base, base->generation) && credentials_refresh(base, now, error) &&
           sts_assume_role(credentials->role, &caller, keys, error);
}

/* Short-lived keys are used for half their life, so that they are not renewed for every request. */
static int64_t renewal_time(int64_t expires, int64_t now) {
    if (expires == NEVER_EXPIRES)
        return NEVER_EXPIRES;
    int64_t margin = MIN(RENEWAL_MARGIN, (expires - now) / 2);
    return MAX(expires - margin, now + SHORTEST_USE);
}

/* A source that is briefly down does not end a run whose keys still work. */
static bool keep_old_keys(Credentials *credentials, int64_t now, const Error *error) {
    if (error->class == ERROR_CANCELLED || !credentials->keys.access_key_id || now >= credentials->keys.expires)
        return false;
    log_printf(credentials->options->log, LOG_WARNING,
               "Cannot renew the AWS credentials yet; the old ones still work.");
    credentials->renew_at = MIN(now + PAUSE_AFTER_FAILURE, credentials->keys.expires);
    return true;
}

bool credentials_refresh(Credentials *credentials, int64_t now, Error *error) {
    if (now < credentials->renew_at)
        return true;
    AwsKeys keys;
    bool ok = credentials->role ? assume_role(credentials, now, &keys, error)
                                : aws_chain_fetch(credentials->ca_bundle, credentials->options->cancel, &keys, error);
    if (!ok)
        return keep_old_keys(credentials, now, error);
    aws_keys_free(&credentials->keys);
    credentials->keys = keys;
    credentials->generation++;
    if (!check_keys(credentials, error)) {
        aws_keys_free(&credentials->keys);
        return false;
    }
    credentials->renew_at = renewal_time(keys.expires, now);
    return true;
}

bool credentials_expire(Credentials *credentials, unsigned generation) {
    if (credentials->source != CREDENTIALS_CHAIN && credentials->source != CREDENTIALS_ROLE)
        return false;
    if (generation == credentials->generation)
        credentials->renew_at = credentials->keys.expires = INT64_MIN;
    return true;
}

void credentials_free(Credentials *credentials) {
    if (credentials->base)
        credentials_free(credentials->base);
    free(credentials->base);
    aws_keys_free(&credentials->keys);
}
