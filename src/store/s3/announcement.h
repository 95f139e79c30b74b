/* Reads S3's events, as they come straight from the bucket, through SNS, or through EventBridge. Any thread. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Makes each key of the bucket that may have a new version a member of `keys`. Returns false if the text is no event of
 * S3. Nothing else is taken from an event, so one that is late or repeated does no harm. */
bool announcement_read(const char *text, const char *bucket, json_t *keys);
