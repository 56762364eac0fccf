/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The kernel's types, with only the fields that vmbpf reads. libbpf finds each field's real offset
 * at load time, so order and omissions do not matter. Fields that differ between kernels are read
 * through bpf/core/kernel.h.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#if defined(ARCH_x86_64)
#include "vmlinux/x86_64.h"
#elif defined(ARCH_aarch64)
#include "vmlinux/arm64.h"
#else
#error "vmbpf supports only x86-64 and arm64"
#endif

/* The context of a program on a perf event. */
struct perf_sample {
	user_registers registers;
	__u64 period;
	__u64 address;
};

/* Macros in the kernel, so BTF does not have them. These values have held since before 6.1. */
#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_KTHREAD 0x00200000
#define SIGKILL 9
#define FMODE_WRITE 0x2
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFDIR 0040000
#define FOLIO_MAPPING_ANON 0x1
#define FOLIO_MAPPING_FLAGS 0x3
#define REQ_OP_MASK 0xff
#define REQ_OP_READ 0
#define REQ_OP_WRITE 1
#define REQ_OP_FLUSH 2
#define BIO_CLONED_BIT 1
#define PERF_COUNT_SW_PAGE_FAULTS_MAJ 6

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

/* Any structure that starts with a plain 64-bit word would serve; see peek(). */
struct range {
	__u64 start;
};

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	unsigned sequence;
} seqlock_t;

struct list_head {
	struct list_head *next;
};

