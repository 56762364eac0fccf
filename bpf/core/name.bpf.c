/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#include "bpf/core/name.h"
#include "bpf/core/ring.h"

#define MAX_PATH_STEPS 4096
#define MAX_TEXT_BYTES 80 /* the limit of PR_SET_VMA_ANON_NAME */

/* A walk from a file up to the root, across mounts. */
struct path_walk {
	__u64 mount, dentry;
	__u64 component; /* the dentry that the latest step left, or 0 if it crossed a mount */
	__u64 hash;
	__u32 length;
	bool done;
};

static __always_inline struct path_walk walk_from(const struct path *path)
{
	return (struct path_walk){ .mount = (__u64)PEEK(path, mnt),
				   .dentry = (__u64)PEEK(path, dentry) };
}

GLOBAL int path_step(struct path_walk *walk)
{
	if (!walk)
		return STOP;

	const struct vfsmount *vfsmount = (const void *)walk->mount;
	const struct dentry *dentry = (const void *)walk->dentry;

	walk->component = 0;
	walk->done = true;
	if (walk->mount == shared.machine.root_mount && walk->dentry == shared.machine.root_dentry)
		return STOP;
	if (dentry == PEEK(vfsmount, mnt_root)) {
		const struct mount *mount = OWNER_OF(vfsmount, struct mount, mnt);
		const struct mount *parent = PEEK(mount, mnt_parent);

		if (parent == mount)
			return STOP;
		walk->dentry = (__u64)PEEK(mount, mnt_mountpoint);
		walk->mount = (__u64)&parent->mnt;
	} else {
		__u64 hash_and_length = PEEK(dentry, d_name.hash_len);

		walk->dentry = (__u64)PEEK(dentry, d_parent);
		if (walk->dentry == (__u64)dentry)
			return STOP;
		walk->component = (__u64)dentry;
		walk->hash = mix(walk->hash, hash_and_length);
		walk->length += (hash_and_length >> 32) + 1;
	}
	walk->done = false;
	return CONTINUE;
}
DEFINE_REPEATABLE(path_step)

static __always_inline bool is_unlinked(const struct dentry *dentry)
{
	return !PEEK(dentry, d_hash.pprev) && PEEK(dentry, d_parent) != dentry;
}

static __always_inline bool is_writable(__u64 file)
{
	return PEEK((const struct file *)file, f_mode) & FMODE_WRITE;
}

/* Pipes, sockets, memfds and the like are in no directory, and their filesystem makes up a name. */
static __always_inline bool is_pseudo(const struct path *path)
{
	const struct dentry *dentry = PEEK(path, dentry);
	const struct dentry_operations *operations = PEEK(dentry, d_op);

	return operations && PEEK(operations, d_dname) && dentry != PEEK(PEEK(path, mnt), mnt_root);
}

/* Folds in a word of a string, up to its NUL. Returns whether the string goes on. */
static __always_inline bool hash_word(__u64 *hash, __u64 word)
{
	__u64 nul_marks = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

	*hash = mix(*hash, word & (nul_marks ^ (nul_marks - 1)));
	return !nul_marks;
}

GLOBAL int name_of_text(struct name *name, __u64 text, __u8 style)
{
	if (!name)
		return 0;
	name->text = text;
	name->style = style;
	name->key = style;
#pragma nounroll
	for (__u64 at = 0; at < MAX_TEXT_BYTES && hash_word(&name->key, peek_word(text + at));
	     at += sizeof(__u64))
		;
	return 0;
}

