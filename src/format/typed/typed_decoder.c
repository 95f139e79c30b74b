#include "format/typed/typed_decoder.h"

#include <pthread.h>

#include "base/memory.h"
#include "data/json_text.h"
#include "format/text/saved_layout.h"
#include "format/typed/calendar.h"
#include "format/typed/typed_binding.h"
#include "format/typed/typed_move.h"
#include "format/typed/typed_rows.h"
#include "format/typed/typed_rules.h"
#include "format/typed/typed_schema.h"
#include "format/typed/typed_wrap.h"

/* Reads one part after another. It belongs to the thread that has marked it busy. */
typedef struct Worker {
    struct Worker *next;
    bool is_busy;
    const Batch *last_batch; /* tells which thread had it last */
    TypedPart *part;         /* NULL between parts */
    uint64_t rows_before;    /* the next batch's, in the object */
    Batch source;
    uint16_t **nanos; /* as in TypedPart */

    /* Under column rules, the format fills these, and the rules fill the two above. */
    Batch unruled;
    uint16_t **unruled_nanos;
    RuleReader rules;

    Batch unwrapped; /* stands in for `source` until its columns are wrapped, where any are */
} Worker;

struct TypedDecoder {
    DecodeJob job;
    const TypedFormat *format;
    TypedFile *file;
    TypedRules rules;
    RuleReader schema_reader; /* knows the rules that the schema satisfies */
    Schema *schema;           /* the file's, or what the rules leave of it */
    Schema *unwrapped;        /* that, where `schema` is the next; else NULL */
    Schema wrapped;
    TypedBinding binding;
    TimeZone *writer_zone;  /* or NULL */
    uint64_t first_ordinal; /* an archive's earlier files come first */

    pthread_mutex_t lock; /* also guards the job's observations */
    pthread_cond_t worker_released;
    struct {
        Worker *workers;
        bool has_no_more_parts;
        bool is_unchecked; /* only the first batch will show whether the object has its concealed fields */
        Error failure;     /* ERROR_NONE until then */
        Rows rows;
        Buffer scratch;
    } locked;
};

static bool apply_rules_to_schema(TypedDecoder *self, Error *error) {
    const DecodeJob *job = &self->job;
    RuleReader *reader = &self->schema_reader;
    rule_reader_init(reader, job->rules, job->source_values);
    bool ok = typed_rules_init(&self->rules, reader, &self->file->schema, job->name, error);
    rule_reader_report(reader, job->observations);
    self->locked.is_unchecked = rule_reader_unmet(reader, 1) != NULL;
    self->schema = &self->rules.schema;
    return ok;
}

bool typed_decoder_open(const DecodeJob *job, const TypedFormat *format, const TypedInput *input, const char *layers,
                        TypedDecoder **decoder, Error *error) {
    TypedDecoder *self = *decoder = NEW(TypedDecoder);
    *self =
        (TypedDecoder){*job, format, .lock = PTHREAD_MUTEX_INITIALIZER, .worker_released = PTHREAD_COND_INITIALIZER};
    TypedFile *file;
    if (!format->open(input, &file, error))
        return false;
    self->file = file;
    job->observations->has_schema = true;
    Error ignored; /* Java has names of its own for some zones, and those count as UTC */
    if (file->has_julian_fields && *file->zone && !time_zone_load(file->zone, &self->writer_zone, &ignored))
        self->writer_zone = NULL;
    self->schema = &file->schema;
    const FormatOptions *options = job->options;
    if (format->drop_logical_types && options->logical_types != SWITCH_ON)
        format->drop_logical_types(file, options->logical_types == SWITCH_OFF ? NULL : job->target->schema);
    if (job->rules && !apply_rules_to_schema(self, error))
        return false;
    if (format == &PARQUET_FORMAT &&
        typed_wrap_schema(self->schema, job->target->schema, options->makes_enums_bytes, &self->wrapped)) {
        self->unwrapped = self->schema;
        self->schema = &self->wrapped;
    }
    typed_clean_nested_names(self->schema);
    if (!typed_bind(&self->binding, job, format, self->schema, error))
        return false;
    self->job.target = &self->binding.target;
    /* The values are printed in dray's own forms, so the user's separators do not apply. */
    ValueRules rules = job->options->values;
    rules.decimal_separator = rules.thousands_separator = NULL;
    rows_init(&self->locked.rows, &self->job, &rules, "row");
    buffer_append_string(&self->locked.rows.layout, self->binding.recodes_bytes ? LAYOUT_WITH_BYTES
                                                    : job->rules                ? LAYOUT_RULED
                                                                                : "");
    self->first_ordinal = (uint64_t)self->locked.rows.records + 1;
    char *detected = string_printf("%s%s%s%s%s", layers, format->name, *file->codec ? ", " : "", file->codec,
                                   file->has_julian_fields ? ", legacy calendar" : "");
    observations_set_detected(job->observations, detected);
    free(detected);
    /* The rows would only be read again, with the columns that the schema has just called for. */
    self->locked.has_no_more_parts = job->observations->needs_other_schema || job->wants_only_schema;
    return true;
}

