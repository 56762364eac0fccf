/* What the fuzzers share. Each NAME_fuzzer.c here is a libFuzzer program; see scripts/fuzz. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A descriptor, at its start, for a file that holds the bytes. The caller closes it. */
int fuzz_file(const uint8_t *data, size_t size);

/* Runs "vmbpf replay" on the bytes, with views and a format that their size picks. */
void fuzz_replay(const uint8_t *data, size_t size);
