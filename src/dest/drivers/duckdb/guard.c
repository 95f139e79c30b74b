/* Walks the tree that DuckDB's own parser makes of a statement, before anything is bound: binding already opens files.
 * Every member of the tree is visited, so a clause that is unknown here hides nothing. A table must exist in the
 * warehouse, since DuckDB takes any other name for a file, a URL or one of its own views. */
#include "dest/drivers/duckdb/guard.h"

#include <strings.h>

#include "data/json_tree.h"
#include "dest/drivers/duckdb/duck.h"
#include "dest/drivers/duckdb/functions.h"
#include "dest/sql/ledger_format.h"
#include "dest/sql/sql.h"

typedef struct Guard {
    Destination *destination;
    const UserQuery *query;
    Arena arena;
} Guard;

/* The common table expressions that can be named at some place. */
typedef struct Scope {
    const struct Scope *outer;
    const char *name;
} Scope;

static bool walk(Guard *guard, json_t *node, const Scope *scope, Error *error);

static const char *text_at(const json_t *node, const char *path) {
    const char *text = tree_text(node, path);
    return text ? text : "";
}

static bool is(const json_t *node, const char *path, const char *value) {
    return strcmp(text_at(node, path), value) == 0;
}

static bool is_in_scope(const Scope *scope, const char *name) {
    while (scope && strcasecmp(scope->name, name) != 0)
        scope = scope->outer;
    return scope != NULL;
}

static bool check_exists(const Guard *guard, TableName name, bool is_catalog, Error *error) {
    int64_t found;
    if (!sql_read_integers(
            guard->destination, &found, 1, error,
            "SELECT 1 FROM (SELECT database_name, schema_name, table_name FROM duckdb_tables() UNION ALL"
            " SELECT database_name, schema_name, view_name FROM duckdb_views())"
            " WHERE database_name = if(%B, 'system', current_database())"
            " AND " FOLDED("schema_name") " = " FOLDED("%L") " AND " FOLDED("table_name") " = " FOLDED("%L"),
            is_catalog, name.dataset, name.table))
        return false;
    return found || FAIL(error, ERROR_USAGE, "There is no table %s.%s.", name.dataset, name.table);
}

static bool check_table(const Guard *guard, const json_t *node, const Scope *scope, Error *error) {
    const UserQuery *query = guard->query;
    TableName name = {tree_text(node, "schema_name"), text_at(node, "table_name")};
    if (tree_text(node, "catalog_name")) {
        error_set(error, ERROR_USAGE, "A query reads the project %s alone, and this one names %s.", query->project,
                  tree_text(node, "catalog_name"));
        return ADVISE(error, "Write dataset.table, or `project.dataset.table` in backticks.");
    }
    if (!name.dataset && is_in_scope(scope, name.table))
        return true;
    name.dataset = name.dataset ? name.dataset : query->default_dataset;
    if (!name.dataset) {
        error_set(error, ERROR_USAGE, "There is no table %s.", name.table);
        return ADVISE(error, "Name a table with its dataset, like sales.orders. Files cannot be read through the API.");
    }
    bool is_catalog = strcasecmp(name.dataset, "information_schema") == 0;
    bool tells_of_all = is_catalog || strcasecmp(name.dataset, LEDGER_DATASET) == 0;
    return query->may_read(query->context, tells_of_all ? NULL : name.dataset, error) &&
           check_exists(guard, name, is_catalog, error);
}

static bool check_table_function(Guard *guard, const json_t *function, const Scope *scope, Error *error) {
    if (tree_text(function, "schema") || tree_text(function, "catalog"))
        return FAIL(error, ERROR_USAGE, "Through the API, a table function is named without a dataset.");
    return duck_check_table_function(text_at(function, "function_name"), error) &&
           walk(guard, json_object_get(function, "children"), scope, error);
}

/* DESCRIBE and SUMMARIZE of a table or a query hold that as a query. The other forms of SHOW list the catalog. */
static bool check_source(Guard *guard, const json_t *node, const Scope *scope, Error *error) {
    static const char *const ONLY_NEST[] = {"EMPTY", "JOIN", "SUBQUERY", "EXPRESSION_LIST", "PIVOT"};
    if (is(node, "type", "BASE_TABLE"))
        return check_table(guard, node, scope, error);
    if (is(node, "type", "TABLE_FUNCTION"))
        return check_table_function(guard, json_object_get(node, "function"), scope, error);
    bool is_allowed = is(node, "type", "SHOW_REF") && tree_get(node, "query") && !tree_text(node, "table_name");
    for (size_t i = 0; i < COUNT_OF(ONLY_NEST); i++)
        is_allowed |= is(node, "type", ONLY_NEST[i]);
    if (is_allowed)
        return true;
    error_set(error, ERROR_USAGE, "This form of SHOW or FROM is not allowed through the API.");
    return ADVISE(error, "Name a table with its dataset, or read information_schema.");
}

