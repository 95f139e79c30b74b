/* The service's database, in SQLite or PostgreSQL. Statements are in the SQL that both read. A Database is one
 * connection, and belongs to one thread at a time. Other threads and processes may have their own.
 *
 * Values reach a statement only as arguments, which stand for its ? or ?N marks in order:
 *
 *     DB_RUN(db, error, "DELETE FROM runs WHERE config_id = ? AND state = ?", TEXT(id), INTEGER(RUN_PENDING))
 */
#pragma once

#include "service/db/statement.h"

#define TEXT(value) ((Argument){ARGUMENT_TEXT, .text = (value)})
#define INTEGER(value) ((Argument){ARGUMENT_INTEGER, .integer = (int64_t)(value)})
#define ARGUMENTS(...) ((const Argument[]){__VA_ARGS__ __VA_OPT__(, )(Argument){ARGUMENT_END, NULL, 0}})

/* Whether it is a URL of PostgreSQL, which replicas may share, and not the path of a file. */
bool db_address_is_shared(const char *address);

MUST_CHECK bool db_open(const char *address, Database **db, Error *error);
bool db_is_shared(const Database *db);

/* Accepts NULL. */
void db_close(Database *db);

DbRows db_select(Database *db, const char *sql, const Argument *arguments);
bool db_next(DbRows *rows);
MUST_CHECK bool db_finish(DbRows *rows, Error *error);

/* Columns count from 0. Text is borrowed until the next row. A null is NULL or 0. */
const char *row_text(const DbRows *rows, int column);
int64_t row_integer(const DbRows *rows, int column);

/* A new string of a time, or NULL for a null and for a number that is no time. */
json_t *row_time(const DbRows *rows, int column);

/* A new object of the row's values by their columns' names, without nulls. Names that end in Time hold times. */
json_t *row_object(const DbRows *rows);

/* A new object from stored JSON, or NULL if the text is NULL or damaged. */
json_t *stored_object(const char *text);

MUST_CHECK bool db_run(Database *db, const char *sql, const Argument *arguments, Error *error);

/* The first value of the first row: 0 or NULL when there is none. */
MUST_CHECK bool db_integer(Database *db, const char *sql, const Argument *arguments, int64_t *value, Error *error);
MUST_CHECK bool db_text(Database *db, const char *sql, const Argument *arguments, Arena *arena, const char **value,
                        Error *error);

/* Appends each row's row_object to an array. */
MUST_CHECK bool db_objects(Database *db, const char *sql, const Argument *arguments, json_t *array, Error *error);

#define DB_SELECT(db, sql, ...) db_select(db, sql, ARGUMENTS(__VA_ARGS__))
#define DB_RUN(db, error, sql, ...) db_run(db, sql, ARGUMENTS(__VA_ARGS__), error)
#define DB_INTEGER(db, value, error, sql, ...) db_integer(db, sql, ARGUMENTS(__VA_ARGS__), value, error)
#define DB_TEXT(db, arena, value, error, sql, ...) db_text(db, sql, ARGUMENTS(__VA_ARGS__), arena, value, error)
#define DB_OBJECTS(db, array, error, sql, ...) db_objects(db, sql, ARGUMENTS(__VA_ARGS__), array, error)

/* How many rows the last INSERT, UPDATE or DELETE changed. */
int64_t db_changes(const Database *db);

/* Several statements without arguments. */
MUST_CHECK bool db_run_script(Database *db, const char *sql, Error *error);

/* Begins a transaction that no other writer overlaps. Nothing slow may happen inside it. */
MUST_CHECK bool db_begin(Database *db, Error *error);

/* Begins one that reads a single moment, holds up nobody, and may take its time. */
MUST_CHECK bool db_begin_snapshot(Database *db, Error *error);

/* Commits if `ok`, else rolls back whatever was begun. Returns whether it committed. */
MUST_CHECK bool db_end(Database *db, bool ok, Error *error);
