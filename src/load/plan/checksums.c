#include "load/plan/checksums.h"

#include <openssl/evp.h>

#include "base/memory.h"
#include "base/pack.h"
#include "load/read/group.h"

#define OBJECTS_AT_ONCE 10000
#define READ_SIZE (256 * KIB)

/* `md5` may be NULL. */
static bool read_object(Download *download, size_t index, char *room, uint64_t *crc, EVP_MD_CTX *md5, Error *error) {
    for (size_t size = 1; size;) {
        if (!download_read(download, index, room, READ_SIZE, &size, error))
            return false;
        *crc = digest_extend(*crc, room, size);
        if (md5)
            EVP_DigestUpdate(md5, room, size);
    }
    return true;
}

static void pack_md5(Buffer *record, EVP_MD_CTX *md5) {
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size;
    if (md5 && EVP_DigestFinal_ex(md5, bytes, &size))
        buffer_append_hex(record, bytes, size);
    buffer_append_char(record, '\0');
}

static bool check_object(Checksummer *checksummer, Download *download, size_t index, char *room, Error *error) {
    EVP_MD_CTX *context = memory_require(EVP_MD_CTX_new());
    EVP_MD_CTX *md5 = checksummer->wants_md5 && EVP_DigestInit_ex(context, EVP_md5(), NULL) ? context : NULL;
    uint64_t crc = 0;
    bool is_read = read_object(download, index, room, &crc, md5, error);
    download_release(download, index);
    Buffer record = {0};
    pack_string(&record, checksummer->objects[index].key);
    pack_string(&record, is_read ? digest_of_crc(crc).text : NULL);
    pack_md5(&record, is_read ? md5 : NULL);
    pack_number(&record, is_read ? ERROR_NONE : error->class);
    pack_string(&record, is_read ? NULL : error->message);
    pack_string(&record, is_read ? NULL : error->remedy);
    bool ok = (is_read || state_after_failure(error->class) != FILE_LOADED) &&
              sorter_add(checksummer->results, buffer_text(&record), error);
    buffer_free(&record);
    EVP_MD_CTX_free(context);
    return ok;
}

Checksums unpack_checksums(Text record) {
    Checksums checksums = {.key = unpack_string(&record)};
    checksums.digest = unpack_string(&record);
    checksums.md5 = unpack_string(&record);
    checksums.failure = (ErrorClass)unpack_number(&record);
    checksums.message = unpack_string(&record);
    checksums.remedy = unpack_string(&record);
    return checksums;
}

static bool check_gathered(Checksummer *checksummer, Error *error) {
    if (!checksummer->count)
        return true;
    DownloadOptions options = {checksummer->objects, checksummer->count, DOWNLOAD_WHOLE, .readers = 1};
    Download *download;
    if (!download_start(checksummer->store, &options, &download, error))
        return false;
    char *room = memory_alloc(READ_SIZE);
    bool ok = true;
    for (size_t i = 0; ok && i < checksummer->count; i++)
        ok = check_object(checksummer, download, i, room, error);
    free(room);
    download_stop(download);
    arena_free(&checksummer->arena);
    checksummer->count = 0;
    checksummer->wants_md5 = false;
    return ok;
}

bool checksummer_add(Checksummer *checksummer, const Object *object, bool wants_md5, Error *error) {
    checksummer->objects =
        memory_grow(checksummer->objects, &checksummer->capacity, checksummer->count + 1, sizeof(Object));
    Object *copy = &checksummer->objects[checksummer->count++];
    *copy = *object;
    copy->key = arena_string(&checksummer->arena, object->key);
    copy->etag = arena_string(&checksummer->arena, object->etag);
    checksummer->wants_md5 |= wants_md5;
    return checksummer->count < OBJECTS_AT_ONCE || check_gathered(checksummer, error);
}

bool checksummer_end(Checksummer *checksummer, bool ok, Error *error) {
    ok = ok && check_gathered(checksummer, error);
    free(checksummer->objects);
    arena_free(&checksummer->arena);
    return ok;
}
