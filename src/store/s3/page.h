/* One page of a ListObjectsV2 reply. A zeroed Page is empty and ready. Not shared between threads. */
#pragma once

#include "base/arena.h"
#include "store/store.h"

typedef struct PageEntry {
    Object object;
    size_t key_size; /* more than the key's strlen if it holds a NUL */
} PageEntry;

typedef struct Page {
    PageEntry *entries;
    size_t count;
    size_t capacity;
    Text *folders; /* in place of their keys, when a delimiter was given */
    size_t folder_count, folder_capacity;
    const char *next_token; /* NULL on the last page */
    Arena arena;
} Page;

/* Replaces the page. Returns false, and leaves it empty, unless the XML is a whole and valid page. Only AWS itself is
 * trusted to mention every restored object. */
MUST_CHECK bool page_parse(Page *page, Text xml, bool on_aws);

void page_free(Page *page);
