/* What keeps the service safe when its client is a browser. Any thread. */
#pragma once

#include <stdbool.h>

typedef struct ReplyHeader {
    const char *name, *value;
} ReplyHeader;

/* For every reply. Ends with a NULL name. */
extern const ReplyHeader BROWSER_HEADERS[];

/* Takes the headers Sec-Fetch-Site, Origin and Host, each of which may be NULL, and the service's own URL. */
bool is_cross_site(const char *fetch_site, const char *origin, const char *host, const char *own_url);