/* Each sees those before it. Its name must not pass for a file's, should DuckDB ever judge a scope otherwise. */
static bool enter_ctes(Guard *guard, const json_t *ctes, const Scope **scope, Error *error) {
    for (size_t i = 0; i < json_array_size(ctes); i++) {
        const char *name = text_at(json_array_get(ctes, i), "key");
        if (strpbrk(name, "./:"))
            return FAIL(error, ERROR_USAGE, "Through the API, WITH cannot define \"%s\", which may be a file.", name);
        if (!walk(guard, json_array_get(ctes, i), *scope, error))
            return false;
        Scope *inner = arena_alloc(&guard->arena, sizeof *inner);
        *inner = (Scope){*scope, name};
        *scope = inner;
    }
    return true;
}

static bool walk_member(Guard *guard, const json_t *node, const char *key, const Scope *scope, Error *error) {
    json_t *member = json_object_get(node, key);
    bool is_right = strcmp(key, "right") == 0, is_side = is_right || strcmp(key, "left") == 0;
    if (strcmp(key, "cte_map") == 0 || (strcmp(key, "function") == 0 && is(node, "type", "TABLE_FUNCTION")))
        return true; /* enter_ctes and check_source have seen these */
    if (is_right && is(node, "type", "RECURSIVE_CTE_NODE"))
        return walk(guard, member, &(Scope){scope, text_at(node, "cte_name")}, error);
    return (is_side && is(node, "type", "JOIN")) || strcmp(key, "from_table") == 0 || strcmp(key, "source") == 0
               ? check_source(guard, member, scope, error) && walk(guard, member, scope, error)
               : walk(guard, member, scope, error);
}

static bool walk(Guard *guard, json_t *node, const Scope *scope, Error *error) {
    for (size_t i = 0; i < json_array_size(node); i++)
        if (!walk(guard, json_array_get(node, i), scope, error))
            return false;
    bool is_call = is(node, "class", "FUNCTION") || is(node, "type", "WINDOW_AGGREGATE");
    if ((is_call && !duck_check_function(guard->destination, text_at(node, "function_name"), error)) ||
        !enter_ctes(guard, tree_get(node, "cte_map.map"), &scope, error))
        return false;
    FOR_EACH_MEMBER(member, node)
        if (!walk_member(guard, node, json_object_iter_key(member), scope, error))
            return false;
    return true;
}

/* No number of the tree is used, and some do not fit an integer. */
static Flow keep_tree(void *tree, const Text *values, size_t count, Error *error) {
    (void)count;
    *(json_t **)tree = json_loadb(values[0].data, values[0].size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    return flow_if(
        *(json_t **)tree ||
        FAIL(error, ERROR_USAGE, "The statement is nested too deeply, or holds a number that is out of range."));
}

static bool check_statements(const json_t *tree, Error *error) {
    if (is(tree, "error_type", "parser"))
        return FAIL(error, ERROR_USAGE, "Parser Error: %s", text_at(tree, "error_message"));
    if (!tree_is_true(tree, "error") && json_array_size(tree_get(tree, "statements")) == 1)
        return true;
    error_set(error, ERROR_USAGE, "SQL through the API is one statement that only reads, such as SELECT.");
    return ADVISE(error, "A PIVOT needs its values listed with IN. Run anything else with dray query on the server.");
}

bool duck_guard(Destination *destination, const UserQuery *query, const char *sql, Error *error) {
    Guard guard = {.destination = destination, .query = query};
    json_t *tree = NULL;
    bool ok = sql_read(destination, &(RowSink){.row = keep_tree, .context = &tree}, error,
                       "SELECT json_serialize_sql(%L, skip_null := true, skip_empty := true)", sql) &&
              check_statements(tree, error) && walk(&guard, tree, NULL, error);
    json_decref(tree);
    arena_free(&guard.arena);
    return ok;
}
