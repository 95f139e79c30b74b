#include "format/text/scan.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>

#include "format/text/scan_neon.h"
#endif

bool scan_portable(const char *data, size_t block_count, Needles needles, uint64_t *marks) {
    unsigned seen = 0;
    for (size_t block = 0; block < block_count; block++) {
        uint64_t bits = 0;
        for (size_t i = 0; i < SCAN_BLOCK; i++) {
            unsigned char byte = (unsigned char)data[block * SCAN_BLOCK + i];
            bool hit = byte < ' ' || byte == needles.bytes[0] || byte == needles.bytes[1] || byte == needles.bytes[2];
            bits |= (uint64_t)hit << i;
            seen |= byte;
        }
        marks[block] = bits;
    }
    return seen >= 0x80;
}

#if defined(__x86_64__)
__attribute__((target("avx2"))) static bool scan_avx2(const char *data, size_t block_count, Needles needles,
                                                      uint64_t *marks) {
    const __m256i a = _mm256_set1_epi8((char)needles.bytes[0]), b = _mm256_set1_epi8((char)needles.bytes[1]);
    const __m256i c = _mm256_set1_epi8((char)needles.bytes[2]), last_control = _mm256_set1_epi8(' ' - 1);
    __m256i seen = _mm256_setzero_si256();
    for (size_t block = 0; block < block_count; block++) {
        uint64_t bits = 0;
        for (size_t half = 0; half < 2; half++) {
            __m256i bytes = _mm256_loadu_si256((const void *)(data + block * SCAN_BLOCK + half * 32));
            __m256i controls = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, last_control), bytes);
            __m256i hits = _mm256_or_si256(_mm256_or_si256(_mm256_cmpeq_epi8(bytes, a), _mm256_cmpeq_epi8(bytes, b)),
                                           _mm256_or_si256(_mm256_cmpeq_epi8(bytes, c), controls));
            bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(hits) << (half * 32);
            seen = _mm256_or_si256(seen, bytes);
        }
        marks[block] = bits;
    }
    return _mm256_movemask_epi8(seen) != 0;
}
#endif

ScanFunction *scan_best(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? scan_avx2 : scan_portable;
#elif defined(__aarch64__)
    return scan_neon;
#else
    return scan_portable;
#endif
}
