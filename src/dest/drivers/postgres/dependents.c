/* The server writes the statements that bring a view back. They go to it as they are, since respelling would take their
 * names for those of dray's columns. */
#include "dest/drivers/postgres/dependents.h"

#include "base/memory.h"
#include "dest/sql/sql.h"

/* A statement that gives a relation back something that it had. */
typedef struct Property {
    struct Property *next;
    const char *column; /* that it is about, or NULL */
    const char *sql;
} Property;

struct SavedRelation {
    int64_t oid;
    const char *name, *kind, *owner; /* in SQL */
    const char *options, *query;
    bool is_own, is_materialized, is_filled, is_temporary, is_owner_at_hand;
    Property *properties, *last;
};

#define NAME_OF_C "format('%I.%I', (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname)"
#define VIEW_RULES                                                                                                     \
    "pg_depend d JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid"                          \
    " AND r.rulename = '_RETURN' AND d.refclassid = 'pg_class'::regclass"
#define GRANTEE "CASE WHEN x.grantee = 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(x.grantee)) END"
#define GRANT_OPTION "CASE WHEN x.is_grantable THEN ' WITH GRANT OPTION' END"

enum { OID, NAME, IS_MATERIALIZED, OWNER, OPTIONS, QUERY, IS_OWN, IS_FILLED, IS_TEMPORARY, IS_OWNER_AT_HAND };

/* It follows the queries `target`, of the table and dray's view, and `changed`, of columns. Views can be replaced into
 * a circle, hence the greatest depth. */
static const char VIEWS[] =
    "found (oid, depth) AS (SELECT own, 1 FROM target WHERE own IS NOT NULL"
    " UNION SELECT r.ev_class, 1 FROM " VIEW_RULES " JOIN target ON d.refobjid = relation"
    " JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid"
    " WHERE a.attname IN (SELECT name FROM changed)"
    " UNION SELECT r.ev_class, depth + 1 FROM " VIEW_RULES " JOIN found ON d.refobjid = found.oid"
    " WHERE r.ev_class <> found.oid AND depth < 1000)"
    " SELECT c.oid, " NAME_OF_C ", c.relkind = 'm', quote_ident(pg_get_userbyid(c.relowner)),"
    " concat((SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),"
    " (SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'"
    " FROM pg_options_to_table(c.reloptions)),"
    " (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace)),"
    " rtrim(pg_get_viewdef(c.oid), ';'), c.oid = (SELECT own FROM target), c.relispopulated, c.relpersistence = 't',"
    " pg_has_role(c.relowner, 'USAGE')"
    " FROM pg_class c JOIN (SELECT oid, max(depth) AS depth FROM found GROUP BY oid) f ON f.oid = c.oid"
    " ORDER BY f.depth, c.oid";

/* It follows the query `c`, of one relation with its `name` and `kind`. A new relation has its maker's default
 * privileges, so those are revoked first. */
static const char PROPERTIES[] =
    ", a AS (SELECT a.* FROM pg_attribute a JOIN c ON a.attrelid = c.oid WHERE attnum > 0 AND NOT attisdropped),"
    " properties (step, column_name, sql) AS ("
    "SELECT 1, NULL::name, format('REVOKE ALL ON %s FROM %s', name, " GRANTEE ") FROM c, LATERAL (SELECT grantee"
    " FROM pg_default_acl, aclexplode(defaclacl) WHERE defaclobjtype = 'r' UNION SELECT c.relowner) x"
    " UNION ALL SELECT 2, NULL, format('GRANT %s ON %s TO %s%s', x.privilege_type, name, " GRANTEE ", " GRANT_OPTION ")"
    " FROM c, aclexplode(coalesce(relacl, acldefault('r', relowner))) x"
    " UNION ALL SELECT 2, attname, format('GRANT %s (%I) ON %s TO %s%s', x.privilege_type, attname, name, " GRANTEE
    ", " GRANT_OPTION ") FROM c, a, aclexplode(attacl) x"
    " UNION ALL SELECT 3, attname, format('ALTER TABLE %s ALTER %I SET DEFAULT %s', name, attname,"
    " pg_get_expr(adbin, adrelid)) FROM c, a JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
    " WHERE relkind = 'v'"
    " UNION ALL SELECT 3, NULL, pg_get_indexdef(indexrelid) FROM c JOIN pg_index ON indrelid = c.oid"
    " UNION ALL SELECT 3, NULL, pg_get_statisticsobjdef(s.oid) FROM c JOIN pg_statistic_ext s ON stxrelid = c.oid"
    " UNION ALL SELECT 3, NULL, pg_get_triggerdef(t.oid) FROM c JOIN pg_trigger t ON tgrelid = c.oid"
    " UNION ALL SELECT 3, NULL, pg_get_ruledef(r.oid) FROM c JOIN pg_rewrite r ON ev_class = c.oid"
    " WHERE rulename <> '_RETURN'"
    " UNION ALL SELECT 4, NULL, format('COMMENT ON %s %s IS %L', kind, name, obj_description(oid, 'pg_class')) FROM c"
    " UNION ALL SELECT 4, attname, format('COMMENT ON COLUMN %s.%I IS %L', name, attname, description)"
    " FROM c, a, col_description(attrelid, attnum) description WHERE description IS NOT NULL"
    " UNION ALL SELECT 4, NULL, format('COMMENT ON INDEX %s IS %L', indexrelid::regclass,"
    " obj_description(indexrelid, 'pg_class')) FROM c JOIN pg_index ON indrelid = c.oid"
    " UNION ALL SELECT 4, attname, format('SECURITY LABEL FOR %I ON %s IS %L', provider,"
    " coalesce('COLUMN ' || name || '.' || quote_ident(attname), kind || ' ' || name), label)"
    " FROM c JOIN pg_seclabel ON objoid = c.oid AND classoid = 'pg_class'::regclass LEFT JOIN a ON attnum = objsubid)"
    " SELECT column_name, sql FROM properties, c WHERE relkind IN ('v', 'm') OR column_name IS NOT NULL ORDER BY step";

