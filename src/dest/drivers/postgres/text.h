/* Turns what the server prints into dray's text forms. Any thread. */
#pragma once

#include <libpq-fe.h>

#include "base/buffer.h"
#include "data/type.h"

/* The type whose text form a value of this type of the server's gets. An array is a LIST. */
Type pg_type_of(Oid oid);

/* That of an array's elements. */
Type pg_element_type_of(Oid oid);

/* The session has ISO dates, UTC, and bytes in hexadecimal. */
void pg_print(Oid oid, Text value, Buffer *out);
