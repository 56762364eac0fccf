/* Finds the separate file that holds what was stripped from a binary. It never asks a server. */
#pragma once

#include "symbols/elf/elf_file.h"

/*
 * Looks by build id and then by debug link, under the root of process @pid and then under ours.
 * @path is the binary's. NULL if there is no file from the same build.
 */
struct elf_file *debug_file_open(const struct elf_file *binary, const char *path, uint32_t pid);
