#include "dest/ledger/reject_page.h"

#include <stdlib.h>

void reject_page_free(RejectPage *page) {
    free(page->rejects);
    arena_free(&page->arena);
    *page = (RejectPage){0};
}
