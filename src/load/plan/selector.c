#include "load/plan/selector.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/path.h"
#include "data/moment.h"
#include "format/io/non_data.h"
#include "load/params/routed_name.h"
#include "load/params/shard.h"
#include "load/params/template.h"
#include "load/params/wildcard.h"

#define MAX_ARN_SIZE 2048
#define ACCOUNT_DIGITS 12

/* In place of a run time. */
#define ALL_TIMES INT64_MIN

typedef struct KeyRegex {
    ParameterId parameter;
    pcre2_code *code;
    pcre2_match_data *match;
} KeyRegex;

static bool set_bucket(Selector *selector, Text bucket, Error *error) {
    const char *name = arena_text(&selector->arena, bucket);
    if (strpbrk(name, "*{}")) {
        error_set(error, ERROR_USAGE, "The bucket \"%s\" holds a %s.", name,
                  strchr(name, '*') ? "wildcard" : "runtime parameter");
        return ADVISE(error, "Name one bucket. Wildcards and parameters belong in the key: s3://bucket/{run_date}/*");
    }
    if (!*name || strchr(name, '/')) {
        error_set(error, ERROR_USAGE, "\"%s\" is not the name of a bucket.", name);
        return ADVISE(error, "Write s3://bucket/folder/*, or --bucket=bucket --file_prefix=folder/");
    }
    selector->store.scheme = "s3";
    selector->store.bucket = name;
    selector->root = arena_printf(&selector->arena, "s3://%s/", name);
    return true;
}

static const char *take_folder(Selector *selector, char *path) {
    const char *folder = arena_printf(&selector->arena, "%s%s", path, text_ends_with(text_of(path), "/") ? "" : "/");
    free(path);
    return folder;
}

/* Makes a folder's path absolute and plain, and keeps its links. Only .. cannot be read without following them. */
static const char *name_folder(Selector *selector, const char *path) {
    char *current = *path == '/' ? NULL : get_current_dir_name();
    const char *folder = current ? take_folder(selector, current) : "/";
    char *rest = arena_string(&selector->arena, path);
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (*name && strcmp(name, ".") != 0)
            folder = arena_printf(&selector->arena, "%s%s/", folder, name);
        if (strcmp(name, "..") == 0)
            folder = take_folder(selector, path_resolve(folder));
    }
    return folder;
}

/* The ledger needs one spelling of each path. A file that is a link keeps its own name. */
static const char *resolve_local(Selector *selector, const char *pattern) {
    const char *slash = memrchr(pattern, '/', wildcard_lead(pattern).size);
    const char *folder = slash ? arena_text(&selector->arena, text_between(pattern, slash + 1)) : ".";
    selector->folder = take_folder(selector, path_resolve(folder));
    selector->named_folder = name_folder(selector, folder);
    return arena_printf(&selector->arena, "%s%s", selector->folder, slash ? slash + 1 : pattern);
}

bool selector_is_linked(const Selector *selector) {
    return selector->folder && strcmp(selector->folder, selector->named_folder) != 0;
}

const char *selector_named_path(const Selector *selector, const char *key, Arena *arena) {
    return arena_printf(arena, "%s%s", selector->named_folder, key + strlen(selector->folder));
}

static bool read_data_path(Selector *selector, const char *path, int64_t run_time, Error *error) {
    const char *separator = strstr(path, "://"), *key = separator ? separator + 3 : path;
    Text scheme = separator ? text_between(path, separator) : text_of("file");
    bool is_local = text_is_word(scheme, "file");
    if (!is_local && !text_is_word(scheme, "s3") && !text_is_word(scheme, "s3a")) {
        error_set(error, ERROR_USAGE, "dray does not read %.*s:// addresses.", (int)scheme.size, scheme.data);
        return ADVISE(error,
                      "Write s3://bucket/key or a local path. Name a server other than AWS with --endpoint_url.");
    }
    if (!is_local) {
        const char *slash = strchrnul(key, '/');
        if (!set_bucket(selector, text_between(key, slash), error))
            return false;
        key = *slash && slash[1] ? slash + 1 : "*";
    }
    Buffer expanded = {0};
    bool ok = run_time == ALL_TIMES ? template_outline(key, &expanded, error)
                                    : template_expand(key, run_time, &expanded, error);
    selector->pattern = is_local ? resolve_local(selector, buffer_string(&expanded))
                                 : arena_text(&selector->arena, buffer_text(&expanded));
    selector->prefix = arena_text(&selector->arena, wildcard_lead(selector->pattern));
    size_t varying = expanded.size - MIN(expanded.size, strcspn(key, "*{")), whole = strlen(selector->pattern);
    selector->fixed_size = whole - MIN(whole, varying);
    buffer_free(&expanded);
    selector->wildcards = wildcard_count(selector->pattern);
    return ok;
}

