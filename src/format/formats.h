/* The formats that dray reads, and how an object's is told: from the settings, its first bytes and its name. Any
 * thread. */
#pragma once

#include "format/options.h"
#include "format/typed/typed.h"

struct TextFormat;

/* One of the last two is set. Each list ends with a zero. */
typedef struct Format {
    FileFormat settings[4]; /* that mean it */
    const char *extensions[4];
    const char *magics[3];
    bool has_printable_magic;       /* with which a line of text could begin too */
    bool (*looks_like)(Text start); /* for text, once that is UTF-8; may be NULL */
    const TypedFormat *typed;
    const struct TextFormat *text;
} Format;

/* Whether the name ends in this extension, before any of compression. */
bool name_has_extension(const char *name, const char *extension);

/* Whether it is known, before any byte is read, to need its bytes in any order. */
bool format_needs_ranges(const char *name, FileFormat setting);

/* Whether its first bytes agree with its name or the setting on a format. It is then no archive, whatever it seems. */
bool format_claims(const char *name, FileFormat setting, Text head);

/* Sets *format, to NULL for text. `head` is empty if it has not been read. Fails on what dray does not read, and on
 * what plainly is not the format that is set. */
MUST_CHECK bool format_detect_typed(const char *name, FileFormat setting, Text head, const TypedFormat **format,
                                    Error *error);

/* Delimited text, unless something speaks for another. */
const struct TextFormat *format_detect_text(const char *name, FileFormat setting, Text start);