PRINTF_LIKE(3, 4) static bool run(Dependents *dependents, Error *error, const char *format, ...) {
    Buffer sql = {0};
    BUFFER_APPEND_ARGUMENTS(&sql, format);
    bool ok = pg_query(&dependents->postgres->link, buffer_string(&sql), NULL, error);
    buffer_free(&sql);
    return ok;
}

static Flow save_view(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    Dependents *dependents = context;
    Arena *arena = &dependents->arena;
    dependents->views =
        memory_grow(dependents->views, &dependents->capacity, dependents->count + 1, sizeof(SavedRelation));
    bool is_materialized = sql_integer(values[IS_MATERIALIZED]);
    dependents->views[dependents->count++] = (SavedRelation){
        .oid = sql_integer(values[OID]),
        .name = arena_text(arena, values[NAME]),
        .kind = is_materialized ? "MATERIALIZED VIEW" : "VIEW",
        .owner = arena_text(arena, values[OWNER]),
        .options = arena_text(arena, values[OPTIONS]),
        .query = arena_text(arena, values[QUERY]),
        .is_own = sql_integer(values[IS_OWN]),
        .is_materialized = is_materialized,
        .is_filled = sql_integer(values[IS_FILLED]),
        .is_temporary = sql_integer(values[IS_TEMPORARY]),
        .is_owner_at_hand = sql_integer(values[IS_OWNER_AT_HAND]),
    };
    return FLOW_CONTINUE;
}

static bool save_views(Dependents *dependents, const TableState *table, const char *columns, Error *error) {
    Buffer view = {0}, sql = {0};
    sql_append(&view, "%T",
               (TableName){table->name.dataset, arena_printf(&dependents->arena, "%s" VIEW_SUFFIX, table->name.table)});
    sql_append(&sql,
               "WITH RECURSIVE target (relation, own) AS (SELECT %I::oid, to_regclass(%L)::oid),"
               " changed (name) AS (SELECT unnest(ARRAY[NULL%S]::name[])), %S",
               dependents->table->oid, table->view == VIEW_OURS ? buffer_string(&view) : NULL, columns, VIEWS);
    bool ok = pg_query(&dependents->postgres->link, buffer_string(&sql),
                       &(RowSink){.row = save_view, .context = dependents}, error);
    buffer_free(&view);
    buffer_free(&sql);
    return ok;
}

typedef struct PropertyReader {
    SavedRelation *relation;
    Arena *arena;
} PropertyReader;

static Flow save_property(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    const PropertyReader *reader = context;
    SavedRelation *relation = reader->relation;
    Property *property = arena_alloc(reader->arena, sizeof *property);
    *property = (Property){NULL, arena_string(reader->arena, values[0].data), arena_text(reader->arena, values[1])};
    *(relation->last ? &relation->last->next : &relation->properties) = property;
    relation->last = property;
    return FLOW_CONTINUE;
}

static bool save_properties(Dependents *dependents, SavedRelation *relation, Error *error) {
    Buffer sql = {0};
    sql_append(&sql, "WITH c AS (SELECT *, %L::text AS name, %L::text AS kind FROM pg_class WHERE oid = %I)%S",
               relation->name, relation->kind, relation->oid, PROPERTIES);
    RowSink sink = {.row = save_property, .context = &(PropertyReader){relation, &dependents->arena}};
    bool ok = pg_query(&dependents->postgres->link, buffer_string(&sql), &sink, error);
    buffer_free(&sql);
    return ok;
}

