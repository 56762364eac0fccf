/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Finding the file of a direct read or write, whose pages say nothing about it. */
#pragma once

#include "bpf/core/kernel.h"

/* The file of @request, if that is a kiocb for @bio's device or for a file on it. */
static __always_inline const struct file *file_on_device(const struct kiocb *request,
							 const struct bio *bio)
{
	const struct file *file = request ? PEEK(request, ki_filp) : NULL;
	const struct inode *inode = PEEK(PEEK(file, f_mapping), host);

	if (!file)
		return NULL;
	/* The type alone is four bits, which a pointer to anything else matches too often. */
	if ((PEEK(inode, i_mode) & S_IFMT) == S_IFBLK)
		return PEEK(inode, i_rdev) == PEEK(PEEK(bio, bi_bdev), bd_dev) ? file : NULL;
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

	return file ?: file_on_device(iomap_request_around(bio), bio) ?: file_on_device(device_request_around(bio), bio);
}
