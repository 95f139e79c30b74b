#include "store/s3/spans.h"

#include <ctype.h>

#include "base/memory.h"

static void span_free(Span *span) {
    pager_free(&span->pager);
    free(span->last);
    free(span->next_head);
    free(span->unexplored);
    free(span);
}

static void replace(char **text, const char *with) {
    free(*text);
    *text = string_copy(with);
}

static bool is_before(const char *key, const char *limit) {
    return !limit || strcmp(key, limit) < 0;
}

static void add(Spans *spans, Span *span) {
    span->next = spans->live;
    spans->live = span;
    spans->count++;
}

void spans_end(Spans *spans, Span *span) {
    Span **link = &spans->live;
    while (*link != span)
        link = &(*link)->next;
    *link = span->next;
    spans->count--;
    span_free(span);
}

Span *spans_begin(Spans *spans, Pager pager) {
    Span *span = NEW(Span);
    *span = (Span){.pager = pager, .last = string_copy("")};
    add(spans, span);
    return span;
}

/* Returns whether the span goes on. */
static bool advance(Spans *spans, Span *span, Page *page, size_t first) {
    size_t count = first;
    for (const char *before = span->last; count < page->count; before = page->entries[count++].object.key) {
        const char *key = page->entries[count].object.key;
        /* A head that comes out of order may be the span's own once more, and going on is always safe. */
        if (strcmp(before, key) >= 0)
            spans->is_disordered = true;
        else if (text_map_get(&spans->heads, text_of(key)) != NOT_FOUND)
            break;
    }
    bool has_met = count < page->count;
    page->count = count;
    if (count)
        replace(&span->last, page->entries[count - 1].object.key);
    return !has_met && !span->pager.has_ended;
}

void spans_take_page(Spans *spans, Span *span, Page *page) {
    if (!advance(spans, span, page, 0)) {
        spans_end(spans, span);
        return;
    }
    const char *first = page->count ? page->entries[0].object.key : "";
    for (span->steady = 0; first[span->steady] && first[span->steady] == span->last[span->steady];)
        span->steady++;
}

/* Where the span's key would next differ, at the earliest place that is unexplored: after logs/2024/03, first logs/3,
 * then logs/21, and so on to logs/2024/04. Places that change within one page are not worth it. */
static size_t find_place(const Span *span, Buffer *after) {
    const char *key = span->last;
    for (size_t place = strlen(span->pager.prefix); place < MIN(span->steady, strlen(key)); place++) {
        buffer_clear(after);
        buffer_append(after, key, place);
        buffer_append_char(after, (char)(key[place] + 1));
        if (!(key[place] & 0x80) && isalnum((unsigned char)key[place]) &&
            is_before(buffer_string(after), span->unexplored))
            return place;
    }
    return NOT_FOUND;
}

Span *spans_propose(Spans *spans) {
    Span *widest = NULL;
    Buffer after = {0};
    size_t earliest = NOT_FOUND;
    for (Span *span = spans->live; span && !spans->is_disordered; span = span->next) {
        size_t place = find_place(span, &after);
        widest = place < earliest ? span : widest;
        earliest = MIN(place, earliest);
    }
    Span *proposal = widest ? NEW(Span) : NULL;
    if (proposal) {
        find_place(widest, &after);
        *proposal =
            (Span){.pager = {widest->pager.client, widest->pager.prefix, .by_folders = widest->pager.by_folders},
                   .last = string_copy(buffer_string(&after)),
                   .unexplored = widest->unexplored,
                   .steady = widest->steady};
        widest->unexplored = string_copy(proposal->last);
    }
    buffer_free(&after);
    return proposal;
}

/* The span that would otherwise give the key, if any is yet to. */
static Span *find_holder(const Spans *spans, const char *prefix, const char *key) {
    Span *span = spans->live;
    while (span && !(span->pager.prefix == prefix && strcmp(span->last, key) < 0 && is_before(key, span->next_head)))
        span = span->next;
    return span;
}

void spans_take_probe(Spans *spans, Span *proposal, Page *page) {
    const char *head = page->count ? page->entries[0].object.key : NULL;
    spans->is_disordered |= head && strcmp(head, proposal->last) <= 0;
    Span *holder = head && !spans->is_disordered && text_map_get(&spans->heads, text_of(head)) == NOT_FOUND
                       ? find_holder(spans, proposal->pager.prefix, head)
                       : NULL;
    if (!holder) {
        page->count = 0;
        span_free(proposal);
        return;
    }
    text_map_put(&spans->heads, text_of(head), 0);
    proposal->next_head = holder->next_head;
    holder->next_head = string_copy(head);
    replace(&proposal->last, head);
    add(spans, proposal);
    if (!advance(spans, proposal, page, 1))
        spans_end(spans, proposal);
}

void spans_free(Spans *spans) {
    while (spans->live)
        spans_end(spans, spans->live);
    text_map_free(&spans->heads);
}