static Worker *add_worker(TypedDecoder *self) {
    Worker *worker = NEW(Worker);
    worker->next = self->locked.workers;
    batch_init(&worker->source, self->schema);
    worker->nanos = NEW_ARRAY(uint16_t *, self->schema->count);
    if (self->unwrapped)
        batch_init(&worker->unwrapped, self->unwrapped);
    if (self->job.rules) {
        batch_init(&worker->unruled, &self->file->schema);
        worker->unruled_nanos = NEW_ARRAY(uint16_t *, self->file->schema.count);
        rule_reader_follow(&worker->rules, &self->schema_reader);
    }
    return self->locked.workers = worker;
}

static bool start_part(TypedDecoder *self, Worker **worker, Error *error) {
    TypedPart *part;
    if (!self->format->next_part(self->file, &part, error))
        return false;
    self->locked.has_no_more_parts = !part;
    if (part && !*worker)
        *worker = add_worker(self);
    if (part) {
        (*worker)->part = part;
        part->nanos = self->job.rules ? (*worker)->unruled_nanos : (*worker)->nanos;
        (*worker)->rows_before = part->first_row;
    }
    return true;
}

/* Prefers the thread's own part, then a new one, then another's. Sets *taken to NULL once all have ended. */
static bool take_worker(TypedDecoder *self, const Batch *batch, Worker **taken, Error *error) {
    while (self->locked.failure.class == ERROR_NONE) {
        Worker *idle = NULL, *vacant = NULL;
        bool any_busy = false;
        for (Worker *worker = self->locked.workers; worker; worker = worker->next) {
            any_busy |= worker->is_busy;
            if (!worker->is_busy && !worker->part)
                vacant = worker;
            else if (!worker->is_busy && (!idle || worker->last_batch == batch))
                idle = worker;
        }
        bool may_start = !self->locked.has_no_more_parts && !(any_busy && self->locked.is_unchecked);
        if (!(idle && idle->last_batch == batch) && may_start && !start_part(self, &vacant, error))
            return false;
        *taken = vacant && vacant->part ? vacant : idle;
        if (*taken || !any_busy)
            return true;
        pthread_cond_wait(&self->worker_released, &self->lock);
    }
    *error = self->locked.failure;
    return false;
}

static bool has_null_string(const FormatOptions *options, const Column *values) {
    for (size_t row = 0; options->null_string && values->field->type == TYPE_STRING && row < values->length; row++)
        if (format_options_mean_null(options, column_text(values, row)))
            return true;
    return false;
}

static bool are_within_limits(const ValueLimits *limits, const Field *field, const Column *values) {
    Buffer why = {0};
    size_t row = limits_apply(limits, field) ? 0 : values->length;
    while (row < values->length && limits_admit(limits, field, values, row, &why))
        row++;
    buffer_free(&why);
    return row == values->length;
}

static void forget_nanos(Worker *worker) {
    for (size_t i = 0; i < worker->source.column_count; i++) {
        free(worker->nanos[i]);
        worker->nanos[i] = NULL;
    }
}

static int nanos_at(const Worker *worker, size_t index, size_t row) {
    return worker->nanos[index] ? worker->nanos[index][row] : 0;
}

static bool can_move(const TypedDecoder *self, const Worker *worker, const Batch *batch) {
    const Batch *source = &worker->source;
    const Target *target = self->job.target;
    for (size_t column = 0; column < self->job.target->schema->count; column++) {
        size_t index = self->binding.sources[column];
        const Field *field = batch->columns[column].field;
        const RowConstant *constant = rows_constant(&self->locked.rows, column);
        const ValueLimits *limits = self->job.target->limits;
        bool can = !field->required && !field->native.has_default;
        if (index != NOT_FOUND) {
            const Column *values = &source->columns[index];
            can = !(constant && values->may_have_nulls) && typed_can_move(values, field) &&
                  are_within_limits(limits, field, values) && !has_null_string(self->job.options, values);
            if (worker->nanos[index] && target->nanos_partners[column] == NOT_FOUND)
                can &= !target_may_add_nanos(target, column);
        } else if (constant) {
            can = constant->parsed.length > 0 && are_within_limits(limits, field, &constant->parsed);
        }
        if (!can)
            return false;
    }
    return true;
}

