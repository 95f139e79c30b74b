/* DTS has two shapes for one schedule: `schedule` with `scheduleOptions`, and `scheduleOptionsV2`. A request gives
 * either, and a reply holds both. The old one is what counts, and is never filled in with a default, which Terraform
 * would take for a change. Any thread. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Which shapes a request has written into a document. */
typedef struct ScheduleShapes {
    bool has_old, has_new;
} ScheduleShapes;

/* Makes the document's two shapes agree. Fails with ERROR_USAGE if both were written, and differ. */
MUST_CHECK bool config_reconcile_schedule(json_t *document, ScheduleShapes written, Error *error);
