#include "load/plan/table_log.h"

#include "base/memory.h"
#include "format/io/non_data.h"

/* Each costs a request, in every run. */
#define MAX_PROBES 12
#define MAX_PROBED_KEYS 1000

typedef enum TableFormat { TABLE_DELTA, TABLE_HUDI, TABLE_ICEBERG, TABLE_FORMAT_COUNT } TableFormat;

static const struct {
    const char *name, *log_folder;
} FORMATS[] = {{"a Delta", "_delta_log/"}, {"a Hudi", ".hoodie/"}, {"an Iceberg", "metadata/"}};

static bool has_typed_name(const char *key) {
    Text text = text_of(key);
    return text_ends_with(text, ".parquet") || text_ends_with(text, ".orc") || text_ends_with(text, ".avro");
}

/* Trino gives its files no extension. */
static bool may_be_table_data(const char *key) {
    const char *slash = strrchr(key, '/');
    return has_typed_name(key) || !strchr(slash ? slash : key, '.');
}

/* Where in the key a table's log begins, or NULL. */
static const char *find_log(const char *key, TableFormat *format) {
    for (*format = 0; *format < TABLE_FORMAT_COUNT; ++*format) {
        const char *log = key_find_folder(key, FORMATS[*format].log_folder);
        if (log && (*format != TABLE_ICEBERG || non_data_is_iceberg_metadata(log)))
            return log;
    }
    /* Hudi marks each of its partitions too, whose folders may have any names. */
    *format = TABLE_HUDI;
    return key_find_folder(key, ".hoodie_partition_metadata");
}

void table_logs_note(TableLogs *logs, const char *key, bool is_selected) {
    TableFormat format;
    const char *log = find_log(key, &format);
    if (log)
        text_map_put(&logs->roots, text_between(key, log), format);
    else if (is_selected && !logs->has_table_data)
        logs->has_table_data = has_typed_name(key);
}

void table_logs_free(TableLogs *logs) {
    text_map_free(&logs->roots);
}

typedef struct Prober {
    TableLogs *logs;
    Store *store;
    const char *listed; /* the prefix under which all is known, or NULL */
    TextMap asked;
} Prober;

/* Whoever may list only the source's own prefix can still load it, so a failure is no answer and no error. */
static void probe(Prober *prober, Text root, TableFormat format) {
    char *prefix = string_printf("%.*s%s", (int)root.size, root.data, FORMATS[format].log_folder);
    bool is_known = (prober->listed && text_starts_with(text_of(prefix), prober->listed)) ||
                    text_map_get(&prober->asked, text_of(prefix)) != NOT_FOUND;
    if (!is_known && prober->asked.count < MAX_PROBES) {
        text_map_put(&prober->asked, text_of(prefix), 0);
        Listing *listing = listing_start(prober->store, prefix, (FolderFilter){0});
        size_t roots = prober->logs->roots.count;
        const Object *object;
        Error ignored;
        for (size_t i = 0; i < MAX_PROBED_KEYS && prober->logs->roots.count == roots &&
                           listing_next(listing, &object, &ignored) && object;
             i++)
            table_logs_note(prober->logs, object->key, false);
        listing_stop(listing);
    }
    free(prefix);
}

/* A table's folder lies above those of its partitions, and Iceberg's above one that is called data. */
static void probe_around(Prober *prober, const char *key) {
    const char *end = key;
    for (const char *slash; (slash = strchr(end, '/')) && !memchr(end, '=', (size_t)(slash - end));)
        end = slash + 1;
    probe(prober, text_between(key, end), TABLE_DELTA);
    probe(prober, text_between(key, end), TABLE_HUDI);
    const char *data = key_find_folder(key, "data/");
    if (data)
        probe(prober, text_between(key, data), TABLE_ICEBERG);
}

static bool check_key(const TableLogs *logs, const Selector *selector, const char *key, Error *error) {
    TableFormat of_log;
    if (!logs->roots.count || !may_be_table_data(key) || find_log(key, &of_log))
        return true;
    for (const char *end = key; end; end = strchr(end, '/'), end = end ? end + 1 : NULL) {
        size_t format = text_map_get(&logs->roots, text_between(key, end));
        if (format == NOT_FOUND)
            continue;
        error_set(error, ERROR_PRECONDITION,
                  "%s%.*s holds %s table. Its log says which files count, and dray does not read it, so rows that were "
                  "replaced or deleted would load too.",
                  selector->root, (int)(end - key), key, FORMATS[format].name);
        return ADVISE(error, "Export the table to plain files and load those. If it has only ever been appended to, "
                             "give --ignore_table_log.");
    }
    return true;
}

bool table_logs_check(TableLogs *logs, Store *store, const Selector *selector, Sorter *objects, bool is_whole,
                      Error *error) {
    if (selector->ignores_table_log || !selector->wildcards || (!logs->roots.count && !logs->has_table_data))
        return true;
    Prober prober = {logs, store, .listed = is_whole ? selector->prefix : NULL};
    Text record;
    bool ok = sorter_rewind(objects, error);
    while (ok && (ok = sorter_next(objects, &record, error)) && record.data) {
        if (has_typed_name(record.data))
            probe_around(&prober, record.data);
        ok = check_key(logs, selector, record.data, error);
    }
    text_map_free(&prober.asked);
    return ok;
}