static bool save_table(Dependents *dependents, TableName name, Error *error) {
    Buffer quoted = {0};
    sql_append(&quoted, "%T", name);
    SavedRelation *table = dependents->table = arena_alloc(&dependents->arena, sizeof *table);
    *table = (SavedRelation){.name = arena_text(&dependents->arena, buffer_text(&quoted)), .kind = "TABLE"};
    buffer_free(&quoted);
    return sql_read_integers(&dependents->postgres->base, &table->oid, 1, error, "SELECT %L::regclass::oid",
                             table->name) &&
           save_properties(dependents, table, error);
}

static bool check_owner(const Dependents *dependents, const SavedRelation *view, Error *error) {
    if (view->is_temporary) {
        error_set(error, ERROR_BUSY,
                  "The columns of %s must change, and another session's temporary view %s uses them.",
                  dependents->table_id, view->name);
        error->retry = true;
        return ADVISE(error, "Run again when that session has ended.");
    }
    if (view->is_owner_at_hand)
        return true;
    error_set(error, ERROR_TABLE,
              "The columns of %s must change, so the view %s must be made again, and it belongs to %s. Nothing was "
              "changed.",
              dependents->table_id, view->name, view->owner);
    return ADVISE(error, "Let dray act for its owner, with GRANT %s TO %s; or drop the view until after the next run.",
                  view->owner, PQuser(dependents->postgres->link.connection));
}

/* A wait for a lock and a lost connection are no fault of the view. */
static bool blame_view(const Dependents *dependents, const SavedRelation *view, Error *error) {
    if (error->class != ERROR_DESTINATION && error->class != ERROR_TABLE)
        return false;
    error->class = ERROR_TABLE;
    error_prefix(error, "The columns of %s must change, and the view %s cannot follow. ", dependents->table_id,
                 view->name);
    return ADVISE(error, "Change or drop that view, or what depends on it, and run again. Nothing was changed.");
}

/* The outermost goes first, which is the order in which a query locks them. */
bool dependents_drop(Dependents *dependents, Postgres *postgres, const TableState *table, const char *columns,
                     Error *error) {
    *dependents = (Dependents){postgres, .table_id = table->id};
    if (!save_table(dependents, table->name, error) || !save_views(dependents, table, columns, error))
        return false;
    for (SavedRelation *view = dependents->views; view < dependents->views + dependents->count; view++)
        if (!check_owner(dependents, view, error) || !save_properties(dependents, view, error))
            return false;
    for (size_t i = dependents->count; i-- > 0;) {
        const SavedRelation *view = &dependents->views[i];
        if (!run(dependents, error, "DROP %s %s", view->kind, view->name))
            return blame_view(dependents, view, error);
    }
    return true;
}

static bool restore_properties(Dependents *dependents, const SavedRelation *relation, Error *error) {
    for (const Property *property = relation->properties; property; property = property->next) {
        int64_t applies = true;
        if (property->column &&
            !sql_read_integers(&dependents->postgres->base, &applies, 1, error,
                               "SELECT 1 FROM pg_attribute WHERE attrelid = %L::regclass AND attname = %L",
                               relation->name, property->column))
            return false;
        if (applies && !run(dependents, error, "%s", property->sql))
            return false;
    }
    return true;
}

/* A materialized view is made empty, so that its query runs as its owner, and never as dray's user. */
static bool restore_view(Dependents *dependents, const SavedRelation *view, const char *query, Error *error) {
    if (view->is_materialized && view->is_filled)
        buffer_printf(&dependents->postgres->refreshes, "REFRESH MATERIALIZED VIEW %s;", view->name);
    return run(dependents, error, "CREATE %s %s%s AS %s%s; ALTER %s %s OWNER TO %s", view->kind, view->name,
               view->options, query, view->is_materialized ? " WITH NO DATA" : "", view->kind, view->name,
               view->owner) &&
           restore_properties(dependents, view, error);
}

bool dependents_restore(Dependents *dependents, const char *own_query, Error *error) {
    buffer_clear(&dependents->postgres->refreshes);
    for (const SavedRelation *view = dependents->views; view < dependents->views + dependents->count; view++) {
        const char *query = view->is_own ? own_query : view->query;
        if (query && !restore_view(dependents, view, query, error))
            return blame_view(dependents, view, error);
    }
    return restore_properties(dependents, dependents->table, error);
}

void dependents_free(Dependents *dependents) {
    free(dependents->views);
    arena_free(&dependents->arena);
}