static bool read_location(Selector *selector, const Params *params, int64_t run_time, Error *error) {
    const char *path = params->values[PARAM_DATA_PATH], *bucket = params->values[PARAM_BUCKET];
    const char *prefix = params->values[PARAM_FILE_PREFIX];
    if (path && (bucket || prefix))
        return FAIL_PARAMETER(error, PARAM_DATA_PATH,
                              "Give either a source URI (data_path), or bucket and file_prefix.");
    if (path)
        return read_data_path(selector, path, run_time, error) || BLAME_PARAMETER(error, PARAM_DATA_PATH);
    if (!bucket) {
        error_set(error, ERROR_USAGE, "There is no source.");
        return ADVISE(error, "Give a URI such as 's3://bucket/folder/*', or --bucket.") ||
               BLAME_PARAMETER(error, PARAM_DATA_PATH);
    }
    selector->is_prefix_only = true;
    selector->prefix = prefix ? prefix : "";
    selector->pattern = arena_printf(&selector->arena, "%s*", selector->prefix);
    selector->fixed_size = strlen(selector->prefix);
    selector->wildcards = 1;
    return set_bucket(selector, text_of(bucket), error) || BLAME_PARAMETER(error, PARAM_BUCKET);
}

/* Outside AWS, as in arn:minio:iam:::role/NAME, there may be no account. */
static bool is_role_arn(const char *arn) {
    Text rest = text_of(arn);
    for (const char *c = arn; *c; c++)
        if (!isgraph((unsigned char)*c))
            return false;
    if (rest.size > MAX_ARN_SIZE || !text_starts_with(rest, "arn:"))
        return false;
    rest = text_of(strchrnul(arn + strlen("arn:"), ':'));
    if (!moment_take_word(&rest, ":iam::"))
        return false;
    size_t digits = strspn(rest.data, "0123456789");
    rest = text_after(rest, digits);
    return (digits == ACCOUNT_DIGITS || !text_starts_with(text_of(arn), "arn:aws")) &&
           text_starts_with(rest, ":role/") && !text_ends_with(rest, "/");
}

/* The value is not repeated, since what is wrong with it may be that it is a secret. */
static bool check_role(const StoreOptions *store, Error *error) {
    if (store->role_arn && store->anonymous)
        return FAIL(error, ERROR_USAGE, "Give either anonymous or role_arn.");
    if (!store->role_arn || is_role_arn(store->role_arn))
        return true;
    error_set(error, ERROR_USAGE, "role_arn is not the ARN of an IAM role.");
    return ADVISE(error, "Write it like arn:aws:iam::123456789012:role/dray-reader.");
}

static bool read_access(StoreOptions *store, const Params *params, Error *error) {
    store->region = params->values[PARAM_REGION];
    store->endpoint_url = params->values[PARAM_ENDPOINT_URL];
    store->access_key_id = params->values[PARAM_ACCESS_KEY_ID];
    store->secret_access_key = params->values[PARAM_SECRET_ACCESS_KEY];
    store->session_token = params->values[PARAM_SESSION_TOKEN];
    store->role_arn = params->values[PARAM_ROLE_ARN];
    store->anonymous = params_bool(params, PARAM_ANONYMOUS);
    store->reads_only_finished = params_bool(params, PARAM_DELETE_SOURCE_FILES);
    store->requester_pays = params_bool(params, PARAM_REQUESTER_PAYS);
    return params_check_access(params, error) && (check_role(store, error) || BLAME_PARAMETER(error, PARAM_ROLE_ARN));
}

