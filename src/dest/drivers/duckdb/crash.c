/* DuckDB keeps its catalog in blocks of 64 slots, under one checksum. A checkpoint fills free slots and writes the
 * block over its old self. Linux ends a write between two pages when the process is killed, and then DuckDB refuses the
 * whole file for that checksum. Yet the slots in use are the same in both versions, and the header still names only
 * those. So the block lacks nothing but a new checksum, and the log has the rest.
 *
 * A wrong checksum may as well mean real damage. So before each checkpoint, the mark records the header and a digest of
 * the slots in use of each block that can be overwritten. A block is repaired only if both are still the same. */
#include "dest/drivers/duckdb/crash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/uuid.h"
#include "dest/drivers/duckdb/blocks.h"

/* The mark's file is a MarkHead, and then a BlockDigest for each block. */
typedef struct MarkHead {
    char owner[40];
    DuckHeader header;
} MarkHead;

typedef struct BlockDigest {
    CatalogBlock block;
    unsigned char digest[SHA256_DIGEST_LENGTH];
} BlockDigest;

struct DuckMark {
    char *path;
    int database, file;
    MarkHead head;
};

static char *mark_of(const char *path) {
    return string_printf("%s.in-use", path);
}

static bool lock(int file, short type) {
    return fcntl(file, F_SETLK, &(struct flock){.l_type = type}) == 0;
}

static bool write_durably(int file, uint64_t offset, const void *bytes, size_t size) {
    errno = ENOSPC; /* the cause of a short write, which sets none */
    return pwrite(file, bytes, size, (off_t)offset) == (ssize_t)size && fsync(file) == 0;
}

static bool has_right_checksum(const DuckHeader *header, const uint64_t *block) {
    return block[0] == duck_checksum(block, header->block_size);
}

/* Overwrites the bytes. */
static BlockDigest digest_block(const DuckHeader *header, CatalogBlock block, uint64_t *bytes) {
    BlockDigest digest = {.block = block};
    duck_clear_free_slots(header, block.free_slots, bytes);
    SHA256((const unsigned char *)bytes, header->block_size, digest.digest);
    return digest;
}

static bool keep_copy(const char *copy, const void *bytes, size_t size, Error *error) {
    int file = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = (file >= 0 && write_durably(file, 0, bytes, size)) || FAIL_ERRNO(error, "Cannot write %s", copy);
    if (file >= 0)
        close(file);
    if (file >= 0 && !ok)
        unlink(copy);
    return ok;
}

static bool repair_block(const char *path, int database, const DuckHeader *header, uint64_t number, const Log *log,
                         Error *error) {
    uint64_t *block = memory_alloc(header->block_size), offset = duck_block_offset(header, number);
    char *copy = string_printf("%s.torn-%ju-%.8s", path, (uintmax_t)offset, uuid_new().text);
    bool ok = (duck_read_block(database, header, number, block) || FAIL_ERRNO(error, "Cannot read %s", path)) &&
              keep_copy(copy, block, header->block_size, error);
    if (ok) {
        uint64_t sum = duck_checksum(block, header->block_size);
        ok = write_durably(database, offset, &sum, sizeof sum) || FAIL_ERRNO(error, "Cannot write %s", path);
    }
    if (ok)
        log_printf(log, LOG_WARNING,
                   "Mended %s, whose last checkpoint was cut off in the middle of a write. The block at byte %ju has a "
                   "new checksum, and its old bytes are in %s.",
                   path, (uintmax_t)offset, copy);
    free(copy);
    free(block);
    return ok;
}

/* Appends the numbers of the torn blocks. Returns false if one is damaged in another way. */
static bool find_torn_blocks(int database, const DuckHeader *header, Text digests, Buffer *numbers) {
    uint64_t *block = memory_alloc(header->block_size);
    bool ok = true;
    for (BlockDigest before; ok && digests.size >= sizeof before; digests = text_after(digests, sizeof before)) {
        memcpy(&before, digests.data, sizeof before);
        ok = duck_read_block(database, header, before.block.number, block);
        if (!ok || has_right_checksum(header, block))
            continue;
        ok = memcmp(digest_block(header, before.block, block).digest, before.digest, sizeof before.digest) == 0;
        buffer_append(numbers, &before.block.number, sizeof before.block.number);
    }
    free(block);
    return ok;
}

/* The file is locked. */
static bool recover(const char *path, int database, const Log *log, Error *error) {
    char *mark_path = mark_of(path);
    Buffer mark = {0}, torn = {0};
    DuckHeader header;
    bool ok = buffer_append_path(&mark, mark_path) || errno == ENOENT || FAIL_ERRNO(error, "Cannot read %s", mark_path);
    bool is_only_torn = mark.size >= sizeof(MarkHead) && duck_read_header(database, &header) &&
                        memcmp(mark.data + offsetof(MarkHead, header), &header, sizeof header) == 0 &&
                        find_torn_blocks(database, &header, text_after(buffer_text(&mark), sizeof(MarkHead)), &torn);
    for (uint64_t at = 0, number; ok && is_only_torn && at < torn.size; at += sizeof number) {
        memcpy(&number, torn.data + at, sizeof number);
        ok = repair_block(path, database, &header, number, log, error);
    }
    buffer_free(&mark);
    buffer_free(&torn);
    free(mark_path);
    return ok;
}

bool duck_recover(const char *path, const Log *log, Error *error) {
    char *mark = mark_of(path);
    int database = access(mark, F_OK) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    free(mark);
    if (database < 0)
        return true;
    bool ok = !lock(database, F_WRLCK) || recover(path, database, log, error);
    close(database);
    return ok;
}

