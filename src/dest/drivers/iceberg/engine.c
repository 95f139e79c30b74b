#include "dest/drivers/iceberg/engine.h"

#include "base/memory.h"
#include "base/resources.h"
#include "base/thread.h"
#include "dest/destination.h"
#include "dest/drivers/duckdb/types.h"
#include "dest/drivers/duckdb/vector.h"
#include "dest/drivers/iceberg/files/key_bounds.h"
#include "dest/sql/sql.h"

/* A view begins with these: the place of a row's file in its set, and the row's in that. A count reads the first. */
#define PLACE "_dray_file_place"
#define POSITION "_dray_position"
enum { COLUMN_PLACE, COLUMN_POSITION, HIDDEN_COLUMNS };

#define HELD "temp.main._dray_held"

/* One use of dray_scan in a statement. */
typedef struct Scan {
    ViewedTable *table;
    size_t *chosen; /* the view's columns that it gives */
    size_t count;
    Schema columns; /* those of them that are read */
    atomic_size_t next_file;
} Scan;

/* DuckDB may move it from thread to thread, between a statement's start and its end, which the engine and its `failure`
 * stand for. */
typedef struct ScanTask {
    Engine *engine;
    Schema columns; /* the scan's, which may be freed first */
    size_t place;
    FileReader *reader;
    Batch batch;
} ScanTask;

static ViewedTable *find_table(const Engine *engine, Text id) {
    ViewedTable *table = engine->tables;
    while (table && !text_equals(text_of(table->table.id), id))
        table = table->next;
    return table;
}

static void bind(duckdb_bind_info info) {
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    char *id = duckdb_get_varchar(parameter);
    ViewedTable *table = find_table(duckdb_bind_get_extra_info(info), text_of(id));
    duckdb_free(id);
    duckdb_destroy_value(&parameter);
    if (!table) {
        duckdb_bind_set_error(info, "the table has not been loaded");
        return;
    }
    duck_add_result_column(info, &(Field){.name = PLACE, .type = TYPE_INT64});
    duck_add_result_column(info, &(Field){.name = POSITION, .type = TYPE_INT64});
    for (size_t i = 0; i < table->columns.count; i++)
        duck_add_result_column(info, &table->columns.fields[i]);
    duckdb_bind_set_bind_data(info, table, NULL);
}

static void free_scan(void *data) {
    Scan *scan = data;
    THREAD_TAKE(scan);
    THREAD_TAKE(&scan->count);
    free(scan->chosen);
    schema_free(&scan->columns);
    free(scan);
}

static void init(duckdb_init_info info) {
    THREAD_TAKE(duckdb_init_get_extra_info(info));
    Scan *scan = NEW(Scan);
    scan->table = duckdb_init_get_bind_data(info);
    scan->count = duckdb_init_get_column_count(info);
    scan->chosen = NEW_ARRAY(size_t, scan->count);
    for (size_t i = 0; i < scan->count; i++) {
        size_t index = duckdb_init_get_column_index(info, i);
        scan->chosen[i] = index < HIDDEN_COLUMNS + scan->table->columns.count ? index : COLUMN_PLACE;
        if (scan->chosen[i] >= HIDDEN_COLUMNS)
            schema_add(&scan->columns, &scan->table->columns.fields[index - HIDDEN_COLUMNS]);
    }
    duckdb_init_set_max_threads(info, resources_threads());
    duckdb_init_set_init_data(info, scan, free_scan);
    THREAD_GIVE(scan);
}

static void free_task(void *data) {
    ScanTask *task = data;
    THREAD_TAKE(task);
    file_reader_close(task->reader);
    batch_free(&task->batch);
    schema_free(&task->columns);
    THREAD_GIVE(&task->engine->failure);
    free(task);
}

static void init_task(duckdb_init_info info) {
    ScanTask *task = NEW(ScanTask);
    task->engine = duckdb_init_get_extra_info(info);
    duckdb_init_set_init_data(info, task, free_task);
    THREAD_GIVE(task);
}

static bool read_batch(Scan *scan, ScanTask *task, Error *error) {
    FileSet *set = &scan->table->files;
    if (!task->batch.columns) {
        schema_assign(&task->columns, &scan->columns);
        batch_init(&task->batch, &task->columns);
        if (!file_set_prepare_to_read(set, error))
            return false;
    }
    for (;;) {
        if (task->reader && !file_reader_next(task->reader, set->files[task->place].deleted, &task->batch, error))
            return false;
        if (task->reader && task->batch.rows)
            return true;
        file_reader_close(task->reader);
        task->reader = NULL;
        if ((task->place = scan->next_file++) >= set->count)
            return true;
        TableFile *file = &set->files[task->place];
        if (file_has_rows(file) && !file->is_passed_over && file->objects.least <= scan->table->last_object &&
            !file_set_open(set, file, &task->columns, &task->reader, error))
            return false;
    }
}

