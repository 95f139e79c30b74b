/* Splits a listing into spans that can be read side by side. It does no I/O, and its owner serialises all calls.
 *
 * A span is a chain of pages that begins at some key, its head. It ends at the end of the listing, or on meeting the
 * very key that is another span's head. So the spans join up whatever the order in which the store lists, and no key is
 * missed. Comparing keys only serves to guess where a new span would help. Where a guess goes wrong, as when a head is
 * deleted meanwhile, keys are listed twice. */
#pragma once

#include "store/s3/pager.h"

typedef struct Span {
    struct Span *next;
    Pager pager;
    bool is_busy;     /* set by the owner while it gets a page */
    char *last;       /* the latest key that it has given */
    char *next_head;  /* the one that it is expected to meet, or NULL */
    char *unexplored; /* no probe has looked between `last` and this; NULL for the end */
    size_t steady;    /* how many first bytes the keys of its latest page share */
} Span;

/* Zeroed has no span. */
typedef struct Spans {
    Span *live;
    size_t count;
    TextMap heads;
    bool is_disordered; /* so there is no more splitting */
} Spans;

/* Takes the pager, and adds the span that begins its prefix. No key may have two of the prefixes. */
Span *spans_begin(Spans *spans, Pager pager);

/* Frees a live span, whether or not it has come to its end. */
void spans_end(Spans *spans, Span *span);

/* Cuts the span's new page off before another's head, and frees the span if that ends it. */
void spans_take_page(Spans *spans, Span *span, Page *page);

/* A span that may come to be, with `last` the text that it would begin after. NULL if none seems worth a request. */
Span *spans_propose(Spans *spans);

/* Takes the proposal with its probe's page, and empties that unless it has made a new span. */
void spans_take_probe(Spans *spans, Span *proposal, Page *page);

void spans_free(Spans *spans);