/* A block without a free slot never changes, and one that is damaged already must not be vouched for. */
static void append_digests(int database, const DuckHeader *header, Buffer *out) {
    Buffer list = {0};
    uint64_t *bytes = memory_alloc(header->block_size);
    size_t size = duck_list_catalog(database, header, &list) ? list.size : 0;
    for (size_t at = 0; at < size; at += sizeof(CatalogBlock)) {
        CatalogBlock block;
        memcpy(&block, list.data + at, sizeof block);
        if (block.free_slots && duck_read_block(database, header, block.number, bytes) &&
            has_right_checksum(header, bytes)) {
            BlockDigest digest = digest_block(header, block, bytes);
            buffer_append(out, &digest, sizeof digest);
        }
    }
    free(bytes);
    buffer_free(&list);
}

/* A zeroed header stands for one that cannot be read. */
static bool write_mark(DuckMark *mark, DuckHeader header, Error *error) {
    MarkHead head = mark->head;
    head.header = header;
    Buffer content = {0};
    buffer_append(&content, &head, sizeof head);
    if (header.block_size)
        append_digests(mark->database, &header, &content);
    bool ok = (ftruncate(mark->file, 0) == 0 && write_durably(mark->file, 0, content.data, content.size)) ||
              FAIL_ERRNO(error, "Cannot write %s", mark->path);
    mark->head.header = ok ? header : (DuckHeader){0};
    buffer_free(&content);
    return ok;
}

static DuckHeader header_of(int database) {
    DuckHeader header;
    return duck_read_header(database, &header) ? header : (DuckHeader){0};
}

bool duck_mark_renew(DuckMark *mark, Error *error) {
    DuckHeader header = header_of(mark->database);
    return memcmp(&header, &mark->head.header, sizeof header) == 0 || write_mark(mark, header, error);
}

/* In DuckDB's own words, which a reader gets from DuckDB. */
static bool fail_held(int database, Error *error) {
    struct flock holder = {.l_type = F_WRLCK};
    if (fcntl(database, F_GETLK, &holder) != 0 || holder.l_pid <= 0)
        return FAIL(error, ERROR_CONFLICT, "Another program has the file open.");
    char *link = string_printf("/proc/%d/exe", holder.l_pid), *program = realpath(link, NULL);
    error_set(error, ERROR_CONFLICT, "Conflicting lock is held in %s (PID %d)", program ? program : "another program",
              holder.l_pid);
    free(program);
    free(link);
    return false;
}

static bool open_locked(const char *path, int *database, Error *error) {
    *database = open(path, O_RDWR | O_CLOEXEC);
    if (*database < 0) {
        error_set_errno(error, "Cannot open %s", path);
        error->class = ERROR_DESTINATION;
        return false;
    }
    if (lock(*database, F_WRLCK))
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return FAIL_ERRNO(error, "Cannot lock %s", path);
    return fail_held(*database, error);
}

static bool place_mark(DuckMark *mark, Error *error) {
    if (mark->file >= 0)
        close(mark->file);
    mark->file = open(mark->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (mark->file < 0)
        return FAIL_ERRNO(error, "Cannot create %s", mark->path);
    return write_mark(mark, header_of(mark->database), error);
}

bool duck_mark_create(const char *path, const Log *log, DuckMark **created, Error *error) {
    DuckMark *mark = NEW(DuckMark);
    *mark = (DuckMark){.path = mark_of(path), .file = -1};
    memcpy(mark->head.owner, uuid_new().text, sizeof(Uuid));
    bool ok = open_locked(path, &mark->database, error) && recover(path, mark->database, log, error) &&
              place_mark(mark, error);
    if (ok)
        *created = mark;
    else
        duck_mark_close(mark, false);
    return ok;
}

/* By its name, since the file that is open here may have been deleted, and another made. */
static bool is_still_ours(const DuckMark *mark) {
    Buffer content = {0};
    bool is_ours =
        buffer_append_path(&content, mark->path) && text_starts_with(buffer_text(&content), mark->head.owner);
    buffer_free(&content);
    return is_ours;
}

bool duck_mark_confirm(DuckMark *mark, Error *error) {
    return is_still_ours(mark) || place_mark(mark, error);
}

/* DuckDB has let go of the file, so the next writer may have it by now. The lock keeps one out meanwhile. */
void duck_mark_close(DuckMark *mark, bool is_clean) {
    if (is_clean && lock(mark->database, F_RDLCK) && is_still_ours(mark))
        unlink(mark->path);
    if (mark->file >= 0)
        close(mark->file);
    if (mark->database >= 0)
        close(mark->database);
    free(mark->path);
    free(mark);
}

static bool is_aside(const char *name, const char *database) {
    return strlen(name) == strlen(database) + sizeof(Uuid) + strlen(".new") &&
           text_starts_with(text_of(name), database) && fnmatch(".*-*-*-*-*.new", name + strlen(database), 0) == 0;
}

void duck_remove_asides(const char *path) {
    const char *database = strrchr(path, '/') + 1;
    char *folder = text_copy(text_between(path, database));
    DIR *entries = opendir(folder);
    int descriptor = entries ? dirfd(entries) : -1;
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(entries));)
        if (is_aside(entry->d_name, database))
            unlinkat(descriptor, entry->d_name, 0);
    if (entries)
        closedir(entries);
    free(folder);
}
