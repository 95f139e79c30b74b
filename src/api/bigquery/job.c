/* A row is stored as its size and then, for each value, a size with a NUL counted in, or 0 for a null, and the text. */
#include "api/bigquery/job.h"

#include "base/memory.h"
#include "base/scratch_file.h"

#define ROWS_PER_MARK 256
#define KEPT_FOR MICROS_PER_HOUR
#define MAX_JOBS 100
#define MAX_DISK GIB
#define MAX_MEMORY (8 * MIB)

static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;
static Job *newest;

static const char *user_of(const Call *call) {
    return call->caller.user ? call->caller.user : "";
}

Job *job_new(Call *call) {
    Job *job = NEW(Job);
    *job = (Job){.start_time = service_now(call->service), .references = 1};
    job->project = arena_string(&job->arena, call->project);
    job->user = arena_string(&job->arena, user_of(call));
    return job;
}

static void drop_reference(Job *job) {
    if (--job->references)
        return;
    if (job->file)
        fclose(job->file);
    schema_free(&job->columns);
    buffer_free(&job->marks);
    buffer_free(&job->scratch);
    arena_free(&job->arena);
    free(job);
}

void job_release(Job *job) {
    pthread_mutex_lock(&kept_lock);
    if (job)
        drop_reference(job);
    pthread_mutex_unlock(&kept_lock);
}

static void pack_row(const Text *values, size_t count, Buffer *row) {
    uint64_t size = 0;
    buffer_clear(row);
    buffer_append(row, &size, sizeof size);
    for (size_t i = 0; i < count; i++) {
        uint32_t stored = values[i].data ? (uint32_t)values[i].size + 1 : 0;
        buffer_append(row, &stored, sizeof stored);
        buffer_append(row, values[i].data, stored);
    }
    size = row->size - sizeof size;
    memcpy(row->data, &size, sizeof size);
}

static void unpack_row(const char *row, Text *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t stored;
        memcpy(&stored, row, sizeof stored);
        values[i] = stored ? (Text){row + sizeof stored, stored - 1} : (Text){0};
        row += sizeof stored + stored;
    }
}

/* Encoding it once now settles the columns' types, and leaves no failure for a later page. */
bool job_add_row(Job *job, const Text *values, Error *error) {
    buffer_clear(&job->scratch);
    if (!bigquery_append_row(&job->columns, values, TIMESTAMP_MICROS, &job->scratch, error) ||
        (!job->file && !scratch_file_open(&job->file, error)))
        return false;
    if (job->rows++ % ROWS_PER_MARK == 0)
        buffer_append(&job->marks, &job->size, sizeof job->size);
    pack_row(values, job->columns.count, &job->scratch);
    job->size += job->scratch.size;
    return scratch_file_write(job->file, buffer_text(&job->scratch), error);
}

static bool read_row(const Job *job, uint64_t *offset, Buffer *row, Error *error) {
    uint64_t size;
    if (!scratch_file_read(job->file, *offset, &size, sizeof size, error))
        return false;
    *offset += sizeof size + size;
    return !row || scratch_file_read(job->file, *offset - size, buffer_reserve(row, size), size, error);
}

bool job_fill_page(const Job *job, RowPage *page, Error *error) {
    if (page->start >= job->rows)
        return true;
    int64_t mark = page->start / ROWS_PER_MARK;
    uint64_t offset = ((const uint64_t *)job->marks.data)[mark];
    Buffer row = {0};
    Text *values = NEW_ARRAY(Text, job->columns.count);
    bool ok = true;
    for (int64_t index = mark * ROWS_PER_MARK; ok && index < job->rows && !page_is_full(page); index++) {
        ok = read_row(job, &offset, index < page->start ? NULL : &row, error);
        if (ok && index >= page->start) {
            unpack_row(row.data, values, job->columns.count);
            ok = page_add(page, values, job->columns.count, error) != FLOW_FAIL;
        }
    }
    free(values);
    buffer_free(&row);
    return ok;
}

static size_t count_fields(const Field *fields, size_t count) {
    size_t total = count;
    for (size_t i = 0; i < count; i++)
        total += count_fields(fields[i].children, fields[i].child_count);
    return total;
}

/* Roughly. A column's name may be as long as its SQL. */
static size_t memory_of(const Job *job) {
    return 2 * strlen(job->sql) + job->marks.capacity +
           2 * sizeof(Field) * count_fields(job->columns.fields, job->columns.count);
}

static void evict(int64_t now) {
    uint64_t count = 0, disk = 0, memory = 0;
    for (Job **link = &newest, *job; (job = *link);) {
        disk += job->size;
        memory += memory_of(job);
        count++;
        bool has_room = count == 1 || (count <= MAX_JOBS && disk <= MAX_DISK && memory <= MAX_MEMORY);
        if (has_room && now - job->end_time < KEPT_FOR) {
            link = &job->older;
        } else {
            *link = job->older;
            drop_reference(job);
        }
    }
}

static Job *look_up(const char *project, const char *user, const char *id) {
    Job *job = newest;
    while (job && !(strcmp(job->id, id) == 0 && strcmp(job->project, project) == 0 && strcmp(job->user, user) == 0))
        job = job->older;
    return job;
}

bool job_keep(Job *job, Error *error) {
    buffer_free(&job->scratch);
    if (job->file && !scratch_file_flush(job->file, error))
        return false;
    pthread_mutex_lock(&kept_lock);
    evict(job->end_time);
    bool is_new = !look_up(job->project, job->user, job->id);
    if (is_new) {
        job->references++;
        job->older = newest;
        newest = job;
        evict(job->end_time);
    }
    pthread_mutex_unlock(&kept_lock);
    return is_new || FAIL(error, ERROR_EXISTS, "Already exists: Job %s:%s.", job->project, job->id);
}

bool job_find(const Call *call, const char *id, Job **job, Error *error) {
    int64_t now = service_now(call->service);
    pthread_mutex_lock(&kept_lock);
    evict(now);
    *job = look_up(call->project, user_of(call), id);
    if (*job)
        (*job)->references++;
    pthread_mutex_unlock(&kept_lock);
    if (*job)
        return true;
    error_set(error, ERROR_NOT_FOUND, "Not found: Job %s:%s.", call->project, id);
    return ADVISE(error, "A job is kept for up to an hour, for the user who ran it. Run the query again.");
}
