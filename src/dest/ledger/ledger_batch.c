#include "dest/ledger/ledger_batch.h"

#include "base/memory.h"

#define MAX_MARKS 4000
#define MAX_ETAGS 500

static bool flush_marks(MarkBatch *batch, Error *error) {
    FileSelection files = {FILES_WITH_IDS, .ids = batch->ids, .id_count = batch->count};
    batch->count = 0;
    return !files.id_count || ledger_of(batch->destination)->mark_files(batch->destination, &files, batch->mark, error);
}

bool mark_batch_add(MarkBatch *batch, int64_t file_id, Error *error) {
    if (!batch->ids)
        batch->ids = NEW_ARRAY(int64_t, MAX_MARKS);
    batch->ids[batch->count++] = file_id;
    return batch->count < MAX_MARKS || flush_marks(batch, error);
}

bool mark_batch_end(MarkBatch *batch, bool ok, Error *error) {
    ok = ok && flush_marks(batch, error);
    free(batch->ids);
    return ok;
}

static bool flush_etags(EtagBatch *batch, Error *error) {
    bool ok = !batch->count ||
              ledger_of(batch->destination)->set_etags(batch->destination, batch->etags, batch->count, error);
    batch->count = 0;
    arena_free(&batch->arena);
    return ok;
}

bool etag_batch_add(EtagBatch *batch, int64_t file_id, const char *etag, const char *digest, Error *error) {
    if (!batch->etags)
        batch->etags = NEW_ARRAY(NewEtag, MAX_ETAGS);
    batch->etags[batch->count++] =
        (NewEtag){file_id, arena_string(&batch->arena, etag), arena_string(&batch->arena, digest)};
    return batch->count < MAX_ETAGS || flush_etags(batch, error);
}

bool etag_batch_end(EtagBatch *batch, bool ok, Error *error) {
    ok = ok && flush_etags(batch, error);
    free(batch->etags);
    arena_free(&batch->arena);
    return ok;
}
