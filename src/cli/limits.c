#include "cli/limits.h"

#include <stdlib.h>

#include "base/resources.h"

#define MAX_THREADS 1024
#define LARGEST_SIZE 0x1p60

bool limits_parse_size(const char *text, uint64_t *size) {
    static const struct {
        const char *name;
        double bytes;
    } UNITS[] = {{"", 1},    {"kB", 1e3}, {"KiB", KIB},   {"MB", 1e6},  {"GB", 1e9},     {"TB", 1e12},   {"M", 1e6},
                 {"G", 1e9}, {"Mi", MIB}, {"Gi", 0x1p30}, {"MiB", MIB}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    char *unit;
    double amount = strtod(text, &unit);
    for (size_t i = 0; is_digit(*text) && i < COUNT_OF(UNITS); i++) {
        if (text_is_word(text_trim(text_of(unit)), UNITS[i].name) && amount * UNITS[i].bytes < LARGEST_SIZE) {
            *size = (uint64_t)(amount * UNITS[i].bytes);
            return true;
        }
    }
    return false;
}

bool limits_from_flags(const Invocation *invocation, Error *error) {
    const char *size = invocation->flags[FLAG_MEMORY_LIMIT];
    int64_t threads = 0;
    uint64_t memory = 0;
    if (invocation->flags[FLAG_THREADS] &&
        !(invocation_count(invocation, FLAG_THREADS, &threads, error) && threads >= 1 && threads <= MAX_THREADS))
        return FAIL(error, ERROR_USAGE, "--threads is a number from 1 to %d.", MAX_THREADS);
    if (size && !(limits_parse_size(size, &memory) && memory >= MIN_MEMORY_LIMIT))
        return FAIL(error, ERROR_USAGE, "--memory_limit is a size from 256MB, such as 512MB or 2GiB, not \"%s\".",
                    size);
    resources_limit((size_t)threads, memory);
    resources_raise_file_limit();
    return true;
}