static bool fail_regex(ParameterId id, int code, Error *error) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof message);
    return FAIL_PARAMETER(error, id, "%s: %s.", PARAMETERS[id].name, (const char *)message);
}

static bool compile_regex(Selector *selector, const Params *params, ParameterId id, KeyRegex **regex, Error *error) {
    if (!params->values[id])
        return true;
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)params->values[id], PCRE2_ZERO_TERMINATED,
                                         PCRE2_UTF | PCRE2_DOLLAR_ENDONLY, &code, &offset, NULL);
    if (!compiled) {
        fail_regex(id, code, error);
        return ADVISE(error, "It is a regular expression and not a wildcard: write \\.csv$ for *.csv.");
    }
    *regex = arena_alloc(&selector->arena, sizeof(KeyRegex));
    **regex = (KeyRegex){id, compiled, memory_require(pcre2_match_data_create(1, NULL))};
    return true;
}

static void free_regex(KeyRegex *regex) {
    if (regex) {
        pcre2_match_data_free(regex->match);
        pcre2_code_free(regex->code);
    }
}

static bool read_signals(Selector *selector, const Params *params, Error *error) {
    const char *marker = selector->ready_marker = params->values[PARAM_READY_MARKER];
    const char *manifest = selector->manifest = params->values[PARAM_MANIFEST];
    if (marker && manifest)
        return FAIL_PARAMETER(error, PARAM_MANIFEST, "Give either ready_marker or manifest.");
    if (marker && strpbrk(marker, "*/"))
        return FAIL_PARAMETER(error, PARAM_READY_MARKER,
                              "ready_marker is a file's name, such as _SUCCESS, without a folder or a wildcard.");
    if (manifest && (strchr(manifest, '/') || !manifest[strspn(manifest, "*")]))
        return FAIL_PARAMETER(error, PARAM_MANIFEST,
                              "manifest tells a manifest from data by its file's name, as *-Manifest.json does.");
    if (marker || manifest) {
        selector->delivery_start_date = selector->start_date;
        selector->start_date = INT64_MIN;
    }
    return true;
}

bool selector_init(Selector *selector, const Params *params, int64_t run_time, Error *error) {
    *selector = (Selector){.store = {.scheme = "file", .bucket = ""}, .root = "", .start_date = INT64_MIN};
    selector->ignores_table_log = params_bool(params, PARAM_IGNORE_TABLE_LOG);
    selector->preset = params->values[PARAM_PRESET];
    selector->removes_deleted = params_bool(params, PARAM_REMOVE_DELETED);
    if (params->routed_name && params->values[PARAM_PATH_PATTERN]) {
        selector->routed_name = params->routed_name;
        selector->table = routed_name_fold(params->values[PARAM_TABLE_TEMPLATE], &selector->arena);
    }
    const char *start_date = params->values[PARAM_START_DATE];
    if (start_date && !time_parse(text_of(start_date), &selector->start_date))
        return FAIL_PARAMETER(error, PARAM_START_DATE,
                              "start_date is written like 2024-01-31 or 2024-01-31T10:00:00Z, not \"%s\".", start_date);
    return read_signals(selector, params, error) && read_location(selector, params, run_time, error) &&
           read_access(&selector->store, params, error) &&
           path_pattern_compile(params, &selector->path_pattern, error) &&
           compile_regex(selector, params, PARAM_FILE_REGEX, &selector->regex, error) &&
           compile_regex(selector, params, PARAM_EXCLUDE_REGEX, &selector->exclusion, error);
}

bool selector_move(Selector *selector, const Params *params, int64_t run_time, Error *error) {
    return read_location(selector, params, run_time, error);
}

bool selector_span_all_times(Selector *selector, const Params *params, Error *error) {
    return read_location(selector, params, ALL_TIMES, error);
}

void selector_free(Selector *selector) {
    free_regex(selector->regex);
    free_regex(selector->exclusion);
    path_pattern_free(selector->path_pattern);
    arena_free(&selector->arena);
}

static bool find_regex(const KeyRegex *regex, const char *text, bool *found, Error *error) {
    int code = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, regex->match, NULL);
    *found |= code >= 0;
    return code >= PCRE2_ERROR_NOMATCH || fail_regex(regex->parameter, code, error);
}

