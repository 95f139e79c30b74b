/* The fastest way into DuckDB: INSERT ... SELECT from a table function, whose threads pull the batches. */
#include "base/memory.h"
#include "base/thread.h"
#include "dest/drivers/duckdb/duck.h"
#include "dest/drivers/duckdb/instance.h"
#include "dest/drivers/duckdb/memory.h"
#include "dest/drivers/duckdb/types.h"
#include "dest/drivers/duckdb/vector.h"
#include "dest/sql/ledger_format.h"
#include "dest/sql/sql.h"

/* DuckDB works on each column of a chunk however few its rows, so batches that are smaller than this are joined. */
#define SMALL_BATCH_ROWS 64
#define MAX_JOINED_BYTES (8 * MIB)

/* After the reader's columns comes one for each that has a default, which says in which rows it is absent. */
#define ABSENCE_PREFIX "dray absence "

/* DuckDB runs every callback between the start of the statement and its end, which `reader` and `failure` stand for. */
typedef struct Staging {
    const BatchReader *reader;
    pthread_mutex_t lock;
    Error failure; /* the reader's first; ERROR_NONE until then */
} Staging;

/* One of the statement's tasks, which DuckDB may move from thread to thread. */
typedef struct Task {
    Staging *staging;
    Batch batch;
    Batch joined;
    bool is_pending; /* `batch` has been read, and is yet to be handed over */
} Task;

static void pause_task(Task *task) {
    THREAD_GIVE(&task->staging->failure);
    THREAD_GIVE(task);
}

/* DuckDB binds on the thread that runs the statement. SQL from anyone else finds nothing here. */
static _Thread_local Staging *current_staging;

static void bind(duckdb_bind_info info) {
    if (!current_staging) {
        duckdb_bind_set_error(info, "dray_stage is for dray's own use");
        return;
    }
    const Schema *schema = current_staging->reader->schema;
    for (size_t i = 0; i < schema->count; i++)
        duck_add_result_column(info, &schema->fields[i]);
    for (size_t i = 0; i < schema->count; i++) {
        if (!schema->fields[i].native.has_default)
            continue;
        char name[sizeof ABSENCE_PREFIX + 20];
        snprintf(name, sizeof name, ABSENCE_PREFIX "%zu", i);
        duck_add_result_column(info, &(Field){.name = name, .type = TYPE_BOOL});
    }
    duckdb_bind_set_bind_data(info, current_staging, NULL);
}

static void init(duckdb_init_info info) {
    Staging *staging = duckdb_init_get_bind_data(info);
    THREAD_TAKE(&staging->reader);
    duckdb_init_set_max_threads(info, staging->reader->parallelism);
    THREAD_GIVE(&staging->failure);
}

static void free_task(void *data) {
    Task *task = data;
    THREAD_TAKE(task);
    batch_free(&task->batch);
    batch_free(&task->joined);
    pause_task(task);
    free(task);
}

static void init_task(duckdb_init_info info) {
    Task *task = NEW(Task);
    task->staging = duckdb_init_get_bind_data(info);
    THREAD_TAKE(&task->staging->reader);
    batch_init(&task->batch, task->staging->reader->schema);
    duckdb_init_set_init_data(info, task, free_task);
    pause_task(task);
}

static bool read_batch(Task *task) {
    Staging *staging = task->staging;
    Error error;
    if (staging->reader->next(staging->reader->context, &task->batch, &error))
        return true;
    pthread_mutex_lock(&staging->lock);
    if (staging->failure.class == ERROR_NONE)
        staging->failure = error;
    pthread_mutex_unlock(&staging->lock);
    return false;
}

static bool is_small(const Batch *batch) {
    return batch->rows > 0 && batch->rows < MIN(SMALL_BATCH_ROWS, batch->row_limit);
}

/* Leaves the first batch that it does not take pending. */
static bool join_small_batches(Task *task) {
    Batch *joined = &task->joined;
    if (!joined->columns)
        batch_init(joined, task->staging->reader->schema);
    batch_clear(joined);
    size_t bytes = 0;
    while (is_small(&task->batch) && joined->rows + task->batch.rows <= joined->row_limit && bytes < MAX_JOINED_BYTES) {
        bytes += batch_append(joined, &task->batch);
        if (!read_batch(task))
            return false;
    }
    task->is_pending = true;
    return true;
}

static void fill_absences(const Batch *batch, duckdb_data_chunk chunk) {
    for (size_t i = 0, next = batch->column_count; batch->absent && i < batch->column_count; i++) {
        if (!batch->columns[i].field->native.has_default)
            continue;
        bool *flags = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, next++));
        for (size_t row = 0; row < batch->rows; row++)
            flags[row] = *batch_is_absent(batch, row, i);
    }
}

