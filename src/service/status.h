/* What Google's APIs call each class of error, for a run's errorStatus and for a call's reply alike. Any thread. */
#pragma once

#include "base/error.h"

typedef struct Status {
    int code;         /* gRPC's */
    const char *name; /* of that code */
    int http_status;
    const char *reason; /* BigQuery's */
} Status;

Status status_of(ErrorClass class);
