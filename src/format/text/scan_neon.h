/* The NEON ScanFunction. It is a header so that the tests can run it on any processor, over emulated intrinsics. The
 * includer declares the intrinsics first. */
#pragma once

#include "format/text/scan_block.h"

static inline bool scan_neon(const char *data, size_t block_count, Needles needles, uint64_t *marks) {
    static const uint8_t BIT_OF_LANE[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8x16_t bit_of_lane = vld1q_u8(BIT_OF_LANE), space = vdupq_n_u8(' ');
    const uint8x16_t a = vdupq_n_u8(needles.bytes[0]), b = vdupq_n_u8(needles.bytes[1]);
    const uint8x16_t c = vdupq_n_u8(needles.bytes[2]);
    uint8x16_t seen = vdupq_n_u8(0);
    for (size_t block = 0; block < block_count; block++) {
        uint8x16_t bits[4];
        for (size_t i = 0; i < 4; i++) {
            uint8x16_t bytes = vld1q_u8((const uint8_t *)data + block * SCAN_BLOCK + i * 16);
            uint8x16_t hits = vorrq_u8(vorrq_u8(vceqq_u8(bytes, a), vceqq_u8(bytes, b)),
                                       vorrq_u8(vceqq_u8(bytes, c), vcltq_u8(bytes, space)));
            bits[i] = vandq_u8(hits, bit_of_lane);
            seen = vorrq_u8(seen, bytes);
        }
        /* NEON has no movemask: three rounds of pairwise sums gather each eight lanes into a byte. */
        uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
        marks[block] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
    }
    return vmaxvq_u8(seen) >= 0x80;
}
