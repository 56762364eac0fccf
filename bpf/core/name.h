/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Names of files and VMAs. A record carries only a key, which is a hash of the name's parts, so a
 * rename gives a new key. The text is sent once, in a record of its own that must come first.
 */
#pragma once

#include "bpf/core/kernel.h"

struct name {
	__u64 key;        /* 0 if there is no name */
	__u64 file, path; /* for a file */
	__u64 text;       /* for a name that is a string in the kernel */
	__u32 length;
	__u8 style;
};

/* Both fill in @name and send nothing. @path is @file's, or the one to show in its place. */
int name_of_file(struct name *name, __u64 file, __u64 path);
int name_of_text(struct name *name, __u64 text, __u8 style);

/* Returns 0 if the ring has no room. */
int name_announce(const struct name *name, enum priority priority);

static __always_inline bool name_is_known(const struct name *name)
{
	return !name->key || shared.announced_names[name->key % NAME_SLOTS] == name->key;
}

/* Makes sure that the reader knows @file's name. Returns its key, or 0 if the ring has no room. */
static __always_inline __u64 announce_file(const struct file *file, enum priority priority)
{
	struct name name = { 0 };

	name_of_file(&name, (__u64)file, (__u64)&file->f_path);
	return name_is_known(&name) || name_announce(&name, priority) ? name.key : 0;
}

/* Identifies a page cache, even after its inode's memory has been reused. */
static __always_inline __u64 contents_of(const struct address_space *mapping)
{
	return mix((__u64)mapping, PEEK(PEEK(mapping, host), i_ino) << 40) | 1;
}
