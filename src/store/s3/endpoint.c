#include "store/s3/endpoint.h"

#include <ctype.h>

#include "base/url.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LONGEST_LABEL 63

static bool consists_of(const char *text, const char *characters) {
    return text[strspn(text, characters)] == '\0';
}

bool region_parse(const char *name, Region *region) {
    if (!name || !*name || strlen(name) >= sizeof region->name || !consists_of(name, LOWER_CASE UPPER_CASE DIGITS "-_"))
        return false;
    memcpy(region->name, name, strlen(name) + 1);
    return true;
}

static bool parse_url(Endpoint *endpoint, Text url, Arena *arena) {
    bool secure = text_starts_with(url, "https://");
    if (!secure && !text_starts_with(url, "http://"))
        return false;
    endpoint->scheme = secure ? "https" : "http";
    url = text_after(url, strlen(endpoint->scheme) + strlen("://"));

    Text authority = {url.data, strcspn(url.data, "/")};
    Text path = text_after(url, authority.size);
    const char *default_port = secure ? ":443" : ":80";
    if (text_ends_with(authority, default_port))
        authority.size -= strlen(default_port);
    while (text_ends_with(path, "/"))
        path.size--;
    endpoint->authority = arena_text(arena, authority);
    endpoint->base_path = arena_text(arena, path);
    return authority.size && consists_of(endpoint->authority, LOWER_CASE UPPER_CASE DIGITS "-_.:[]") &&
           consists_of(endpoint->base_path, LOWER_CASE UPPER_CASE DIGITS "-_.~/%");
}

static bool is_aws_host(const char *authority) {
    return text_ends_with(text_of(authority), ".amazonaws.com") ||
           text_ends_with(text_of(authority), ".amazonaws.com.cn");
}

static const char *aws_domain(const Region *region) {
    return text_starts_with(text_of(region->name), "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
}

static bool bucket_fits_in_host(const Endpoint *endpoint) {
    const char *authority = endpoint->authority;
    bool is_address = authority && (authority[0] == '[' || consists_of(authority, DIGITS ".:"));
    return !is_address && strlen(endpoint->bucket) <= LONGEST_LABEL &&
           consists_of(endpoint->bucket, LOWER_CASE DIGITS "-.");
}

static bool choose_style(Endpoint *endpoint, const char *style, Error *error) {
    /* AWS's wildcard certificates do not cover a bucket with dots. */
    if (!style || strcmp(style, "auto") == 0)
        endpoint->virtual_hosted = !endpoint->authority && !strchr(endpoint->bucket, '.');
    else if (strcmp(style, "virtual") == 0)
        endpoint->virtual_hosted = true;
    else if (strcmp(style, "path") != 0)
        return FAIL(error, ERROR_USAGE, "The AWS profile's addressing_style is \"%s\", not auto, virtual or path.",
                    style);
    endpoint->virtual_hosted = endpoint->virtual_hosted && bucket_fits_in_host(endpoint);
    return true;
}

bool endpoint_init(Endpoint *endpoint, const char *bucket, const char *url, const char *addressing_style, Arena *arena,
                   Error *error) {
    *endpoint = (Endpoint){.bucket = bucket, .scheme = "https", .base_path = ""};
    if (!*bucket)
        return FAIL(error, ERROR_USAGE, "The bucket has no name.");
    /* The URL is not repeated, since what is wrong with it may be a password in it. */
    if (url && !parse_url(endpoint, text_of(url), arena)) {
        error_set(error, ERROR_USAGE, "The S3 endpoint is not of the form http[s]://HOST[:PORT][/PATH].");
        return ADVISE(error, "Correct --endpoint_url, AWS_ENDPOINT_URL or the profile's endpoint_url.");
    }
    endpoint->on_aws = !endpoint->authority || is_aws_host(endpoint->authority);
    return choose_style(endpoint, addressing_style, error);
}

/* Load balancers and instances have hosts under amazonaws.com too, and may serve anything. */
static bool is_aws_s3_host(const char *host) {
    return is_aws_host(host) && !strstr(host, ".elb.") &&
           (text_starts_with(text_of(host), "s3.") || text_starts_with(text_of(host), "s3-") || strstr(host, ".s3.") ||
            strstr(host, ".s3-"));
}

const char *endpoint_address(const Endpoint *endpoint, Arena *arena) {
    if (!endpoint->authority)
        return "aws";
    char *host = arena_string(arena, endpoint->authority);
    for (char *c = host; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return is_aws_s3_host(host) ? "aws" : arena_printf(arena, "%s%s", host, endpoint->base_path);
}

void endpoint_append_host(const Endpoint *endpoint, const Region *region, Buffer *host) {
    if (endpoint->virtual_hosted)
        buffer_printf(host, "%s.", endpoint->bucket);
    if (endpoint->authority)
        buffer_append_string(host, endpoint->authority);
    else
        buffer_printf(host, "s3.%s.%s", region->name, aws_domain(region));
}

void endpoint_append_path(const Endpoint *endpoint, const char *key, Buffer *path) {
    buffer_append_string(path, endpoint->base_path);
    if (!endpoint->virtual_hosted) {
        buffer_append_char(path, '/');
        url_append_value(path, text_of(endpoint->bucket));
    }
    if (key || endpoint->virtual_hosted)
        buffer_append_char(path, '/');
    if (key)
        url_append_path(path, text_of(key));
}

/* Such as eu-west-1. Under amazonaws.com other words lead to buckets, which anyone may own: sts.s3.amazonaws.com. */
static bool is_aws_region(const char *name) {
    size_t area = strspn(name, LOWER_CASE), words = strspn(name, LOWER_CASE "-");
    return area >= 2 && words > area + 2 && name[words - 1] == '-' && name[words] && consists_of(name + words, DIGITS);
}

bool endpoint_init_sts(Endpoint *endpoint, const char *url, const Region *region, Arena *arena, Error *error) {
    *endpoint = (Endpoint){.scheme = "https", .base_path = ""};
    if (url && !parse_url(endpoint, text_of(url), arena)) {
        error_set(error, ERROR_USAGE, "The STS endpoint is not of the form http[s]://HOST[:PORT][/PATH].");
        return ADVISE(error, "Correct AWS_ENDPOINT_URL_STS, AWS_ENDPOINT_URL or the profile's endpoint_url.");
    }
    if (!url && !is_aws_region(region->name)) {
        error_set(error, ERROR_USAGE, "\"%s\" is not a region of AWS, so it has no STS to assume a role with.",
                  region->name);
        return ADVISE(error, "Give one such as eu-west-1, or name another STS in AWS_ENDPOINT_URL_STS.");
    }
    if (!url)
        endpoint->authority = arena_printf(arena, "sts.%s.%s", region->name, aws_domain(region));
    endpoint->on_aws = is_aws_host(endpoint->authority);
    return true;
}
