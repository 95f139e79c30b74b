/* What a statement takes and gives, in whichever database. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include <jansson.h>

typedef struct Database Database;

typedef struct Argument {
    enum { ARGUMENT_END, ARGUMENT_TEXT, ARGUMENT_INTEGER } kind;
    const char *text; /* NULL for a null */
    int64_t integer;
} Argument;

/* A statement under way. Whoever starts one calls db_finish, which reports any failure since the start. */
typedef struct DbRows {
    Database *db;
    void *statement; /* these two are the driver's */
    int position;
    Error *failure; /* NULL until then */
} DbRows;
