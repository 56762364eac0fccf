/* Finds the separate file that holds what was stripped from a binary. fetcher.h asks servers. */
#pragma once

#include "symbols/elf/elf_file.h"

/*
 * Looks by build id and then by debug link, under the root of process @pid and then under ours.
 * @path is the binary's. NULL if there is no file from the same build.
 */
struct elf_file *debug_file_open(const struct elf_file *binary, const char *path, uint32_t pid);

/* The file that dwz has moved what @debug shares with others to, by the same search. NULL for none.
 */
struct elf_file *debug_file_open_shared(const struct elf_file *debug, const char *path,
					uint32_t pid);

/* The symbols that Fedora and its kin keep, compressed, inside a stripped binary. NULL for none. */
struct elf_file *debug_file_open_embedded(const struct elf_file *binary);
/* The build id of that file; of size 0 if there is none. */
struct build_id debug_file_shared_id(const struct elf_file *debug);
