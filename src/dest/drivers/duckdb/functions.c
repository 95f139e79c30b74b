/* A function is allowed if it is built in, is declared free of side effects, runs no query of its own, and is not one
 * of those below that tell of the server. So a macro of the warehouse's owner is not, nor an extension's function. */
#include "dest/drivers/duckdb/functions.h"

#include <pthread.h>

#include "data/json_tree.h"
#include "dest/sql/sql.h"

#define TABLE_FUNCTIONS "range generate_series unnest repeat json_each json_tree"

/* Not in the catalog as scalars, or volatile and yet harmless. */
#define ALSO_ALLOWED "'unnest', 'unlist', 'random', 'uuid', 'uuidv4', 'uuidv7', 'gen_random_uuid', 'error'"

/* Settings and sessions; parsers of SQL; the catalog; and raw internal state, which a forged value could corrupt. */
#define NEVER_ALLOWED                                                                                                  \
    "current_(setting|query.*|.*_id)|getvariable|txid_current|version|in_search_path|"                                 \
    "json_(de)?serialize_.*|parse_duckdb_log_message|pg_.*|st_.*|make_type|"                                           \
    "__internal.*|combine|finalize|vector_type"

static pthread_mutex_t allowed_lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *allowed; /* as its keys; read once, since that takes longer than most queries */

static Flow add_name(void *names, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    json_object_set_new(names, values[0].data, json_true());
    return FLOW_CONTINUE;
}

static bool read_allowed(Destination *destination, Error *error) {
    json_t *names = json_object();
    bool ok = sql_read(destination, &(RowSink){.row = add_name, .context = names}, error,
                       "SELECT lower(function_name) FROM system.main.duckdb_functions()"
                       " WHERE internal AND function_type IN ('scalar', 'aggregate', 'macro')"
                       " AND NOT regexp_full_match(function_name, %L) GROUP BY 1"
                       " HAVING NOT bool_or(coalesce(has_side_effects, contains(macro_definition, 'SELECT '), FALSE))"
                       " UNION SELECT unnest([" ALSO_ALLOWED "])",
                       NEVER_ALLOWED);
    if (ok)
        allowed = names;
    else
        json_decref(names);
    return ok;
}

bool duck_check_function(Destination *destination, const char *name, Error *error) {
    pthread_mutex_lock(&allowed_lock);
    bool ok = allowed || read_allowed(destination, error);
    bool is_allowed = ok && json_object_get(allowed, name);
    pthread_mutex_unlock(&allowed_lock);
    return is_allowed ||
           (ok && FAIL(error, ERROR_USAGE, "The function %s does not exist, or is not allowed through the API.", name));
}

bool duck_check_table_function(const char *name, Error *error) {
    for (const char *word = TABLE_FUNCTIONS, *end; *word; word = end + (*end == ' ')) {
        end = strchrnul(word, ' ');
        if (text_is_word(text_between(word, end), name))
            return true;
    }
    error_set(error, ERROR_USAGE, "The table function %s is not allowed through the API.", name);
    return ADVISE(error, "These are: " TABLE_FUNCTIONS ".");
}
