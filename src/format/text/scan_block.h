/* What every way of scanning works on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SCAN_BLOCK 64

typedef struct Needles {
    unsigned char bytes[3];
} Needles;
