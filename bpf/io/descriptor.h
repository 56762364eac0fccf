/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Telling the reader what a descriptor refers to, once for each process that uses it. */
#pragma once

#include "bpf/task/thread.h"
#include "event/io.h"

#define DESCRIPTOR_SLOTS 65536

/* Stamps of what was announced, by a hash of process and number. A collision repeats a record. */
extern __u64 announced_descriptors[DESCRIPTOR_SLOTS];

static __always_inline const struct file *file_at(const struct task_struct *task, __u32 fd)
{
	const struct fdtable *table = PEEK(PEEK(task, files), fdt);

	return fd < PEEK(table, max_fds)
		       ? (const void *)peek_word((__u64)PEEK(table, fd) + fd * sizeof(long))
		       : NULL;
}

static __always_inline __u64 *descriptor_slot(const struct thread *thread, __u32 fd)
{
	return &announced_descriptors[(thread->process_stamp + fd) % DESCRIPTOR_SLOTS];
}

/* The memory of a closed file is reused at once, so its address alone would not do. */
static __always_inline __u64 file_identity(const struct file *file)
{
	return mix((__u64)file, PEEK(PEEK(file, f_inode), i_ino) << 40);
}

/* It changes when the file is renamed, too. A socket's name is a cache miss that can be spared. */
static __always_inline __u64 descriptor_stamp(const struct thread *thread, const struct file *file)
{
	__u64 stamp = file_identity(file) ^ thread->process_stamp;

	if (file_type(file) == S_IFSOCK)
		return stamp;
	return stamp ^ PEEK(PEEK(file, f_path.dentry), d_name.hash_len);
}

static __always_inline enum descriptor_kind kind_of(const struct file *file)
{
	__u32 type = file_type(file);

	if (type == S_IFSOCK)
		return DESCRIPTOR_NET;
	return type == S_IFREG || type == S_IFDIR || type == S_IFBLK ? DESCRIPTOR_DISK
								     : DESCRIPTOR_OTHER;
}

/* Its pages are in the cache of another file beneath it, whose name the process does not know. */
static __always_inline bool is_overlay(const struct file *file)
{
	return PEEK(PEEK(PEEK(file, f_inode), i_sb), s_magic) == OVERLAYFS_SUPER_MAGIC;
}

/* Returns 0 if the ring has no room. */
int announce_descriptor(const struct thread *thread, __u32 fd, __u64 file, bool opened);

/* The current thread's file at @fd, announced if need be; NULL if there is none. */
static __always_inline const struct file *use_descriptor(const struct thread *thread, __u32 fd)
{
	const struct file *file = file_at(bpf_get_current_task_btf(), fd);

	if (file && *descriptor_slot(thread, fd) != descriptor_stamp(thread, file))
		announce_descriptor(thread, fd, (__u64)file, false);
	return file;
}

/*
 * Sends the names of @task's open files from shared.request.position on, so that I/O with no system
 * call of its own has a name too. Returns 0 if the ring filled first.
 */
int announce_open_files(__u64 task);
