/* Update masks, in the spellings of bq, of Google's libraries and of Terraform. Any thread. */
#pragma once

#include "api/datatransfer/config_schedule.h"
#include "base/arena.h"

/* Gives the document those of the fields that the mask names, and removes the named ones that are not among them. Fails
 * with ERROR_USAGE. */
MUST_CHECK bool config_apply_mask(json_t *document, json_t *fields, const char *mask, ScheduleShapes *written,
                                  Arena *arena, Error *error);
