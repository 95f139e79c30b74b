#include "dest/drivers/duckdb/blocks.h"

#include <unistd.h>

#include "base/memory.h"

#define HEADER_SIZE 4096
#define FIRST_BLOCK (3 * HEADER_SIZE)
#define LARGEST_BLOCK (256 * KIB)
#define SLOTS 64
#define SLOT_SHIFT 56
#define WORD sizeof(uint64_t)

/* The file begins with a checksum, "DUCK", its storage version and its flags. These versions, of DuckDB 0.9 to 1.5,
 * share the layout that is read here. */
#define FIRST_VERSION 64
#define LAST_VERSION 68
#define MAGIC "DUCK"
#define FLAG_ENCRYPTED 1

/* A list runs through a chain of slots, each of which begins with a pointer to the next. */
typedef struct ListReader {
    int file;
    const DuckHeader *header;
    uint64_t next_slot, offset, left;
} ListReader;

static bool read_at(int file, uint64_t offset, void *bytes, size_t size) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

uint64_t duck_checksum(const uint64_t *block, size_t size) {
    uint64_t sum = 5381;
    for (size_t i = 1; i < size / WORD; i++)
        sum ^= block[i] * 0xbf58476d1ce4e5b9;
    return sum;
}

static bool is_known_format(const uint64_t *file_header) {
    const char *magic = (const char *)file_header + WORD;
    uint64_t version, flags;
    memcpy(&version, magic + strlen(MAGIC), WORD);
    memcpy(&flags, magic + strlen(MAGIC) + WORD, WORD);
    return memcmp(magic, MAGIC, strlen(MAGIC)) == 0 && version >= FIRST_VERSION && version <= LAST_VERSION &&
           !(flags & FLAG_ENCRYPTED);
}

/* After the file's own header come two of the database, which are written in turn. */
bool duck_read_header(int file, DuckHeader *header) {
    uint64_t headers[3][HEADER_SIZE / WORD];
    if (!read_at(file, 0, headers, sizeof headers) || !is_known_format(headers[0]))
        return false;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i][0] != duck_checksum(headers[i], HEADER_SIZE))
            return false;
    DuckHeader first, second;
    memcpy(&first, headers[1], sizeof first);
    memcpy(&second, headers[2], sizeof second);
    *header = second.iteration > first.iteration ? second : first;
    return header->block_size >= HEADER_SIZE && header->block_size <= LARGEST_BLOCK;
}

static uint64_t slot_size(const DuckHeader *header) {
    return (header->block_size - WORD) / SLOTS / WORD * WORD;
}

uint64_t duck_block_offset(const DuckHeader *header, uint64_t number) {
    return FIRST_BLOCK + number * header->block_size;
}

bool duck_read_block(int file, const DuckHeader *header, uint64_t number, uint64_t *block) {
    return number < header->block_count && read_at(file, duck_block_offset(header, number), block, header->block_size);
}

void duck_clear_free_slots(const DuckHeader *header, uint64_t free_slots, uint64_t *block) {
    char *slots = (char *)(block + 1);
    size_t size = slot_size(header);
    block[0] = 0;
    for (size_t i = 0; i < SLOTS; i++)
        if (free_slots >> i & 1)
            memset(slots + i * size, 0, size);
    memset(slots + SLOTS * size, 0, header->block_size - WORD - SLOTS * size);
}

static bool enter_slot(ListReader *list) {
    uint64_t slot = list->next_slot >> SLOT_SHIFT, block = list->next_slot - (slot << SLOT_SHIFT);
    uint64_t start = duck_block_offset(list->header, block) + WORD + slot * slot_size(list->header);
    list->offset = start + WORD;
    list->left = slot_size(list->header) - WORD;
    return slot < SLOTS && block < list->header->block_count && read_at(list->file, start, &list->next_slot, WORD);
}

/* Skips them if `bytes` is NULL. */
static bool take(ListReader *list, void *bytes, uint64_t size) {
    for (uint64_t done = 0, part; done < size; done += part) {
        if (!list->left && !enter_slot(list))
            return false;
        part = MIN(size - done, list->left);
        if (bytes && !read_at(list->file, list->offset, (char *)bytes + done, part))
            return false;
        list->offset += part;
        list->left -= part;
    }
    return true;
}

static bool take_count(ListReader *list, uint64_t *count) {
    return take(list, count, WORD) && *count <= list->header->block_count;
}

/* The list has the free blocks, the shared ones with a count of 4 bytes, and those of the catalog. */
bool duck_list_catalog(int file, const DuckHeader *header, Buffer *blocks) {
    ListReader list = {file, header, .next_slot = header->free_list};
    uint64_t count;
    if (!take_count(&list, &count) || !take(&list, NULL, count * WORD) || !take_count(&list, &count) ||
        !take(&list, NULL, count * (WORD + 4)) || !take_count(&list, &count))
        return false;
    for (CatalogBlock block; count; count--) {
        if (!take(&list, &block, sizeof block))
            return false;
        buffer_append(blocks, &block, sizeof block);
    }
    return true;
}
