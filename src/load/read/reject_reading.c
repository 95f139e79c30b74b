#include "load/read/reject_reading.h"

#include "format/text/saved_layout.h"
#include "load/commands/rejects.h"
#include "load/params/path_values.h"

static bool read_nothing(Stream *stream, char *bytes, size_t capacity, size_t *size, Error *error) {
    (void)stream, (void)bytes, (void)capacity, (void)error;
    *size = 0;
    return true;
}

static void keep_open(Stream *stream) {
    (void)stream;
}

static bool is_ascii(Text text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] & 0x80)
            return false;
    return true;
}

/* The bytes were kept after they became UTF-8, unless the object was taken for UTF-8 and they were not. */
static const char *encoding_of(Text header, Text raw, const char *given) {
    bool is_original = utf8_valid_prefix(raw) < raw.size &&
                       !memmem(raw.data, raw.size, ENCODING_INVALID_BYTES, strlen(ENCODING_INVALID_BYTES));
    return given && is_original && is_ascii(header) && encoding_extends_ascii(given) ? given : ENCODING_UTF8;
}

static bool keep_reason(void *context, const Reject *reject, Error *error) {
    (void)error;
    RejectReading *reading = context;
    if (reading->reason.size)
        return true;
    buffer_append_string(&reading->column, reject->column ? reject->column : "");
    buffer_append_string(&reading->reason, reject->reason);
    return true;
}

static bool is_one_line(Text raw) {
    return !memchr(raw.data, '\n', raw.size) && !memchr(raw.data, '\r', raw.size);
}

static bool is_cut_short(const RejectReading *reading, const RejectEntry *reject) {
    size_t longest = reading->run->session.destination->driver->dialect->longest_raw;
    return longest && MAX(reject->raw.size, reject->layout.size) >= longest;
}

static bool is_plain(const RejectReading *reading, const RejectEntry *reject) {
    return is_one_line(reject->raw) && utf8_valid_prefix(reject->raw) == reject->raw.size &&
           !is_cut_short(reading, reject);
}

/* Lines cannot split, so if as many records come out as went in, none has run into the next. */
bool reject_can_join(const RejectReading *reading, const StoredReject *first, const StoredReject *next) {
    return next->entry.file_id == first->entry.file_id && text_equals(next->entry.layout, first->entry.layout) &&
           is_plain(reading, &first->entry) && is_plain(reading, &next->entry);
}

static bool decode(const DecodeJob *job, Text text, Batch *batch, Error *error) {
    Stream end = {read_nothing, keep_open}, *stream = &end;
    stream_unread(&stream, text);
    Decoder *decoder = NULL;
    Batch part;
    batch_init(&part, job->target->schema);
    bool ok = decoder_open(job, stream, &decoder, error);
    for (bool ended = false; ok && !ended;) {
        batch_clear(&part);
        ok = decoder_next(decoder, &part, &ended, error);
        if (ok && !job->observations->needs_other_schema && batch->rows + part.rows <= batch->row_limit) {
            memcpy(batch->ordinals + batch->rows, part.ordinals, part.rows * sizeof *part.ordinals);
            batch_append(batch, &part);
        }
    }
    batch_free(&part);
    decoder_close(decoder);
    return ok;
}

static void join_records(Text header, StoredReject *const *rejects, size_t count, Buffer *text) {
    buffer_append_text(text, header);
    for (size_t i = 0; i < count; i++) {
        if (i || header.size)
            buffer_append_char(text, '\n');
        buffer_append_text(text, rejects[i]->entry.raw);
    }
}

/* Returns why the record cannot be read again, or NULL. */
static const char *recall_format(const RejectReading *reading, const RejectEntry *reject, FormatOptions *options,
                                 Text *header, Arena *arena) {
    *options = reading->run->settings.format;
    options->format = FORMAT_JSON;
    options->json_records_path = "$";
    *header = text_of("");
    if (is_cut_short(reading, reject))
        return "the ledger has only a part of the record.";
    const char *obstacle =
        reject->layout.size ? layout_recall(reject->layout, &reading->target, options, header, arena) : NULL;
    options->encoding = encoding_of(*header, reject->raw, options->encoding);
    return obstacle;
}

bool rejects_read(RejectReading *reading, StoredReject *const *rejects, size_t count, Batch *batch) {
    Observations *observations = &reading->observations;
    observations_free(observations);
    buffer_clear(&reading->column);
    buffer_clear(&reading->reason);
    batch_clear(batch);
    Arena arena = {0};
    FormatOptions options;
    Text header;
    const char *obstacle = recall_format(reading, &rejects[0]->entry, &options, &header, &arena);
    Error error;
    if (!obstacle) {
        char *uri = stored_reject_uri(rejects[0]);
        DecodeJob job = {uri, &options, &reading->target, observations, count, keep_reason, .context = reading};
        job.fixed_key_size = FIXED_SIZE_UNKNOWN;
        Buffer text = {0};
        join_records(header, rejects, count, &text);
        if (!path_values_of_key(&reading->run->settings, rejects[0]->entry.key, &arena, &job.hive_values, &error) ||
            !decode(&job, buffer_text(&text), batch, &error))
            obstacle = error.message;
        else if (observations->rows + observations->bad_records != count)
            obstacle = "it is not one record.";
        buffer_free(&text);
        free(uri);
    }
    if (obstacle && !reading->reason.size)
        buffer_append_string(&reading->reason, obstacle);
    arena_free(&arena);
    return !obstacle;
}

void reject_reading_free(RejectReading *reading) {
    observations_free(&reading->observations);
    buffer_free(&reading->column);
    buffer_free(&reading->reason);
}