/* The values are copied, since DuckDB may keep a chunk of a scan beyond the next. */
static void copy_strings(duckdb_vector vector, const Column *column) {
    if (column->field->type == TYPE_LIST)
        copy_strings(duckdb_list_vector_get_child(vector), column->children);
    for (size_t i = 0; column->field->type == TYPE_RECORD && i < column->field->child_count; i++)
        copy_strings(duckdb_struct_vector_get_child(vector, i), &column->children[i]);
    for (size_t row = 0; type_is_stored_as_bytes(column->field->type) && row < column->length; row++) {
        Text text = column_text(column, row);
        if (!duckdb_string_is_inlined(((duckdb_string_t *)duckdb_vector_get_data(vector))[row]))
            duckdb_vector_assign_string_element_len(vector, row, text.data, text.size);
    }
}

static void fill_chunk(const Scan *scan, const ScanTask *task, duckdb_data_chunk chunk) {
    const Batch *batch = &task->batch;
    const Column *column = batch->columns;
    for (size_t i = 0; batch->rows && i < scan->count; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, i);
        if (scan->chosen[i] >= HIDDEN_COLUMNS) {
            duck_fill_vector(vector, column);
            copy_strings(vector, column++);
            continue;
        }
        int64_t *values = duckdb_vector_get_data(vector);
        for (size_t row = 0; row < batch->rows; row++)
            values[row] = scan->chosen[i] == COLUMN_POSITION ? batch->ordinals[row] : (int64_t)task->place;
    }
    duckdb_data_chunk_set_size(chunk, batch->rows);
}

static void produce(duckdb_function_info info, duckdb_data_chunk chunk) {
    Scan *scan = duckdb_function_get_init_data(info);
    ScanTask *task = duckdb_function_get_local_init_data(info);
    THREAD_TAKE(scan);
    THREAD_TAKE(task);
    Engine *engine = task->engine;
    Error error;
    if (read_batch(scan, task, &error)) {
        fill_chunk(scan, task, chunk);
    } else {
        pthread_mutex_lock(&engine->lock);
        if (engine->failure.class == ERROR_NONE)
            engine->failure = error;
        pthread_mutex_unlock(&engine->lock);
        duckdb_function_set_error(info, "the scan stopped");
    }
    THREAD_GIVE(task);
    THREAD_GIVE(&scan->count);
    THREAD_GIVE(&engine->failure);
}

static bool register_scan(Engine *engine) {
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_table_function_set_name(function, "dray_scan");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_extra_info(function, engine, NULL);
    duckdb_table_function_supports_projection_pushdown(function, true);
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, init);
    duckdb_table_function_set_local_init(function, init_task);
    duckdb_table_function_set_function(function, produce);
    bool ok = duckdb_register_table_function(engine->duck->connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return ok;
}

/* dray_is_live(place, position), of the table whose columns are held. */
static void tell_live(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    const FileSet *set = &((const Engine *)duckdb_scalar_function_get_extra_info(info))->held->files;
    const int64_t *places = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, COLUMN_PLACE)),
                  *positions = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, COLUMN_POSITION));
    bool *is_live = duckdb_vector_get_data(output);
    for (size_t row = 0, count = duckdb_data_chunk_get_size(input); row < count; row++) {
        const TableFile *file = &set->files[places[row]];
        is_live[row] = !file->is_removed && !(file->deleted && bit_is_set(file->deleted, (size_t)positions[row]));
    }
}

static bool register_is_live(Engine *engine) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type integer = duckdb_create_logical_type(DUCKDB_TYPE_BIGINT),
                        truth = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_scalar_function_set_name(function, "dray_is_live");
    duckdb_scalar_function_add_parameter(function, integer);
    duckdb_scalar_function_add_parameter(function, integer);
    duckdb_scalar_function_set_return_type(function, truth);
    duckdb_scalar_function_set_extra_info(function, engine, NULL);
    duckdb_scalar_function_set_function(function, tell_live);
    bool ok = duckdb_register_scalar_function(engine->duck->connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&integer);
    duckdb_destroy_logical_type(&truth);
    duckdb_destroy_scalar_function(&function);
    return ok;
}

bool engine_open(Engine *engine, Error *error) {
    return engine->duck || (duck_open_scratch(engine->pool->rest->cancel, &engine->duck, error) &&
                            ((register_scan(engine) && register_is_live(engine)) ||
                             duck_fail("Cannot register a function with DuckDB.", error)));
}

static void free_table(ViewedTable *table) {
    file_set_clear(&table->files, NULL);
    schema_free(&table->columns);
    iceberg_table_free(&table->table);
    free(table);
}

void engine_close(Engine *engine) {
    if (engine->duck)
        destination_close(engine_sql(engine));
    for (ViewedTable *table = engine->tables, *next; table; table = next) {
        next = table->next;
        free_table(table);
    }
}

bool engine_query(Engine *engine, const char *sql, const RowSink *sink, Error *error) {
    engine->failure.class = ERROR_NONE;
    THREAD_GIVE(engine);
    bool ok = engine_open(engine, error) && duck_query(engine_sql(engine), sql, sink, error);
    THREAD_TAKE(&engine->failure);
    pthread_mutex_lock(&engine->lock);
    if (!ok && engine->failure.class != ERROR_NONE)
        *error = engine->failure;
    pthread_mutex_unlock(&engine->lock);
    return ok;
}

