#include "api/http/browsers.h"

#include <string.h>
#include <strings.h>

const ReplyHeader BROWSER_HEADERS[] = {
    /* With Trusted Types required and no policy allowed, a script cannot turn text into markup. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Cache-Control", "no-store"},
    {NULL, NULL},
};

/* Sec-Fetch-Site is right behind any proxy, but browsers send it only over TLS and to loopback. A request with neither
 * header is not a browser's, or can carry no token. */
bool is_cross_site(const char *fetch_site, const char *origin, const char *host, const char *own_url) {
    if (fetch_site)
        return strcmp(fetch_site, "same-origin") != 0 && strcmp(fetch_site, "none") != 0;
    if (!origin)
        return false;
    const char *separator = strstr(origin, "://");
    if (!separator)
        return true;
    size_t size = strlen(origin);
    bool is_own = strncasecmp(origin, own_url, size) == 0 && (!own_url[size] || own_url[size] == '/');
    return !is_own && !(host && strcasecmp(separator + strlen("://"), host) == 0);
}