GLOBAL int name_of_file(struct name *name, __u64 file, __u64 path_address)
{
	const struct path *path = (const void *)path_address;
	const struct dentry *dentry = PEEK(path, dentry);
	const struct inode *inode = PEEK(dentry, d_inode);

	if (!name)
		return 0;
	*name = (struct name){ .file = file, .path = path_address, .style = NAME_PATH };
	if (is_pseudo(path)) {
		bool is_dma_buf = PEEK(PEEK(inode, i_sb), s_magic) == DMA_BUF_MAGIC;

		name_of_text(name,
			     (__u64)(is_dma_buf ? dma_buf_name(dentry)
						: (const char *)PEEK(dentry, d_name.name)),
			     NAME_PSEUDO);
	} else {
		struct path_walk walk = walk_from(path);

		REPEAT(path_step, &walk, MAX_PATH_STEPS);
		name->key = mix(walk.hash, is_unlinked(dentry) | is_writable(file) << 1);
		name->length = walk.length;
	}
	name->key = mix(mix(name->key, (__u64)inode),
			PEEK(inode, i_ino) ^ (__u64)PEEK(inode, i_generation) << 32);
	return 0;
}

struct path_copy {
	struct path_walk *walk;
	struct name_record *record;
};

static __always_inline long copy_component(struct path_copy *copy, const __u32 capacity)
{
	struct name_record *record = copy->record;

	if (path_step(copy->walk) == STOP)
		return STOP;

	const struct dentry *dentry = (const void *)copy->walk->component;
	__u64 used = at_most(record->length, capacity - NAME_COMPONENT_BYTES);

	if (!dentry)
		return CONTINUE;
	if (record->length > capacity - NAME_COMPONENT_BYTES)
		return STOP;

	long copied = bpf_probe_read_kernel_str(record->text + used, NAME_COMPONENT_BYTES,
						PEEK(dentry, d_name.name));

	record->length = used + MAX(copied, 0);
	return CONTINUE;
}

static long copy_to_short_name(__u32 index __attribute__((unused)), struct path_copy *copy)
{
	return loop_verdict(copy_component(copy, NAME_SHORT_BYTES));
}

static long copy_to_long_name(__u32 index __attribute__((unused)), struct path_copy *copy)
{
	return loop_verdict(copy_component(copy, NAME_LONG_BYTES));
}

static __always_inline void describe_file(struct name_record *record, const struct name *name)
{
	const struct dentry *dentry = PEEK((const struct path *)name->path, dentry);
	const struct inode *inode = PEEK(dentry, d_inode);
	const struct super_block *filesystem = PEEK(inode, i_sb);

	record->contents =
		name->file ? contents_of(PEEK((const struct file *)name->file, f_mapping)) : 0;
	record->inode = PEEK(inode, i_ino);
	record->device = PEEK(filesystem, s_dev);
	record->filesystem_magic = PEEK(filesystem, s_magic);
	record->deleted = name->file && is_unlinked(dentry);
	record->writable = name->file && is_writable(name->file);
}

static __always_inline bool send_name(const struct name *name, enum priority priority,
				      const __u32 capacity)
{
	struct name_record *record = ring_reserve(sizeof(*record) + capacity, priority);

	if (!record)
		return false;
	record_begin(record, RECORD_NAME, (struct sender){ 0 });
	record->key = name->key;
	record->style = name->style;
	record->length = 0;
	record->cut_short = false;
	describe_file(record, name);
	if (name->style == NAME_PATH) {
		struct path_walk walk = walk_from((const void *)name->path);
		struct path_copy copy = { &walk, record };

		bpf_loop(MAX_PATH_STEPS,
			 capacity == NAME_SHORT_BYTES ? copy_to_short_name : copy_to_long_name,
			 &copy, 0);
		record->cut_short = !walk.done;
	} else {
		long copied = bpf_probe_read_kernel_str(record->text, NAME_COMPONENT_BYTES,
							(const void *)name->text);

		record->length = MAX(copied, 0);
	}
	ring_submit(record);
	return true;
}

GLOBAL int name_announce(const struct name *name, enum priority priority)
{
	if (!name)
		return 0;
	priority = at_most(priority, PRIORITIES - 1);

	bool sent = name->length <= NAME_SHORT_BYTES - NAME_COMPONENT_BYTES
			    ? send_name(name, priority, NAME_SHORT_BYTES)
			    : send_name(name, priority, NAME_LONG_BYTES);

	if (sent)
		shared.announced_names[name->key % NAME_SLOTS] = name->key;
	return sent;
}
