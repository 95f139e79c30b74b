/* Allocation that never returns NULL: exhaustion ends the process, which every commit is built to survive.
 * Results are released with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/attributes.h"

#define NEVER_NULL __attribute__((returns_nonnull))

/* Passes on what another allocator returned. */
NEVER_NULL void *memory_require(void *block);

NEVER_NULL void *memory_alloc(size_t size);
NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_resize(void *block, size_t count, size_t size);

/* Returns the array with room for at least `needed` items, and updates *capacity. */
NEVER_NULL void *memory_grow(void *array, size_t *capacity, size_t needed, size_t size);

/* NULL gives NULL. */
void *memory_copy(const void *bytes, size_t size);
char *string_copy(const char *string);
NEVER_NULL char *string_printf(const char *format, ...) PRINTF_LIKE(1, 2);

#define NEW(Type) ((Type *)memory_zeroed(1, sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)memory_zeroed(count, sizeof(Type)))
