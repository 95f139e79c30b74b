#include "format/io/non_data.h"

#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"

#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

typedef struct Kind {
    const char *reason;
    const char *names[24];   /* as fnmatch takes them */
    const char *word;        /* with which a source asks for them; NULL where that is their first character */
    bool is_asked_by_ending; /* or rather their last */
} Kind;

static const char MARKER[] = "It marks a folder or a job.";
static const char CHECKSUM[] = "It holds a checksum or a signature of other files.";
static const char *const MARKERS[] = {
    "",          "_SUCCESS",         "*_$folder$", "*.crc", "_started_*", "_committed_*",
    "_metadata", "_common_metadata", ".DS_Store",  NULL};

static const Kind FOLDERS[] = {
    {"It lies in a staging folder, whose job has not committed it.",
     .names = {".*staging*", "_*staging*", "_temp", "_temp[._-]*", "_tmp*", "_task_tmp*", "_scratchdir*", "__magic*"}},
    {"It lies in a folder where a job or a table keeps its own records.",
     .names = {"_spark_metadata", "_delta_log", "_change_data", "_symlink_format_manifest", "_checkpoint",
               "_checkpoints"}},
    {"It lies in a hidden folder.", .names = {".[!.]*", "__MACOSX"}},
};

static const Kind FILES[] = {
    {"It is a hidden file.", .names = {".?*", "~$*"}},
    {"It is still being copied.", {"*._COPYING_"}, .word = "_COPYING_"},
    {"It is a manifest, such as Redshift and Athena write beside results.",
     {"*manifest", "*" HEX4 "-" HEX4 HEX4 HEX4 "-manifest.csv"},
     .word = "manifest"},
    {"It describes a result, as Athena's .metadata files do.", {"*.metadata"}, .word = "metadata"},
    {"It belongs to a Delta table's own records.", {"deletion_vector_*.bin"}, .word = "deletion_vector"},
    {CHECKSUM,
     {"*.md5",    "*.MD5",     "*.md5sum",       "*.sha",    "*.sha1",         "*.sha224", "*.sha256",   "*.SHA256",
      "*.sha384", "*.sha512",  "*.sha[0-9]*sum", "*.crc32",  "*.crc32c",       "*.cksum",  "*.checksum", "*.sig",
      "*.*.asc",  "*SUMS.asc", "*.minisig",      "*MD5SUMS", "*SHA[0-9]*SUMS", "CHECKSUMS"},
     .is_asked_by_ending = true},
    {CHECKSUM, {"md5sum*.txt", "sha[0-9]*sum*.txt", "checksums.txt"}, .word = "sum"},
    {CHECKSUM, {"MD5SUMS.txt", "SHA[0-9]*SUMS.txt", "CHECKSUMS.txt"}, .word = "SUMS"},
};

/* Every key of a listing comes here, and most differ from a pattern in its first or last character. */
static bool matches_any(const char *const *patterns, const char *name) {
    size_t size = strlen(name);
    for (; *patterns; patterns++) {
        const char *pattern = *patterns;
        bool may_match = *pattern == '*' ? size && name[size - 1] == pattern[strlen(pattern) - 1] : *name == *pattern;
        if (may_match && fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

static bool spells_out(const char *part, const Kind *kind, const char *name) {
    if (kind->is_asked_by_ending)
        return *part && part[strlen(part) - 1] == name[strlen(name) - 1];
    return kind->word ? strstr(part, kind->word) != NULL : *part == *name;
}

/* Whether a part of the source's pattern matches the name, and spells out what sets it apart. */
static bool is_asked_for(const char *source, const Kind *kind, const char *name) {
    char *parts = string_copy(source), *rest = parts;
    bool is_asked = false;
    for (const char *part; !is_asked && (part = strsep(&rest, "/"));)
        is_asked = spells_out(part, kind, name) && fnmatch(part, name, 0) == 0;
    free(parts);
    return is_asked;
}

static const char *reason_among(const char *source, const Kind *kinds, size_t count, const char *name) {
    for (const Kind *kind = kinds; kind < kinds + count; kind++)
        if (matches_any(kind->names, name))
            return is_asked_for(source, kind, name) ? NULL : kind->reason;
    return NULL;
}

static const char *reason_of_folder(const char *source, Text folder) {
    if (text_equals(folder, text_of("_temporary")))
        return MARKER;
    /* A partition's column may begin with an underscore. */
    if (!folder.size || (folder.data[0] != '.' && (folder.data[0] != '_' || memchr(folder.data, '=', folder.size))))
        return NULL;
    char *name = string_printf("%.*s", (int)folder.size, folder.data);
    const char *reason = reason_among(source, FOLDERS, COUNT_OF(FOLDERS), name);
    free(name);
    return reason;
}

const char *key_find_folder(const char *key, const char *folder) {
    const char *found = NULL;
    for (const char *at = key; (at = strstr(at, folder)); at++)
        if (at == key || at[-1] == '/')
            found = at;
    return found;
}

/* Any feed may have a folder that is called metadata. */
bool non_data_is_iceberg_metadata(const char *path) {
    static const char *const NAMES[] = {"[0-9]*.metadata.json*", "v[0-9]*.metadata.json*", "version-hint.text",
                                        "snap-[0-9]*-*.avro",    "*-*-*-*-m[0-9]*.avro",   "*-*-*-*.stats"};
    const char *folder = key_find_folder(path, "metadata/");
    for (size_t i = 0; folder && i < COUNT_OF(NAMES); i++)
        if (fnmatch(NAMES[i], strchr(folder, '/') + 1, FNM_PATHNAME) == 0)
            return true;
    return false;
}

const char *non_data_reason(const char *source, const char *prefix, const char *key) {
    const char *slash = strrchr(key, '/'), *name = slash ? slash + 1 : key;
    if (!strchr(source, '*'))
        return *name ? NULL : MARKER;
    if (matches_any(MARKERS, name))
        return MARKER;
    const char *named = strrchr(prefix, '/'), *below = key + (named ? named + 1 - prefix : 0);
    const char *reason = NULL;
    for (const char *folder = below, *end; !reason && (end = strchr(folder, '/')); folder = end + 1)
        reason = reason_of_folder(source, text_between(folder, end));
    if (!reason && non_data_is_iceberg_metadata(below))
        return "It belongs to an Iceberg table's own records.";
    return reason ? reason : reason_among(source, FILES, COUNT_OF(FILES), name);
}

bool non_data_in_archive(const char *path) {
    static const char *const FOLDER_NAMES[] = {"__MACOSX/",     "_temporary/",      ".spark-staging",
                                               ".hive-staging", "_spark_metadata/", ".ipynb_checkpoints/",
                                               ".git/"};
    static const char *const FILE_NAMES[] = {"._*",       "~$*",       ".git*",       ".~lock.*#",
                                             "Thumbs.db", "thumbs.db", "*._COPYING_", NULL};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < COUNT_OF(FOLDER_NAMES); i++)
        if (key_find_folder(path, FOLDER_NAMES[i]))
            return true;
    return matches_any(MARKERS, name) || matches_any(FILE_NAMES, name) ||
           reason_among("", FILES, COUNT_OF(FILES), name) == CHECKSUM;
}