ViewedTable *engine_table(Engine *engine, TableName name) {
    char *id = table_id_of(name);
    ViewedTable **link = &engine->tables;
    while (*link && strcmp((*link)->table.id, id) != 0)
        link = &(*link)->next;
    free(id);
    ViewedTable *table = *link;
    if (table) {
        *link = table->next;
    } else {
        table = NEW(ViewedTable);
        *table = (ViewedTable){.files = {.table = &table->table, .lock = PTHREAD_MUTEX_INITIALIZER},
                               .first_sequence = -1,
                               .last_object = INT64_MAX};
        iceberg_table_init(&table->table, engine->pool, name);
    }
    table->next = engine->tables;
    return engine->tables = table;
}

void engine_forget_next(Engine *engine, ViewedTable *previous) {
    ViewedTable *table = previous->next;
    engine->held = engine->held == table ? NULL : engine->held;
    previous->next = table->next;
    free_table(table);
}

bool engine_define_view(Engine *engine, ViewedTable *table, const Schema *columns, Error *error) {
    TableName name = table->table.name;
    bool held_it = engine->held == table;
    engine->held = held_it ? NULL : engine->held;
    schema_assign(&table->columns, columns);
    file_set_clear(&table->files, &table->columns);
    return engine_open(engine, error) &&
           (!held_it || sql_run(engine_sql(engine), error, "DROP TABLE IF EXISTS " HELD)) &&
           sql_run(engine_sql(engine), error,
                   "CREATE SCHEMA IF NOT EXISTS %N; CREATE OR REPLACE VIEW %T AS FROM dray_scan(%L)", name.dataset,
                   name, table->table.id);
}

static bool is_new(const TableFile *file) {
    return file->record != NULL;
}

static bool may_meet_new_keys(const FileSet *set, const TableFile *file, const size_t *new_places, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (key_bounds_may_meet(set, file, &set->files[new_places[i]]))
            return true;
    return false;
}

/* First the new files' rows, and then those of the others that have their keys. */
static bool hold_matching_rows(Engine *engine, FileSet *set, const char *select, const Schema *keys, Error *error) {
    size_t *new_places = NEW_ARRAY(size_t, set->count), count = 0;
    for (size_t i = 0; i < set->count; i++)
        if (!(set->files[i].is_passed_over = !is_new(&set->files[i])))
            new_places[count++] = i;
    Buffer sql = {0};
    sql_append(&sql, "CREATE OR REPLACE TEMP TABLE _dray_held AS %S", select);
    bool ok = engine_query(engine, buffer_string(&sql), NULL, error);
    for (TableFile *file = set->files; file < set->files + set->count; file++)
        file->is_passed_over = is_new(file) || !may_meet_new_keys(set, file, new_places, count);
    buffer_clear(&sql);
    sql_append(&sql, "INSERT INTO " HELD " %S SEMI JOIN " HELD " USING ", select);
    for (size_t i = 0; i < keys->count; i++)
        sql_append(&sql, i ? ", %N" : "(%N", keys->fields[i].name);
    buffer_append_char(&sql, ')');
    ok = ok && engine_query(engine, buffer_string(&sql), NULL, error);
    for (TableFile *file = set->files; file < set->files + set->count; file++)
        file->is_passed_over = false;
    buffer_free(&sql);
    free(new_places);
    return ok;
}

bool engine_hold_columns(Engine *engine, ViewedTable *table, const Schema *names, const Schema *keys, Error *error) {
    Buffer select = {0}, whole = {0};
    buffer_append_string(&select, "SELECT " PLACE ", " POSITION);
    for (size_t i = 0; i < table->columns.count; i++)
        if (schema_find(names, table->columns.fields[i].name) != NOT_FOUND)
            sql_append(&select, ", %N", table->columns.fields[i].name);
    sql_append(&select, " FROM dray_scan(%L)", table->table.id);
    sql_append(&whole, "CREATE OR REPLACE TEMP TABLE _dray_held AS %S", buffer_string(&select));
    engine->held = table;
    bool ok = keys ? file_set_read(&table->files, error) &&
                         hold_matching_rows(engine, &table->files, buffer_string(&select), keys, error)
                   : engine_query(engine, buffer_string(&whole), NULL, error);
    buffer_free(&select);
    buffer_free(&whole);
    return ok && sql_run(engine_sql(engine), error,
                         "CREATE OR REPLACE VIEW %T AS FROM " HELD " WHERE dray_is_live(" PLACE ", " POSITION ")",
                         table->table.name);
}

static Flow doom_row(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    TableFile *file = &((FileSet *)context)->files[sql_integer(values[0])];
    file_mark_row(file, &file->doomed, sql_integer(values[1]));
    return FLOW_CONTINUE;
}

bool engine_doom_rows(Engine *engine, ViewedTable *table, const char *condition, Error *error) {
    Buffer sql = {0};
    sql_append(&sql, "SELECT " PLACE ", " POSITION " FROM %T WHERE %S", table->table.name, condition);
    bool ok = engine_query(engine, buffer_string(&sql), &(RowSink){.row = doom_row, .context = &table->files}, error);
    buffer_free(&sql);
    return ok;
}
