#include "dest/drivers/snowflake/account.h"

#include <ctype.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <strings.h>

#include "base/url.h"
#include "data/base64.h"

#define FORM                                                                                                           \
    "snowflake://USER@ORG-ACCOUNT/DATABASE?private_key_file=FILE&stage=DB.SCHEMA.STAGE&staging=s3://BUCKET/FOLDER"
#define DOMAIN ".snowflakecomputing.com"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define JWT_SECONDS 3000 /* Snowflake honours an hour at most */

static const char *const SETTINGS[] = {"warehouse",
                                       "role",
                                       "stage",
                                       "private_key",
                                       "private_key_file",
                                       "private_key_passphrase",
                                       "token",
                                       "endpoint_url",
                                       "reader_user",
                                       "reader_role",
                                       "reader_token",
                                       "reader_private_key",
                                       "reader_private_key_file",
                                       "reader_private_key_passphrase",
                                       BUCKET_SETTINGS,
                                       NULL};

static bool has_only(const char *text, const char *characters) {
    return !text[strspn(text, characters)];
}

static char *upper_case(Text text, Arena *arena) {
    char *copy = arena_text(arena, text);
    for (char *c = copy; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return copy;
}

/* As in SQL, a name keeps its case only in double quotes. */
static const char *stored_name(const char *name, Arena *arena) {
    if (!name)
        return NULL;
    size_t size = strlen(name);
    return size > 2 && name[0] == '"' && name[size - 1] == '"' ? arena_text(arena, (Text){name + 1, size - 2})
                                                               : upper_case(text_of(name), arena);
}

/* Every request carries a credential, so only this machine is called without TLS. */
static bool read_endpoint(Account *account, Error *error) {
    const char *given = url_setting(&account->settings, "endpoint_url");
    if (!given) {
        account->endpoint = arena_printf(&account->arena, "https://%s" DOMAIN, account->name);
        return true;
    }
    Text url = text_of(given);
    account->endpoint = arena_text(&account->arena, (Text){given, url.size - text_ends_with(url, "/")});
    if ((text_starts_with(url, "https://") &&
         has_only(account->endpoint + MIN(strlen("https://"), strlen(account->endpoint)), ALPHANUMERIC ".-_:") &&
         url.size > strlen("https://")) ||
        (text_starts_with(url, "http://127.0.0.1:") &&
         has_only(account->endpoint + strlen("http://127.0.0.1:"), "0123456789")))
        return true;
    return FAIL(error, ERROR_USAGE, "endpoint_url is https://HOST[:PORT], or http://127.0.0.1:PORT.");
}

static const char *prefixed_setting(Account *account, const char *prefix, const char *name) {
    return url_setting(&account->settings, arena_printf(&account->arena, "%s%s", prefix, name));
}

/* The reader's settings are the loader's, with a prefix. */
static Login read_login(Account *account, const char *user, const char *prefix) {
    return (Login){user,
                   stored_name(prefixed_setting(account, prefix, "role"), &account->arena),
                   prefixed_setting(account, prefix, "token"),
                   prefixed_setting(account, prefix, "private_key"),
                   prefixed_setting(account, prefix, "private_key_file"),
                   prefixed_setting(account, prefix, "private_key_passphrase")};
}

static int count_credentials(const Login *login) {
    return !!login->token + !!login->private_key + !!login->private_key_file;
}

static bool check_login(const Login *login, const char *password, const char *prefix, Error *error) {
    if (password || count_credentials(login) != 1) {
        error_set(error, ERROR_USAGE, "Snowflake's SQL API takes a key pair or an access token, and no password.");
        return ADVISE(error, "Give exactly one of the settings %sprivate_key_file, %sprivate_key and %stoken.", prefix,
                      prefix, prefix);
    }
    for (const char *c = login->token; c && *c; c++)
        if (!isgraph((unsigned char)*c))
            return FAIL(error, ERROR_USAGE, "The token has a character that no token has.");
    return login->token || login->user || FAIL(error, ERROR_USAGE, "A key pair needs its user, as in %s.", FORM);
}

/* Another role of the same user would not do, since a session may also use the user's secondary roles. */
static bool read_logins(Account *account, Error *error) {
    const Login *own = &account->login, *reader = &account->reader;
    account->login = read_login(account, account->settings.user, "");
    account->reader = read_login(account, url_setting(&account->settings, "reader_user"), "reader_");
    if (!check_login(own, account->settings.password, "", error))
        return false;
    if (!reader->user)
        return !(reader->role || count_credentials(reader)) ||
               FAIL(error, ERROR_USAGE, "The destination's reader needs the setting reader_user.");
    if (own->user && strcasecmp(own->user, reader->user) == 0) {
        error_set(error, ERROR_USAGE, "The destination's reader_user is the user who loads.");
        return ADVISE(error, "Name one who can only read.");
    }
    return check_login(reader, NULL, "reader_", error);
}

static bool read_names(Account *account, Error *error) {
    const UrlSettings *settings = &account->settings;
    Text host = text_of(settings->host);
    host.size -= text_ends_with(host, DOMAIN) ? strlen(DOMAIN) : 0;
    account->name = arena_text(&account->arena, host);
    account->database = stored_name(settings->path, &account->arena);
    account->warehouse = stored_name(url_setting(settings, "warehouse"), &account->arena);
    account->stage = url_setting(settings, "stage");
    if (!account->database || settings->port || !isalnum((unsigned char)*account->name))
        return FAIL(error, ERROR_USAGE, "The destination is not of the form %s.", FORM);
    if (account->stage && strchr(account->stage, '.') && has_only(account->stage, ALPHANUMERIC "_$."))
        return true;
    error_set(error, ERROR_USAGE, "The destination needs the setting stage=DB.SCHEMA.STAGE, without quotes.");
    return ADVISE(error, "Name the external stage whose URL is the staging folder.");
}

bool account_init(Account *account, const char *url, Error *error) {
    *account = (Account){0};
    return url_settings_parse(url, SETTINGS, FORM, &account->arena, &account->settings, error) &&
           read_names(account, error) && read_endpoint(account, error) && read_logins(account, error) &&
           bucket_init(&account->bucket, &account->settings, error);
}

void account_free(Account *account) {
    EVP_PKEY_free(account->key);
    bucket_free(&account->bucket);
    arena_free(&account->arena);
}

static const char *show(const Account *account, Arena *arena) {
    static const char *const SHOWN[] = {"stage", "staging", "warehouse", "role", "reader_user", "reader_role"};
    Buffer url = {0};
    buffer_append_string(&url, "snowflake://");
    url_append_value(&url, text_of(account->login.user ? account->login.user : ""));
    buffer_printf(&url, "%s%s/", account->login.user ? "@" : "", account->name);
    url_append_value(&url, text_of(account->settings.path));
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++)
        if (url_setting(&account->settings, SHOWN[i]))
            buffer_printf(&url, "%c%s=%s", i ? '&' : '?', SHOWN[i], url_setting(&account->settings, SHOWN[i]));
    const char *shown = arena_text(arena, buffer_text(&url));
    buffer_free(&url);
    return shown;
}

