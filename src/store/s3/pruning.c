#include "store/s3/pruning.h"

/* Each costs a request, however few its keys. Past this many, whole pages are the better bet. */
#define MAX_BRANCHES 2000

bool pruning_is_due(const Pruning *pruning, const Span *span) {
    return pruning->filter.may_hold && pruning->branches < MAX_BRANCHES && !*span->last && !span->pager.token.size;
}

static bool is_right_below(Text folder, const char *prefix) {
    if (!text_starts_with(folder, prefix) || strlen(folder.data) != folder.size)
        return false;
    return strchr(folder.data + strlen(prefix), '/') == folder.data + folder.size - 1;
}

static bool can_branch(const Pruning *pruning, const char *prefix, const Page *page) {
    size_t branches = pruning->branches;
    for (size_t i = 0; i < page->folder_count; i++) {
        Text lead;
        if (!is_right_below(page->folders[i], prefix))
            return false;
        branches += pruning->filter.may_hold(pruning->filter.context, page->folders[i].data, &lead);
    }
    return page->folder_count && !page->next_token && branches <= MAX_BRANCHES;
}

static void branch(Pruning *pruning, Spans *spans, Span *span, const Page *page) {
    for (size_t i = page->folder_count; i-- > 0;) {
        const char *folder = page->folders[i].data;
        Text lead;
        if (!pruning->filter.may_hold(pruning->filter.context, folder, &lead))
            continue;
        const char *prefix = arena_printf(&pruning->arena, "%s%.*s", folder, (int)lead.size, lead.data);
        spans_begin(spans, (Pager){.client = span->pager.client, .prefix = prefix});
        pruning->branches++;
    }
    spans_end(spans, span);
}

static void go_on_by_folders(Spans *spans, Span *span, Pager *by_folders, Page *page) {
    Pager flat = span->pager;
    span->pager = *by_folders;
    *by_folders = flat;
    spans_take_page(spans, span, page);
}

bool pruning_apply(Pruning *pruning, Spans *spans, Span *span, Pager *by_folders, Page *page) {
    if (text_count(text_of(span->pager.prefix), '/') == pruning->filter.depth)
        go_on_by_folders(spans, span, by_folders, page);
    else if (can_branch(pruning, span->pager.prefix, page))
        branch(pruning, spans, span, page);
    else
        return false;
    return pruning->has_pruned = true;
}

void pruning_free(Pruning *pruning) {
    arena_free(&pruning->arena);
}
