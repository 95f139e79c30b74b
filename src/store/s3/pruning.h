/* Replaces a prefix that has more than a page of keys with its folders, less those that a filter rules out; at the last
 * level, that is all of them. The store itself names the folders, so nothing rests on its order. It does no I/O, and
 * its owner serialises all calls. */
#pragma once

#include "store/s3/spans.h"

/* The caller fills in the filter. */
typedef struct Pruning {
    FolderFilter filter;
    size_t branches; /* prefixes that it has made */
    bool has_pruned;
    Arena arena;
} Pruning;

/* Whether to ask for the folders of a span that is about to get a page. */
bool pruning_is_due(const Pruning *pruning, const Span *span);

/* Takes the first page of the span's prefix as listed by folders. Returns whether that is of use, and has then replaced
 * the span or its pager; the page's objects are the caller's to give. The caller frees the pager either way. */
bool pruning_apply(Pruning *pruning, Spans *spans, Span *span, Pager *by_folders, Page *page);

void pruning_free(Pruning *pruning);
