/* Imports one of Google's transfers. The call's thread. */
#pragma once

#include "api/call.h"

/* What the transfers of one request share. Borrowed. */
typedef struct Import {
    const Call *call;
    json_t *params;          /* for all of them, or NULL */
    json_t *credentials;     /* by access key id, display name, name or id; or NULL */
    const char *destination; /* of the datasets that are missing, or NULL */
    json_t *made_datasets;   /* an object, to which their names are added */
} Import;

/* A new ImportResult, as openapi.json has it. A failure is one of its outcomes. */
json_t *import_one(const Import *import, json_t *exported);