bool account_inspect(const char *url, Arena *arena, AddressFacts *facts, Error *error) {
    Account account;
    bool ok = account_init(&account, url, error);
    if (ok) {
        facts->shown = show(&account, arena);
        facts->origins[0] =
            url_setting(&account.settings, "endpoint_url") ? arena_string(arena, account.endpoint) : NULL;
        facts->borrowed = account.login.private_key_file || account.reader.private_key_file ? "a key file" : NULL;
        facts->reader = arena_string(arena, account.reader.user);
        bucket_add_facts(&account.bucket, arena, facts);
    }
    account_free(&account);
    return ok;
}

/* A key in the URL may be the base64 between a PEM file's first and last lines. */
static void append_pem(const char *key, bool is_encrypted, Buffer *pem) {
    const char *label = is_encrypted ? "ENCRYPTED PRIVATE KEY" : "PRIVATE KEY";
    if (strstr(key, "-----BEGIN"))
        buffer_append_string(pem, key);
    else
        buffer_printf(pem, "-----BEGIN %s-----\n%s\n-----END %s-----\n", label, key, label);
}

bool account_load_key(Account *account, Error *error) {
    const char *path = account->login.private_key_file, *key = account->login.private_key,
               *passphrase = account->login.passphrase;
    if (!path && !key)
        return true;
    Buffer pem = {0};
    if (key)
        append_pem(key, passphrase, &pem);
    /* The path is not shown, since it may be a key under the wrong setting. */
    bool is_read = key || buffer_append_path(&pem, path) || FAIL_ERRNO(error, "Cannot read the private_key_file");
    account->key = is_read ? jwt_read_key(buffer_string(&pem), passphrase) : NULL;
    buffer_free(&pem);
    if (account->key || !is_read)
        return is_read;
    error_set(error, ERROR_DESTINATION, "The private key is no RSA key in PEM form, or its passphrase is wrong.");
    return ADVISE(error, "An encrypted key needs the setting private_key_passphrase.");
}

static const char *fingerprint(const EVP_PKEY *key, Arena *arena) {
    unsigned char *public = NULL, digest[SHA256_DIGEST_LENGTH];
    int size = i2d_PUBKEY(key, &public);
    SHA256(public, (size_t)MAX(size, 0), digest);
    OPENSSL_free(public);
    Buffer text = {0};
    base64_encode((Text){(const char *)digest, sizeof digest}, &text);
    const char *kept = arena_text(arena, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

/* A locator goes without its region. Signing takes a millisecond, so each request has a fresh token. */
static const char *make_jwt(const Account *account, Arena *arena) {
    const char *subject =
        arena_printf(arena, "%s.%s", upper_case((Text){account->name, strcspn(account->name, ".")}, arena),
                     upper_case(text_of(account->login.user), arena));
    json_int_t now = clock_now() / MICROS_PER_SECOND;
    json_t *header = json_pack("{ss ss}", "alg", "RS256", "typ", "JWT");
    json_t *claims =
        json_pack("{so so sI sI}", "iss",
                  tree_string(arena_printf(arena, "%s.SHA256:%s", subject, fingerprint(account->key, arena))), "sub",
                  tree_string(subject), "iat", now, "exp", now + JWT_SECONDS);
    const char *jwt = jwt_sign(header, claims, account->key, arena);
    json_decref(header);
    json_decref(claims);
    return jwt;
}

/* Snowflake tells an OAuth token from a programmatic one by itself. */
bool account_sign(const Account *account, HttpCall *call, Error *error) {
    Arena arena = {0};
    const char *token = account->key ? make_jwt(account, &arena) : account->login.token;
    bool ok = token || FAIL(error, ERROR_DESTINATION, "The private key cannot sign.");
    if (ok)
        http_call_add_header(call, "Authorization", arena_printf(&arena, "Bearer %s", token));
    if (account->key)
        http_call_add_header(call, "X-Snowflake-Authorization-Token-Type", "KEYPAIR_JWT");
    arena_free(&arena);
    return ok;
}
