/* What the targets of libFuzzer share. An input is some lines that say how to read the rest. One thread. */
#pragma once

#include "base/memory.h"
#include "load/params/settings.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *claim);
#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim))

/* Shows both texts if they differ. */
bool are_same(Text a, Text b);

static inline bool is_utf8(Text text) {
    return utf8_valid_prefix(text) == text.size;
}

/* For the caller to free: a copy in a block of its own, so that a read past its NUL is caught. */
char *take_line(Text *input);

/* A line that holds a time. Any other stands for a day in 2024. */
int64_t take_time(Text *input);

/* Takes a line of NAME=VALUE&... Fails if dray would refuse those parameters. The caller frees them either way. */
bool take_params(Text *input, Params *params);

/* The same, and the settings that they make. */
bool take_settings(Text *input, Params *params, Settings *settings);
