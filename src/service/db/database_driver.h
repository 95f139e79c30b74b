/* What a kind of database implements. The functions of the same names in database.h say what each must do. */
#pragma once

#include "service/db/statement.h"

struct Database {
    const struct DatabaseDriver *driver;
};

typedef struct DatabaseDriver {
    bool (*open)(const char *address, Database **db, Error *error);
    void (*close)(Database *db);

    /* These three stop at the first failure. */
    bool (*start)(DbRows *rows, const char *sql, const Argument *arguments, Error *error);
    bool (*next)(DbRows *rows, bool *has_row, Error *error);
    bool (*finish)(DbRows *rows, Error *error);

    int (*column_count)(const DbRows *rows);
    const char *(*column_name)(const DbRows *rows, int column);
    bool (*is_integer)(const DbRows *rows, int column);
    const char *(*text)(const DbRows *rows, int column);

    int64_t (*changes)(const Database *db);
    bool (*run_script)(Database *db, const char *sql, Error *error);
    bool (*begin)(Database *db, bool is_snapshot, Error *error);
    bool (*end)(Database *db, bool ok, Error *error);
} DatabaseDriver;

extern const DatabaseDriver SQLITE_DATABASE, POSTGRES_DATABASE;
