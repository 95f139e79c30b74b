/* Hands mail to the operator's server, through libcurl. Any thread. */
#pragma once

#include "base/cancel.h"
#include "base/text.h"

/* Borrowed. Without a URL, no mail is sent. */
typedef struct SmtpOptions {
    const char *url, *from;
    const char *user, *password; /* both or neither */
} SmtpOptions;

/* Fails with ERROR_USAGE. */
MUST_CHECK bool smtp_check(const SmtpOptions *options, Error *error);

/* The message is headers and body, with lines that end in CRLF. The error has `retry` unless the server refused the
 * message for good. */
MUST_CHECK bool smtp_send(const SmtpOptions *options, const char *to, Text message, const Cancel *cancel, Error *error);