/* Before the times are moved. */
static void fill_nanos(const Worker *worker, size_t index, Column *column) {
    for (size_t row = 0; row < worker->source.rows; row++) {
        if (index != NOT_FOUND && bit_is_set(worker->source.columns[index].validity, row))
            COLUMN_APPEND(column, int64_t, nanos_at(worker, index, row));
        else
            column_append_null(column);
    }
}

static void count_cuts(const Worker *worker, size_t index) {
    for (size_t row = 0; worker->nanos[index] && row < worker->source.rows; row++)
        if (worker->nanos[index][row])
            typed_note_cut(worker->part, worker->source.columns[index].field, row);
}

static void move_nanos(const TypedDecoder *self, const Worker *worker, Batch *batch) {
    const Target *target = self->job.target;
    for (size_t column = 0; column < target->schema->count; column++) {
        size_t index = self->binding.sources[column], partner = target->nanos_partners[column];
        if (partner != NOT_FOUND && target->schema->fields[column].role != ROLE_NANOS)
            fill_nanos(worker, index, &batch->columns[partner]);
        else if (index != NOT_FOUND)
            count_cuts(worker, index);
    }
}

static void move(const TypedDecoder *self, Worker *worker, Batch *batch) {
    batch->rows = worker->source.rows;
    move_nanos(self, worker, batch);
    for (size_t column = 0; column < self->job.target->schema->count; column++) {
        size_t index = self->binding.sources[column];
        const RowConstant *constant = rows_constant(&self->locked.rows, column);
        if (index != NOT_FOUND)
            typed_move(&worker->source.columns[index], &batch->columns[column]);
        for (size_t row = batch->columns[column].length; row < batch->rows; row++) {
            if (constant)
                column_append_from(&batch->columns[column], &constant->parsed, 0);
            else
                column_append_null(&batch->columns[column]);
        }
    }
    for (size_t row = 0; row < batch->rows; row++)
        batch->ordinals[row] = (int64_t)(self->first_ordinal + worker->rows_before + row);
}

static void print_row(const TypedDecoder *self, const Worker *worker, size_t row, Buffer *out) {
    const Schema *schema = self->job.target->schema;
    const Batch *source = &worker->source;
    const Field **fields = NEW_ARRAY(const Field *, source->column_count);
    for (size_t column = 0; column < schema->count; column++)
        if (self->binding.sources[column] != NOT_FOUND)
            fields[self->binding.sources[column]] = &schema->fields[column];
    buffer_append_char(out, '{');
    for (size_t i = 0; i < source->column_count; i++) {
        buffer_append_string(out, i ? "," : "");
        json_quote(text_of(source->columns[i].field->name), out);
        buffer_append_char(out, ':');
        typed_print_json(&source->columns[i], row, nanos_at(worker, i, row), fields[i], out);
    }
    buffer_append_char(out, '}');
    free(fields);
}

static bool convert(TypedDecoder *self, const Worker *worker, Batch *batch, Error *error) {
    Rows *rows = &self->locked.rows;
    Buffer *scratch = &self->locked.scratch;
    const Batch *source = &worker->source;
    rows->batch = batch;
    rows->records = (int64_t)(self->first_ordinal - 1 + worker->rows_before);
    for (size_t row = 0; row < source->rows; row++) {
        for (size_t column = 0; column < rows->column_count; column++) {
            size_t index = self->binding.sources[column];
            if (index != NOT_FOUND)
                typed_put(rows, column, &source->columns[index], row, nanos_at(worker, index, row), scratch);
        }
        for (size_t column = 0; column < rows->column_count; column++)
            if (self->binding.sources[column] == NOT_FOUND)
                rows_put_absent(rows, column);
        buffer_clear(scratch);
        rows_check_limits(rows);
        if (rows->rejected) {
            print_row(self, worker, row, scratch);
            rows_keep_instead(rows, buffer_text(scratch), buffer_text(&rows->layout));
        }
        if (!rows_end(rows, worker->rows_before + row + 1, buffer_text(scratch), error))
            return false;
    }
    return true;
}

/* For the times that the format has just cut. They are nested, so no column can keep their nanoseconds. */
static bool check_cuts(const TypedDecoder *self, const Worker *worker, Error *error) {
    const TypedPart *part = worker->part;
    if (!part->times_cut || self->job.options->allow_cut_times || self->job.target->is_declared)
        return true;
    error_set(error, ERROR_DATA, "%s row %ju: a time nested in %s has nanoseconds, which the table cannot keep.",
              self->job.name, (uintmax_t)(worker->rows_before + part->first_cut_row + 1), part->first_cut->name);
    return ADVISE(error, "To cut such times to microseconds, give --allow_cut_times.");
}

