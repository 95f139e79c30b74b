#include "store/aws/settings.h"

#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>
#include <stdlib.h>

#define MAX_ATTEMPTS 1000

/* The config and credentials files. Reading them starts none of AWS's runtime. */
typedef struct Profiles {
    struct aws_profile_collection *config;
    struct aws_profile_collection *merged;
    const struct aws_profile *chosen;
} Profiles;

const char *aws_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Takes the path. A missing file gives NULL. */
static struct aws_profile_collection *read_file(struct aws_string *path, enum aws_profile_source_type type) {
    struct aws_profile_collection *file =
        path ? aws_profile_collection_new_from_file(aws_default_allocator(), path, type) : NULL;
    aws_string_destroy(path);
    return file;
}

static const struct aws_profile *find_section(const struct aws_profile_collection *file,
                                              enum aws_profile_section_type type, const char *name) {
    if (!file || !name)
        return NULL;
    struct aws_string *key = aws_string_new_from_c_str(aws_default_allocator(), name);
    const struct aws_profile *section = aws_profile_collection_get_section(file, type, key);
    aws_string_destroy(key);
    return section;
}

static Profiles read_profiles(const char *name) {
    struct aws_allocator *allocator = aws_default_allocator();
    struct aws_profile_collection *credentials =
        read_file(aws_get_credentials_file_path(allocator, NULL), AWS_PST_CREDENTIALS);
    Profiles profiles = {.config = read_file(aws_get_config_file_path(allocator, NULL), AWS_PST_CONFIG)};
    profiles.merged = aws_profile_collection_new_from_merge(allocator, profiles.config, credentials);
    profiles.chosen = find_section(profiles.merged, AWS_PROFILE_SECTION_TYPE_PROFILE, name);
    aws_profile_collection_release(credentials);
    return profiles;
}

/* The value of `name`, or of the line `inner` that is indented under it; or NULL. */
static const char *property(const struct aws_profile *section, const char *name, const char *inner) {
    if (!section)
        return NULL;
    struct aws_string *key = aws_string_new_from_c_str(aws_default_allocator(), name);
    struct aws_string *inner_key = inner ? aws_string_new_from_c_str(aws_default_allocator(), inner) : NULL;
    const struct aws_profile_property *found = aws_profile_get_property(section, key);
    const struct aws_string *value = NULL;
    if (found)
        value = inner ? aws_profile_property_get_sub_property(found, inner_key) : aws_profile_property_get_value(found);
    aws_string_destroy(key);
    aws_string_destroy(inner_key);
    return value && value->len ? aws_string_c_str(value) : NULL;
}

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = aws_variable(name);
    return value ? value : otherwise;
}

/* What holds for a service that has no variable of its own set. */
static const char *endpoint_url(const Profiles *profiles, const char *service) {
    const struct aws_profile *services =
        find_section(profiles->config, AWS_PROFILE_SECTION_TYPE_SERVICES, property(profiles->chosen, "services", NULL));
    const char *url = property(services, service, "endpoint_url");
    if (!url)
        url = property(profiles->chosen, "endpoint_url", NULL);
    return variable_or("AWS_ENDPOINT_URL", url);
}

static bool parse_attempts(const char *text, int *attempts, Error *error) {
    if (!text)
        return true;
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1)
        return FAIL(error, ERROR_USAGE,
                    "AWS_MAX_ATTEMPTS or the profile's max_attempts is \"%s\", not a number from 1.", text);
    *attempts = (int)MIN(number, MAX_ATTEMPTS);
    return true;
}

static bool take_settings(const Profiles *profiles, AwsSettings *settings, Arena *arena, Error *error) {
    const struct aws_profile *profile = profiles->chosen;
    const char *region =
        variable_or("AWS_REGION", variable_or("AWS_DEFAULT_REGION", property(profile, "region", NULL)));
    *settings = (AwsSettings){
        .region = arena_string(arena, region),
        .s3_endpoint_url = arena_string(arena, variable_or("AWS_ENDPOINT_URL_S3", endpoint_url(profiles, "s3"))),
        .sts_endpoint_url = arena_string(arena, aws_variable("AWS_ENDPOINT_URL_STS")),
        .endpoint_url = arena_string(arena, endpoint_url(profiles, "sts")),
        .s3_addressing_style = arena_string(arena, property(profile, "s3", "addressing_style")),
        .ca_bundle = arena_string(arena, variable_or("AWS_CA_BUNDLE", property(profile, "ca_bundle", NULL))),
    };
    return parse_attempts(variable_or("AWS_MAX_ATTEMPTS", property(profile, "max_attempts", NULL)),
                          &settings->max_attempts, error);
}

/* Going on without the profile could mean acting as someone else, such as the machine's role. */
static bool fail_no_profile(const char *name, Error *error) {
    error_set(error, ERROR_CREDENTIALS, "AWS_PROFILE names the profile \"%s\", which was not found.", name);
    return ADVISE(error, "Check ~/.aws/config and ~/.aws/credentials, or unset AWS_PROFILE.");
}

bool aws_settings_load(AwsSettings *settings, Arena *arena, Error *error) {
    const char *name = variable_or("AWS_PROFILE", "default");
    Profiles profiles = read_profiles(name);
    bool ok = profiles.chosen || strcmp(name, "default") == 0 ? take_settings(&profiles, settings, arena, error)
                                                              : fail_no_profile(name, error);
    aws_profile_collection_release(profiles.merged);
    aws_profile_collection_release(profiles.config);
    return ok;
}
