/* Where the service may connect on a user's behalf: only to what its operator allowed. Any thread. */
#pragma once

#include "base/error.h"

/* `allowed` lists URLs, separated by commas, or is NULL. Each allows its own scheme, host and port, and there the paths
 * from its own down. */
MUST_CHECK bool url_allowlist_check_list(const char *allowed, Error *error);

/* Fails with ERROR_USAGE. The message calls the URL `what`, and shows only its origin, since the rest may be secret. */
MUST_CHECK bool url_allowlist_check_url(const char *allowed, const char *what, const char *url, Error *error);

/* The same for any scheme, as that of a warehouse. */
MUST_CHECK bool url_allowlist_check_server(const char *allowed, const char *what, const char *url, Error *error);

/* SCHEME://HOST[:PORT] for the caller to free, or NULL unless it is a plain http or https URL. */
char *url_origin(const char *url);