/* Tasks */

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct perf_event {
	struct perf_event_attr {
		__u64 config;
	} attr;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct thread_info {
	unsigned long flags;
	__u32 status;
	__u32 cpu;
};

struct task_io_accounting {
	__u64 rchar, wchar;
	__u64 read_bytes, write_bytes;
};

struct signal_struct {
	int nr_threads;
	unsigned long maxrss, inblock, oublock;
	struct task_io_accounting ioac;
	atomic_t live;
	struct list_head thread_head;
	int group_exit_code;
	seqlock_t stats_lock;
	unsigned long min_flt, maj_flt;
	struct mm_struct *oom_mm;
};

struct fs_struct;

/* Until 6.2, a thread keeps some changes of the resident size to itself. */
struct task_rss_stat {
	int count[4];
};

struct task_struct {
	struct thread_info thread_info;
	struct thread_struct {
		unsigned long fsbase;
	} thread;
	unsigned flags;
	struct mm_struct *mm;
	struct task_rss_stat rss_stat;
	int exit_code;
	void *stack;
	unsigned in_execve : 1, in_memstall : 1;
	unsigned psi_flags;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	unsigned long nvcsw;
	__u64 start_time;
	unsigned long min_flt, maj_flt;
	char comm[16];
	struct fs_struct *fs;
	struct files_struct *files;
	struct signal_struct *signal;
	__u64 self_exec_id;
	struct bio_list *bio_list;
	struct css_set *cgroups;
	void *perf_event_ctxp[2];
	struct task_io_accounting ioac;
	struct spinlock {
		int unused;
	} alloc_lock;
	int numa_scan_seq;
	unsigned long *numa_faults;
	unsigned long numa_faults_locality[3];
};

/* libbpf ignores three underscores and what follows them. */
struct task_struct___one_context {
	void *perf_event_ctxp;
};

struct bpf_iter__task {
	struct task_struct *task;
};

/* Cgroups */

struct kernfs_node {
	struct {
		struct rb_root {
			struct rb_node *rb_node;
		} children;
	} dir;
	void *priv;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

/* Address spaces */

struct maple_tree {
	void *ma_root;
};

struct vm_unmapped_area_info {
	unsigned long length;
};

enum maple_type {
	maple_leaf_64 = 1,
	maple_range_64,
	maple_arange_64,
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct percpu_counter {
	__s64 count;
};

struct mm_struct___atomic_rss {
	struct mm_rss_stat {
		struct {
			long counter;
		} count[4];
	} rss_stat;
};

struct mm_struct {
	struct percpu_counter rss_stat[4];
	unsigned long hiwater_rss;
	struct maple_tree mm_mt;
	unsigned long task_size;
	void *pgd;
	atomic_t mm_users;
	int map_count;
	unsigned long total_vm;
	unsigned long start_brk, brk, start_stack;
	struct task_struct *owner;
};

struct vm_operations_struct {
	const char *(*name)(void *vma);
};

struct vm_special_mapping {
	const char *name;
};

struct anon_vma_name {
	char name[1];
};

struct rb_node {
	struct rb_node *rb_left;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end;
	struct mm_struct *vm_mm;
	unsigned long vm_flags;
	struct {
		struct rb_node rb;
	} shared;
	struct anon_vma_name *anon_name;
	struct anon_vma *anon_vma;
	const struct vm_operations_struct *vm_ops;
	unsigned long vm_pgoff;
	struct file *vm_file;
	void *vm_private_data;
};

struct rb_root_cached {
	struct rb_node *rb_leftmost;
};

struct anon_vma {
	struct rb_root_cached rb_root;
};

struct anon_vma_chain {
	struct vm_area_struct *vma;
	struct rb_node rb;
};

/* Pages */

enum pageflags {
	PG_locked,
	PG_uptodate,
	PG_writeback,
	PG_head,
	PG_swapbacked,
	PG_readahead,
	PG_swapcache,
};

struct page {
	struct address_space *mapping;
};

struct folio {
	struct address_space *mapping;
	unsigned long index;
	unsigned long _flags_1;
	unsigned char _folio_order;
};

/* Files */

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
	struct block_device *s_bdev;
};

struct inode {
	__u32 i_rdev;
	struct address_space *i_mapping;
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	__u32 i_generation;
	void *i_private;
};

struct xarray {
	void *xa_head;
};

struct address_space {
	struct inode *host;
	struct xarray i_pages;
};

struct qstr {
	__u64 hash_len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry_operations {
	char *(*d_dname)(void *dentry, char *buffer, int size);
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	const struct dentry_operations *d_op;
	struct super_block *d_sb;
	void *d_fsdata;
};

struct vfsmount {
	struct dentry *mnt_root;
	struct super_block *mnt_sb;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fs_struct {
	struct path root;
};

struct dma_buf {
	const char *name;
};

struct file {
	unsigned f_mode;
	struct path f_path;
	struct inode *f_inode;
	long long f_pos;
	void *private_data;
	struct address_space *f_mapping;
};

struct backing_file {
	struct path user_path;
};

struct fdtable {
	unsigned max_fds;
	struct file **fd;
	unsigned long *open_fds;
};

struct files_struct {
	struct fdtable *fdt;
};

struct kiocb {
	struct file *ki_filp;
};

/* Sockets */

struct in6_addr {
	__u8 bytes[16];
};

struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	__u16 skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common;
	__u16 sk_protocol;
};

struct socket {
	struct sock *sk;
};

struct sockaddr_un {
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

/* Block I/O */

enum req_flag_bits {
	__REQ_META,
	__REQ_IDLE,
};

struct request_queue {
	const void *mq_ops;
};

struct gendisk {
	struct block_device *part0;
	struct request_queue *queue;
};

struct kobject {
	struct kernfs_node *sd;
};

struct block_device {
	struct kobject *bd_holder_dir;
	__u32 bd_dev;
	struct gendisk *bd_disk;
	void *bd_holder;
};

struct bio_vec {
	struct page *bv_page;
	unsigned bv_len, bv_offset;
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned bi_size, bi_idx;
	unsigned bi_bvec_done, bi_offset;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	__u32 bi_opf;
	unsigned short bi_flags;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct bio_vec *bi_io_vec;
};

/* The kernel's two structures that hold a bio of direct I/O inside them. 6.12 lacks the first. */
struct iomap_dio_simple {
	struct kiocb *iocb;
	struct bio bio;
};

struct blkdev_dio {
	struct kiocb *iocb;
	struct bio bio;
};

struct btrfs_inode {
	struct inode vfs_inode;
};

struct btrfs_bio {
	struct btrfs_inode *inode;
	__u64 file_offset;
	struct bio bio;
};

/* Before 6.3. */
struct compressed_bio {
	struct inode *inode;
	__u64 start;
};

struct btrfs_bio___without_inode {
	void *private;
	struct bio bio;
};

struct request {
	unsigned __data_len;
	struct bio *bio;
};

#pragma clang attribute pop
