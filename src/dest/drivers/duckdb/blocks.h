/* Reads the layout of a DuckDB file from its bytes: which blocks hold the catalog, and which parts of them are in use.
 * Any thread, while no checkpoint runs. */
#pragma once

#include "base/buffer.h"

/* The words of a database header. */
typedef struct DuckHeader {
    uint64_t checksum, iteration, catalog_start, free_list, block_count, block_size;
} DuckHeader;

/* A block of the catalog, with a bit for each of its 64 slots. */
typedef struct CatalogBlock {
    uint64_t number, free_slots;
} CatalogBlock;

/* Reads the header in force. Returns false for a damaged one, and for a storage version that is not known here. */
bool duck_read_header(int file, DuckHeader *header);

/* Appends a CatalogBlock for each. Returns false if the list is damaged. */
bool duck_list_catalog(int file, const DuckHeader *header, Buffer *blocks);

uint64_t duck_block_offset(const DuckHeader *header, uint64_t number);

/* `block` has room for block_size bytes. Its first word is the checksum that was stored. */
bool duck_read_block(int file, const DuckHeader *header, uint64_t number, uint64_t *block);

uint64_t duck_checksum(const uint64_t *block, size_t size);

/* Zeroes all of a block but its slots in use. */
void duck_clear_free_slots(const DuckHeader *header, uint64_t free_slots, uint64_t *block);
