/* Staging tables, which load jobs fill through resumable uploads. */
#include "base/memory.h"
#include "base/scratch_file.h"
#include "base/uuid.h"
#include "dest/drivers/bigquery/bigquery.h"
#include "dest/drivers/bigquery/jobs.h"

/* A multiple of 256 KiB, as all but the last must be. */
#define CHUNK_BYTES (8 * MIB)
#define STAGING_LIFE (7 * MICROS_PER_DAY)
#define STATUS_INCOMPLETE 308
#define MAX_LOAD_JOBS 4

bool bq_create_staging(Staged *staged, const Staging *staging, Error *error) {
    if (!bq_check_nesting(&staging->columns, error))
        return false;
    Schema columns = {0};
    schema_assign(&columns, &staging->columns);
    for (Field *field = columns.fields; field < columns.fields + columns.count; field++)
        field->type = field->type == TYPE_JSON ? TYPE_STRING : field->type;
    json_t *table = json_pack("{s{so} so}", "schema", "fields", bq_write_fields(&columns), "expirationTime",
                              json_sprintf("%jd", (intmax_t)((clock_now() + STAGING_LIFE) / MICROS_PER_MILLISECOND)));
    schema_free(&columns);
    return bq_create_table((BigQuery *)staged, staging->name, table, error);
}

bool bq_drop_staging(Staged *staged, TableName name, Error *error) {
    Arena arena = {0};
    bool ok = bq_call((BigQuery *)staged, &(Request){"DELETE", bq_path(name, &arena), .tolerated = 404}, NULL, error);
    arena_free(&arena);
    return ok;
}

typedef struct Upload {
    BigQuery *bq;
    Job job;
    FILE *file;
    uint64_t size, stored;
    char *chunk;
    const char *url;  /* NULL until it has begun */
    bool is_in_doubt; /* of how much is stored */
} Upload;

static bool begin(Upload *upload, Error *error) {
    BigQuery *bq = upload->bq;
    Arena *arena = &upload->job.arena;
    const char *home = arena_printf(arena, "%s/", bq->address.endpoint);
    Request request = {
        "POST",
        .url = arena_printf(arena, "%supload/bigquery/v2/projects/%s/jobs?uploadType=resumable", home,
                            bq->address.project),
        .json = upload->job.request,
        .header = "x-upload-content-length",
        .header_value = arena_printf(arena, "%ju", (uintmax_t)upload->size),
        .tolerated = 409,
    };
    if (!bq_call_once(bq, &request, NULL, error))
        return false;
    upload->job.is_sent = bq->call.status == 409;
    upload->url = arena_string(arena, http_reply_header(&bq->call, "location"));
    upload->stored = 0;
    upload->is_in_doubt = false;
    return upload->job.is_sent || (upload->url && text_starts_with(text_of(upload->url), home)) ||
           FAIL(error, ERROR_DESTINATION, "BigQuery named no place at %s for the upload.", bq->address.endpoint);
}

/* It may have stored less than it was sent, and names no range if that is nothing. */
static void note_progress(Upload *upload) {
    const char *range = http_reply_header(&upload->bq->call, "range"), *dash = range ? strchr(range, '-') : NULL;
    upload->stored = dash ? MIN(strtoull(dash + 1, NULL, 10), upload->size - 1) + 1 : 0;
}

/* Sends the next chunk or, when in doubt, only asks. */
static bool put(Upload *upload, Error *error) {
    size_t size = upload->is_in_doubt ? 0 : MIN(upload->size - upload->stored, CHUNK_BYTES);
    if (size && !scratch_file_read(upload->file, upload->stored, upload->chunk, size, error))
        return false;
    char *range = size ? string_printf("bytes %ju-%ju/%ju", (uintmax_t)upload->stored,
                                       (uintmax_t)(upload->stored + size - 1), (uintmax_t)upload->size)
                       : string_printf("bytes */%ju", (uintmax_t)upload->size);
    Request request = {"PUT",
                       .url = upload->url,
                       .bytes = {upload->chunk, size},
                       .header = "content-range",
                       .header_value = range,
                       .tolerated = STATUS_INCOMPLETE};
    bool ok = bq_call_once(upload->bq, &request, NULL, error);
    free(range);
    int status = upload->bq->call.status;
    upload->is_in_doubt = !ok;
    upload->job.is_sent = status == 409 || (ok && status != STATUS_INCOMPLETE);
    if (ok && status == STATUS_INCOMPLETE)
        note_progress(upload);
    if (status == 404 || status == 410) {
        upload->url = NULL;
        error_set(error, ERROR_NETWORK, "BigQuery lost the upload.");
        error->retry = true;
    }
    return ok || upload->job.is_sent;
}

/* An upload that is lost begins again under the same job id, so that the file cannot be loaded twice. */
static bool send_whole(Upload *upload, Error *error) {
    uint64_t furthest = 0;
    upload->url = NULL;
    for (int setbacks = 0; !upload->job.is_sent;) {
        bool sends = upload->url && !upload->is_in_doubt, ok = (upload->url ? put : begin)(upload, error);
        if (upload->stored > furthest) {
            furthest = upload->stored;
            setbacks = 0;
        } else if (ok && sends && !upload->job.is_sent && upload->stored == furthest) {
            ok = FAIL(error, ERROR_NETWORK, "BigQuery stores nothing more of the upload.");
            error->retry = true;
        }
        setbacks += !ok;
        if (!ok && (!error->retry || setbacks == MAX_TRIES || !bq_back_off(upload->bq, setbacks - 1, error)))
            return false;
    }
    return true;
}

/* A load job that has failed has added nothing, so another may take its place. */
bool bq_send_file(Staged *staged, const Staging *staging, FILE *file, uint64_t size, Error *error) {
    Upload upload = {(BigQuery *)staged, .file = file, .size = size, .chunk = memory_alloc(MIN(size, CHUNK_BYTES))};
    json_t *configuration = json_pack(
        "{s{so ss ss ss}}", "load", "destinationTable", bq_table_reference(upload.bq, staging->name), "sourceFormat",
        "NEWLINE_DELIMITED_JSON", "writeDisposition", "WRITE_APPEND", "createDisposition", "CREATE_NEVER");
    Uuid stem = uuid_new();
    bool ok;
    int tries = 0;
    do {
        job_prepare(upload.bq, &upload.job, stem.text, tries++, configuration);
        ok = send_whole(&upload, error) && job_await(upload.bq, &upload.job, error);
    } while (!ok && upload.job.has_failed && error->retry && tries < MAX_LOAD_JOBS &&
             bq_back_off(upload.bq, 2 * tries, error));
    job_free(&upload.job);
    json_decref(configuration);
    free(upload.chunk);
    return ok;
}
