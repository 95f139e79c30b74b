#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *memory_require(void *block) {
    if (!block) {
        fputs("dray: out of memory. What was committed is kept: free some memory and run it again.\n", stderr);
        _exit(1);
    }
    return block;
}

void *memory_alloc(size_t size) {
    return memory_require(malloc(MAX(size, 1)));
}

void *memory_zeroed(size_t count, size_t size) {
    return memory_require(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *block, size_t count, size_t size) {
    return memory_require(reallocarray(block, MAX(count, 1), MAX(size, 1)));
}

void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array && needed <= *capacity)
        return array;
    *capacity = MAX(needed, MAX(*capacity * 2, 8));
    return memory_resize(array, *capacity, size);
}

void *memory_copy(const void *bytes, size_t size) {
    return bytes ? memcpy(memory_alloc(size), bytes, size) : NULL;
}

char *string_copy(const char *string) {
    return string ? memory_require(strdup(string)) : NULL;
}

char *string_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string;
    int size = vasprintf(&string, format, arguments);
    va_end(arguments);
    return memory_require(size < 0 ? NULL : string);
}