static bool match_regexes(const Selector *selector, const char *key, const char *name, Selection *selection,
                          Error *error) {
    const KeyRegex *wanted = selector->regex, *unwanted = selector->exclusion;
    bool is_wanted = !wanted, is_unwanted = false;
    if (wanted && !(find_regex(wanted, key, &is_wanted, error) && find_regex(wanted, name, &is_wanted, error)))
        return false;
    if (unwanted &&
        !(find_regex(unwanted, key, &is_unwanted, error) && find_regex(unwanted, name, &is_unwanted, error)))
        return false;
    *selection = !is_wanted ? LEFT_BY_REGEX : is_unwanted ? LEFT_BY_EXCLUSION : SELECTED;
    return true;
}

static bool is_own_table(const Selector *selector, const char *name) {
    return text_is_word(text_between(name, strchrnul(name, '$')), selector->table);
}

static bool match_path_pattern(const Selector *selector, const char *key, Selection *selection, Error *error) {
    RoutedName routed = {0};
    bool ok =
        routed_name_of_key(&routed, selector->table ? selector->routed_name : "", selector->path_pattern, key, error);
    if (ok && !routed.is_found)
        *selection = LEFT_BY_PATH_PATTERN;
    else if (ok && selector->table && !is_own_table(selector, buffer_string(&routed.name)))
        *selection = LEFT_TO_SIBLING;
    routed_name_free(&routed);
    return ok;
}

size_t selector_folder_size(const Selector *selector) {
    const char *slash = strrchr(selector->prefix, '/');
    return slash ? (size_t)(slash + 1 - selector->prefix) : 0;
}

bool selector_is_signal(const Selector *selector, const char *key) {
    if (!selector_has_signals(selector))
        return false;
    const char *slash = strrchr(key, '/'), *name = slash ? slash + 1 : key;
    size_t folder_size = (size_t)(name - key);
    bool is_within = text_starts_with(text_of(key), selector->prefix);
    bool is_above = strncmp(key, selector->prefix, folder_size) == 0;
    if (selector->ready_marker)
        return (is_within || is_above) && strcmp(name, selector->ready_marker) == 0;
    return (is_within || (is_above && folder_size == selector_folder_size(selector))) &&
           wildcard_matches(selector->manifest, name);
}

/* What a manifest lists is data, whatever it is called. */
static bool is_non_data(const Selector *selector, const char *key, const char *name) {
    return selector->manifest ? !*name : non_data_reason(selector->pattern, selector->prefix, key) != NULL;
}

bool selector_match(const Selector *selector, const Object *object, Selection *selection, Error *error) {
    const char *key = object->key, *slash = strrchr(key, '/'), *name = slash ? slash + 1 : key;
    bool is_signal = selector_is_signal(selector, key);
    bool matches = selector->is_prefix_only ? text_starts_with(text_of(key), selector->prefix)
                                            : wildcard_matches(selector->pattern, key);
    if (!matches && !is_signal)
        *selection = LEFT_BY_PATTERN;
    else if (is_signal || is_non_data(selector, key, name))
        *selection = LEFT_AS_MARKER;
    else if (!match_regexes(selector, key, name, selection, error))
        return false;
    if (*selection == SELECTED && object->modified < selector->start_date)
        *selection = LEFT_BY_DATE;
    if (*selection == SELECTED && selector->path_pattern && !match_path_pattern(selector, key, selection, error))
        return false;
    if (!shard_has_key(selector->shard, key))
        *selection = LEFT_TO_SIBLING;
    return true;
}

static bool may_hold(const void *context, const char *folder, Text *lead) {
    const char *rest = wildcard_enter(((const Selector *)context)->pattern, folder);
    if (rest)
        *lead = wildcard_lead(rest);
    return rest != NULL;
}

FolderFilter selector_folders(const Selector *selector) {
    return selector->wildcards > 1 && !selector_has_signals(selector)
               ? (FolderFilter){may_hold, selector, text_count(text_of(selector->pattern), '/')}
               : (FolderFilter){0};
}