/* The INSERT has copied a task's chunk before that task asks for the next, so the chunk may borrow the batch. */
static bool fill_chunk(Task *task, duckdb_data_chunk chunk) {
    if (!task->is_pending && !read_batch(task))
        return false;
    task->is_pending = false;
    const Batch *batch = &task->batch;
    if (is_small(batch)) {
        if (!join_small_batches(task))
            return false;
        batch = &task->joined;
    }
    for (size_t i = 0; batch->rows && i < batch->column_count; i++)
        duck_fill_vector(duckdb_data_chunk_get_vector(chunk, i), &batch->columns[i]);
    fill_absences(batch, chunk);
    duckdb_data_chunk_set_size(chunk, batch->rows);
    return true;
}

static void produce(duckdb_function_info info, duckdb_data_chunk chunk) {
    Task *task = duckdb_function_get_local_init_data(info);
    THREAD_TAKE(task);
    if (!fill_chunk(task, chunk))
        duckdb_function_set_error(info, "the reader stopped");
    pause_task(task);
}

bool duck_register_stage(duckdb_connection connection, Error *error) {
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_table_function_set_name(function, "dray_stage");
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, init);
    duckdb_table_function_set_local_init(function, init_task);
    duckdb_table_function_set_function(function, produce);
    bool ok = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_table_function(&function);
    return ok || duck_fail("Cannot register a table function with DuckDB.", error);
}

static size_t count_leaves(const Field *fields, size_t count) {
    size_t leaves = count;
    for (size_t i = 0; i < count; i++)
        leaves += count_leaves(fields[i].children, fields[i].child_count);
    return leaves;
}

static Flow keep_default(void *context, const Text *values, size_t count, Error *error) {
    (void)count, (void)error;
    buffer_append_text(context, values[0]);
    return FLOW_CONTINUE;
}

/* One statement takes all rows, whichever columns they lack, so it spells the defaults out. */
static bool select_with_defaults(Duck *duck, TableName table, const Schema *schema, Buffer *sql, Error *error) {
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        buffer_append_string(sql, i ? ", " : "");
        if (field->native.has_default) {
            sql_append(sql, "CASE WHEN \"" ABSENCE_PREFIX "%I\" THEN cast_to_type((", (int64_t)i);
            if (!sql_read(&duck->base, &(RowSink){.row = keep_default, .context = sql}, error,
                          "SELECT coalesce(max(\"default\"), 'NULL') FROM (DESCRIBE %T) WHERE column_name = %L", table,
                          field->name))
                return false;
            sql_append(sql, "), %N) ELSE %N END AS ", field->name, field->name);
        }
        sql_append(sql, "%N", field->name);
    }
    return true;
}

/* The statement waits for the store too, so it gives no sign of life of its own. */
static bool insert(Duck *duck, TableName table, const char *columns, Staging *staging, Error *error) {
    Heartbeat *heartbeat = duck->heartbeat;
    duck->heartbeat = NULL;
    current_staging = staging;
    duck->is_staging = true;
    THREAD_GIVE(&staging->reader);
    /* DuckDB has no partitions, but passes over the row groups that a filter rules out. */
    const Field *key = schema_find_partition_key(staging->reader->schema);
    bool ok = sql_run(&duck->base, error,
                      key ? "INSERT INTO %T BY NAME SELECT %S FROM dray_stage() ORDER BY %N"
                          : "INSERT INTO %T BY NAME SELECT %S FROM dray_stage()",
                      table, columns, key ? key->name : NULL);
    THREAD_TAKE(&staging->failure);
    current_staging = NULL;
    duck->is_staging = false;
    duck->heartbeat = heartbeat;
    if (staging->failure.class != ERROR_NONE)
        *error = staging->failure;
    return ok;
}

bool duck_insert(Duck *duck, TableName table, const BatchReader *reader, Error *error) {
    DuckMemory *memory = duck_instance_memory(duck->instance);
    size_t columns = count_leaves(reader->schema->fields, reader->schema->count);
    if (!sql_run(&duck->base, error,
                 "SET SESSION preserve_insertion_order = false; SET write_buffer_row_group_count = 1"))
        return false;
    duck_memory_set_share(memory, &duck->memory_user, duck_memory_for_staging(columns, reader->parallelism));
    duck_memory_note_writing(memory, columns);
    if (columns >= WIDE_TABLE_COLUMNS && !duck->is_wide) {
        duck->is_wide = true;
        duck_memory_begin_wide();
    }
    Staging staging = {.reader = reader, .lock = PTHREAD_MUTEX_INITIALIZER};
    Buffer selected = {0};
    bool ok = select_with_defaults(duck, table, reader->schema, &selected, error) &&
              insert(duck, table, buffer_string(&selected), &staging, error);
    buffer_free(&selected);
    duck_memory_set_share(memory, &duck->memory_user, 0);
    return ok;
}

bool duck_stage(Destination *destination, const Commit *commit, StageKind kind, const BatchReader *reader,
                Error *error) {
    return duck_insert((Duck *)destination, stage_target(commit, kind), reader, error);
}
