/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Finding the file of a direct read or write, whose pages say nothing about it. */
#pragma once

#include "bpf/core/common.h"

/* The kernel's two structures that hold a bio of direct I/O inside them. 6.12 lacks the first. */
struct iomap_dio_simple {
	struct kiocb *iocb;
	struct bio bio;
} __attribute__((preserve_access_index));

struct blkdev_dio {
	struct kiocb *iocb;
	struct bio bio;
} __attribute__((preserve_access_index));

/* The file of @request, if that is a kiocb for a block device or for a file on @bio's. */
static __always_inline const struct file *file_on_device(const struct kiocb *request,
							 const struct bio *bio)
{
	const struct file *file = PEEK(request, ki_filp);
	const struct inode *inode = PEEK(PEEK(file, f_mapping), host);

	if ((PEEK(inode, i_mode) & S_IFMT) == S_IFBLK)
		return file;
	return PEEK(PEEK(inode, i_sb), s_bdev) == PEEK(bio, bi_bdev) ? file : NULL;
}

/*
 * Direct I/O leads from the bio to its kiocb, for AIO and io_uring too: through bi_private, or
 * through a structure that holds the bio. Nothing marks which, so each way is tried, and the file
 * at its end must prove to be one.
 */
static __always_inline const struct file *direct_file(const struct bio *bio)
{
	const struct file *file =
		file_on_device((const void *)peek_word((__u64)PEEK(bio, bi_private)), bio);

	if (!file && bpf_core_type_exists(struct iomap_dio_simple))
		file = file_on_device(PEEK(OWNER_OF(bio, struct iomap_dio_simple, bio), iocb), bio);
	if (!file && bpf_core_type_exists(struct blkdev_dio))
		file = file_on_device(PEEK(OWNER_OF(bio, struct blkdev_dio, bio), iocb), bio);
	return file;
}
