#include "service/status.h"

Status status_of(ErrorClass class) {
    switch (class) {
    /* A call is cancelled only by the service, so its client may try again. */
    case ERROR_CANCELLED: return (Status){1, "CANCELLED", 503, "backendError"};
    case ERROR_USAGE:
    case ERROR_DATA:
    case ERROR_READ_ONLY: return (Status){3, "INVALID_ARGUMENT", 400, "invalid"};
    case ERROR_NOT_FOUND: return (Status){5, "NOT_FOUND", 404, "notFound"};
    case ERROR_EXISTS: return (Status){6, "ALREADY_EXISTS", 409, "duplicate"};
    case ERROR_DENIED: return (Status){7, "PERMISSION_DENIED", 403, "accessDenied"};
    /* Not 429, on which clients would try again in vain. */
    case ERROR_LIMIT: return (Status){8, "RESOURCE_EXHAUSTED", 400, "invalid"};
    case ERROR_ARCHIVED:
    case ERROR_TABLE:
    case ERROR_PRECONDITION: return (Status){9, "FAILED_PRECONDITION", 400, "failedPrecondition"};
    case ERROR_CHANGED:
    case ERROR_CONFLICT: return (Status){10, "ABORTED", 409, "conflict"};
    case ERROR_NETWORK:
    case ERROR_BUSY: return (Status){14, "UNAVAILABLE", 503, "backendError"};
    case ERROR_CREDENTIALS: return (Status){16, "UNAUTHENTICATED", 401, "authError"};
    default: return (Status){13, "INTERNAL", 500, "internalError"};
    }
}
