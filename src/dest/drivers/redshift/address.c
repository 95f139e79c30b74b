/* A destination's URL, as libpq's and a staging bucket's. */
#include "base/url.h"
#include "dest/drivers/redshift/redshift.h"

#define FORM "redshift://USER:PASSWORD@HOST:5439/DATABASE?staging=s3://BUCKET/FOLDER&iam_role=ARN"
#define DEFAULT_PORT "5439"
#define DEFAULT_ROLE "default"

static void append_part(const char *before, const char *value, Buffer *url) {
    if (value) {
        buffer_append_string(url, before);
        url_append_value(url, text_of(value));
    }
}

/* libpq by itself would trust any server, even without TLS, and COPY's statement may hold keys. Redshift's
 * certificates come from a public authority. */
static const char *make_link_url(const UrlSettings *settings, Arena *arena) {
    const char *mode = url_setting(settings, "sslmode"), *roots = url_setting(settings, "sslrootcert");
    Buffer url = {0};
    append_part("postgresql://", settings->user, &url);
    append_part(":", settings->password, &url);
    append_part("@", settings->host, &url);
    append_part(":", settings->port ? settings->port : DEFAULT_PORT, &url);
    append_part("/", settings->path, &url);
    append_part("?sslmode=", mode ? mode : "verify-full", &url);
    append_part("&sslrootcert=", roots || mode ? roots : "system", &url);
    append_part("&reader_user=", url_setting(settings, "reader_user"), &url);
    append_part("&reader_password=", url_setting(settings, "reader_password"), &url);
    const char *kept = arena_text(arena, buffer_text(&url));
    buffer_free(&url);
    return kept;
}

static bool take_settings(const UrlSettings *settings, RedshiftAddress *address, Error *error) {
    if (!settings->user || !settings->path)
        return FAIL(error, ERROR_USAGE, "The destination is not of the form " FORM ".");
    if (!bucket_init(&address->bucket, settings, error))
        return false;
    const char *role = url_setting(settings, "iam_role");
    if (role && strcmp(role, DEFAULT_ROLE) != 0 && !text_starts_with(text_of(role), "arn:"))
        return FAIL(error, ERROR_USAGE, "iam_role is the ARN of a role, or the word " DEFAULT_ROLE ".");
    address->iam_role =
        arena_string(&address->bucket.arena, role || address->bucket.options.access_key_id ? role : DEFAULT_ROLE);
    Arena *arena = &address->bucket.arena;
    return pg_split_logins(make_link_url(settings, arena), arena, &address->logins, error);
}

bool redshift_address_read(const char *url, RedshiftAddress *address, Error *error) {
    static const char *const KNOWN[] = {BUCKET_SETTINGS, "iam_role",        "sslmode", "sslrootcert",
                                        "reader_user",   "reader_password", NULL};
    *address = (RedshiftAddress){0};
    Arena arena = {0};
    UrlSettings settings;
    bool ok =
        url_settings_parse(url, KNOWN, FORM, &arena, &settings, error) && take_settings(&settings, address, error);
    arena_free(&arena);
    return ok;
}

void redshift_address_free(RedshiftAddress *address) {
    bucket_free(&address->bucket);
}

bool redshift_inspect(const char *url, Arena *arena, AddressFacts *facts, Error *error) {
    RedshiftAddress address;
    bool ok = redshift_address_read(url, &address, error) &&
              pg_inspect(address.logins.own, "redshift", DEFAULT_PORT, arena, facts, error) &&
              pg_inspect_reader(address.logins, arena, facts, error);
    if (ok) {
        const StagingBucket *bucket = &address.bucket;
        facts->shown = arena_printf(arena, "%s%cstaging=s3://%s/%s", facts->shown, facts->reader ? '&' : '?',
                                    bucket->options.bucket, bucket->prefix);
        bucket_add_facts(bucket, arena, facts);
    }
    redshift_address_free(&address);
    return ok;
}