static bool finish_batch(TypedDecoder *self, Worker *worker, bool is_moved, Batch *batch, Error *error) {
    TypedPart *part = worker->part;
    if (part->times_cut)
        rows_add_caveat(&self->locked.rows, CAVEAT_TIME_CUT, part->times_cut,
                        worker->rows_before + part->first_cut_row + 1, part->first_cut->name);
    part->times_cut = 0;
    if (is_moved)
        self->job.observations->rows += batch->rows;
    else if (!convert(self, worker, batch, error))
        return false;
    worker->rows_before += worker->source.rows;
    if (!worker->source.rows) {
        self->format->close_part(part);
        worker->part = NULL;
    }
    return true;
}

/* Nanoseconds go with their time, unless that is concealed. */
static void pass_nanos_on(const TypedRules *rules, Worker *worker) {
    for (size_t i = 0; i < worker->unruled.column_count; i++) {
        if (rule_node_conceals(rules->nodes[i]))
            free(worker->unruled_nanos[i]);
        else
            worker->nanos[rules->places[i]] = worker->unruled_nanos[i];
        worker->unruled_nanos[i] = NULL;
    }
}

static bool fill_source(const TypedDecoder *self, Worker *worker, size_t row_limit, Error *error) {
    Batch *ruled = self->unwrapped ? &worker->unwrapped : &worker->source;
    Batch *filled = self->job.rules ? &worker->unruled : ruled;
    batch_clear(&worker->unwrapped);
    batch_clear(&worker->unruled);
    batch_clear(&worker->source);
    forget_nanos(worker);
    filled->row_limit = MIN(filled->row_limit, MIN(worker->source.row_limit, row_limit));
    bool ok = self->format->read(worker->part, filled, error) && check_cuts(self, worker, error);
    for (size_t i = 0; ok && self->file->has_julian_fields && i < filled->column_count; i++)
        calendar_rebase(&filled->columns[i], self->writer_zone);
    if (self->job.rules) {
        pass_nanos_on(&self->rules, worker);
        ok = ok &&
             typed_rules_apply(&self->rules, &worker->rules, filled, ruled, self->job.name, worker->rows_before, error);
    }
    if (ok && self->unwrapped)
        typed_wrap_batch(ruled, &worker->source);
    return ok;
}

static bool check_rules(TypedDecoder *self, Worker *worker, Error *error) {
    rule_reader_report(&worker->rules, self->job.observations);
    if (!self->locked.is_unchecked || !worker->source.rows)
        return true;
    self->locked.is_unchecked = false;
    return rule_reader_check(&worker->rules, self->job.name, error);
}

/* Called with the lock, which it gives up while it reads. */
static bool read_batch(TypedDecoder *self, Worker *worker, Batch *batch, Error *error) {
    worker->is_busy = true;
    worker->last_batch = batch;
    pthread_mutex_unlock(&self->lock);
    bool ok = fill_source(self, worker, batch->row_limit, error);
    bool is_moved = ok && can_move(self, worker, batch);
    if (is_moved)
        move(self, worker, batch);
    pthread_mutex_lock(&self->lock);
    worker->is_busy = false;
    pthread_cond_broadcast(&self->worker_released);
    return ok && (!self->job.rules || check_rules(self, worker, error)) &&
           finish_batch(self, worker, is_moved, batch, error);
}

bool typed_decoder_next(TypedDecoder *decoder, Batch *batch, bool *ended, Error *error) {
    Worker *worker = NULL;
    pthread_mutex_lock(&decoder->lock);
    bool ok = take_worker(decoder, batch, &worker, error) && (!worker || read_batch(decoder, worker, batch, error));
    *ended = ok && !worker;
    if (*ended)
        value_style_finish(&decoder->locked.rows.styles);
    if (!ok && decoder->locked.failure.class == ERROR_NONE)
        decoder->locked.failure = *error;
    pthread_mutex_unlock(&decoder->lock);
    return ok;
}

void typed_decoder_close(TypedDecoder *decoder) {
    if (!decoder)
        return;
    for (Worker *worker; (worker = decoder->locked.workers); free(worker)) {
        decoder->locked.workers = worker->next;
        if (worker->part)
            decoder->format->close_part(worker->part);
        forget_nanos(worker);
        free(worker->nanos);
        batch_free(&worker->source);
        batch_free(&worker->unwrapped);
        batch_free(&worker->unruled);
        free(worker->unruled_nanos);
        rule_reader_free(&worker->rules);
    }
    if (decoder->file)
        decoder->format->close(decoder->file);
    rows_free(&decoder->locked.rows);
    buffer_free(&decoder->locked.scratch);
    time_zone_free(decoder->writer_zone);
    rule_reader_free(&decoder->schema_reader);
    typed_rules_free(&decoder->rules);
    schema_free(&decoder->wrapped);
    typed_binding_free(&decoder->binding);
    free(decoder);
}
