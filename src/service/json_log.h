/* The service's own log: a line of JSON on stderr for each event. Any thread. */
#pragma once

#include <jansson.h>

#include "base/log.h"

/* Takes `fields`, an object or NULL. No secret may be among them. */
void json_log(LogLevel level, const char *event, json_t *fields);

/* The same at LOG_ERROR, with the error's message and remedy. */
void json_log_error(const char *event, json_t *fields, const Error *error);

/* The message, and after a space the remedy if there is one, for the caller to free. */
char *message_with_remedy(const char *message, const char *remedy);
