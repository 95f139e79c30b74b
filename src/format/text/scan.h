/* The vectorised step of reading text: finding the bytes that may matter, 64 at a time. Any thread. */
#pragma once

#include "format/text/scan_block.h"

/* Sets one bit in `marks` for each byte that is a needle or below 0x20, a word for each block. Returns whether any byte
 * is outside ASCII. */
typedef bool ScanFunction(const char *data, size_t block_count, Needles needles, uint64_t *marks);

ScanFunction scan_portable;

/* The fastest that this processor runs: AVX2, NEON, or the portable one. */
ScanFunction *scan_best(void);
