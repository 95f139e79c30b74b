/* What the user is told of an evolving schema. */
#include <strings.h>

#include "base/memory.h"
#include "format/table/value_errors.h"
#include "load/schema/distinct_names.h"
#include "load/schema/evolution.h"

static void log_ambiguous(const Evolution *evolution, const char *name, TypeSet if_told) {
    char *message = string_printf("Column %s is STRING: its %s are ambiguous, and dray does not guess.", name,
                                  if_told & TYPES_NUMBER ? "numbers" : "dates");
    Buffer remedy = {0};
    value_error_advise_setting(type_first(if_told), &remedy);
    buffer_append_string(&remedy, evolution->run->session.destination ? ", after dray reset." : ".");
    log_with_remedy(evolution->run->request->log, LOG_WARNING, message, buffer_string(&remedy));
    buffer_free(&remedy);
    free(message);
}

void evolution_log_doubts(const Evolution *evolution) {
    const Schema *schema = &evolution->shape.schema;
    const Log *log = evolution->run->request->log;
    bool is_unnamed =
        !evolution->run->session.table.exists && !evolution->shape.is_declared && schema_is_unnamed(schema);
    if (is_unnamed && evolution->run->settings.format.skip_leading_rows == ROWS_UNSET)
        log_with_remedy(log, LOG_WARNING, "The first row looks like data, so the columns are numbered.",
                        "Confirm that with --skip_leading_rows=0, or give 1 for a header, or name them with --schema.");
    for (size_t i = 0; i < schema->count; i++) {
        if (evolution->columns[i].if_told)
            log_ambiguous(evolution, schema->fields[i].name, evolution->columns[i].if_told);
        if (evolution->columns[i].is_stray)
            log_printf(log, LOG_WARNING,
                       "Column %s comes from an object that shares no column with those before it. "
                       "If that does not belong in the table, narrow the source.",
                       schema->fields[i].name);
    }
}

static void log_renamings(const Evolution *evolution) {
    const SqlDialect *dialect = evolution->run->session.destination->driver->dialect;
    Buffer stored = {0};
    for (size_t i = 0; i < evolution->shape.schema.count; i++) {
        const Field *field = &evolution->shape.schema.fields[i];
        const char *name = field->name;
        buffer_clear(&stored);
        dialect_stored_name(dialect, name, &stored);
        bool is_renamed = distinct_name_is_renamed(dialect, field, evolution->shape.schema.count);
        if (!evolution->columns[i].stored && (is_renamed || strcasecmp(name, buffer_string(&stored)) != 0))
            log_printf(evolution->run->request->log, LOG_WARNING, "In %s the column %s is stored as %s.",
                       dialect->title, is_renamed ? field->source : name, buffer_string(&stored));
    }
    buffer_free(&stored);
}

void evolution_log_changes(const Evolution *evolution) {
    const TableState *table = &evolution->run->session.table;
    const Log *log = evolution->run->request->log;
    const Schema *schema = &evolution->shape.schema;
    if (!table->exists && schema->count)
        log_printf(log, LOG_INFO, "Created %s.%s with %s column%s.", table->name.dataset, table->name.table,
                   figure_count(schema->count).text, plural(schema->count));
    for (size_t i = 0; table->exists && i < schema->count; i++) {
        const Field *field = &schema->fields[i], *stored = evolution->columns[i].stored;
        if (stored && field_same_type(stored, field))
            continue;
        Buffer type = {0};
        field_describe_type(field, &type);
        if (stored)
            log_printf(log, LOG_INFO, "Changed column %s from %s to %s.", field->name, type_name(stored->type),
                       buffer_string(&type));
        else
            log_printf(log, LOG_INFO, "Added column %s as %s.", field->name, buffer_string(&type));
        buffer_free(&type);
    }
    log_renamings(evolution);
    evolution_log_doubts(evolution);
}

bool evolution_check_column_types(const Evolution *evolution, Error *error) {
    const Schema *schema = &evolution->shape.schema;
    const char *name = evolution_unused_column_type(evolution);
    if (!name)
        return true;
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < schema->count; i++)
        nearest_consider(&nearest, schema->fields[i].name);
    error_set(error, ERROR_USAGE, "column_types names %s, which is no column of the objects.", name);
    if (nearest.best)
        error_set_remedy(error, "Did you mean %s?", nearest.best);
    if (nearest.best && !evolution->run->session.table.exists)
        return false;
    log_with_remedy(evolution->run->request->log, LOG_WARNING, error->message, error->remedy);
    return true;
}
