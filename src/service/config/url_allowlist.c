#include "service/config/url_allowlist.h"

#include <curl/curl.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

/* Owns both. */
typedef struct Address {
    char *origin, *path;
} Address;

static void address_free(Address *address) {
    free(address->origin);
    free(address->path);
}

static char *part_of(CURLU *parsed, CURLUPart which, unsigned flags) {
    char *part = NULL;
    curl_url_get(parsed, which, &part, flags);
    char *copy = string_copy(part);
    curl_free(part);
    return copy;
}

/* libcurl parses it, so that what is checked is what libcurl will call. A server may read dots and slashes in any
 * spelling as a way out of an allowed path, so there may be none. */
static bool address_parse(const char *url, Address *address) {
    *address = (Address){0};
    CURLU *parsed = memory_require(curl_url());
    if (strncmp(url + strcspn(url, ":"), "://", strlen("://")) == 0 &&
        strncasecmp(url, "file:", strlen("file:")) != 0 &&
        curl_url_set(parsed, CURLUPART_URL, url, CURLU_DISALLOW_USER | CURLU_PATH_AS_IS | CURLU_NON_SUPPORT_SCHEME) ==
            CURLUE_OK) {
        char *host = part_of(parsed, CURLUPART_HOST, 0), *port = part_of(parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
        address->origin =
            string_printf("%.*s://%s%s%s", (int)strcspn(url, ":"), url, host, port ? ":" : "", port ? port : "");
        address->path = part_of(parsed, CURLUPART_PATH, CURLU_URLDECODE);
        free(host);
        free(port);
    }
    curl_url_cleanup(parsed);
    return address->path && !strstr(address->path, "/..") && !strpbrk(address->path, "\\%");
}

static bool is_http(const char *url) {
    return text_starts_with(text_of(url), "http://") || text_starts_with(text_of(url), "https://");
}

char *url_origin(const char *url) {
    Address address;
    char *origin = address_parse(url, &address) && is_http(url) ? string_copy(address.origin) : NULL;
    address_free(&address);
    return origin;
}

/* Takes the next URL of a list, and returns whether it is sound. The caller frees the address either way. */
static bool take_entry(const char **list, Address *address) {
    const char *end = strchrnul(*list, ',');
    char *url = text_copy(text_trim(text_between(*list, end)));
    bool ok = address_parse(url, address);
    free(url);
    *list = *end ? end + 1 : NULL;
    return ok;
}

bool url_allowlist_check_list(const char *allowed, Error *error) {
    bool ok = true;
    for (Address entry; ok && allowed; address_free(&entry))
        ok = take_entry(&allowed, &entry);
    return ok || FAIL(error, ERROR_USAGE, "An allowed URL is of the form SCHEME://HOST[:PORT][/PATH].");
}

static bool covers(const Address *entry, const Address *address) {
    size_t size = strlen(entry->path) - text_ends_with(text_of(entry->path), "/");
    return strcasecmp(entry->origin, address->origin) == 0 && strncmp(entry->path, address->path, size) == 0 &&
           (address->path[size] == '/' || !address->path[size]);
}

bool url_allowlist_check_server(const char *allowed, const char *what, const char *url, Error *error) {
    Address address;
    bool is_sound = address_parse(url, &address), is_allowed = false;
    for (Address entry; is_sound && !is_allowed && allowed; address_free(&entry))
        is_allowed = take_entry(&allowed, &entry) && covers(&entry, &address);
    if (!is_sound) {
        error_set(error, ERROR_USAGE, "%s is not of the form SCHEME://HOST[:PORT][/PATH].", what);
    } else if (!is_allowed) {
        error_set(error, ERROR_USAGE, "%s, at %s, is not an address that this service may call.", what, address.origin);
        error_set_remedy(error, "Its operator can allow it with: dray serve --allow_url=%s", address.origin);
    }
    address_free(&address);
    return is_allowed;
}

bool url_allowlist_check_url(const char *allowed, const char *what, const char *url, Error *error) {
    char *origin = url_origin(url);
    bool is_sound = origin != NULL;
    free(origin);
    return is_sound ? url_allowlist_check_server(allowed, what, url, error)
                    : FAIL(error, ERROR_USAGE, "%s is not of the form http[s]://HOST[:PORT][/PATH].", what);
}
