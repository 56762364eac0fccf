/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The direct map's place is random, and the variable that holds it is not in every kernel's symbol
 * table. But it starts at a round address, and the top page table lies in it. So each such address
 * below that table is tried, until a walk finds a word that the tracer has put in its own memory.
 */
#include "bpf/core/calibrate.h"
#include "bpf/io/descriptor.h"
#include "bpf/memory/page_table.h"

#define FEWEST_LEVELS 2

struct search {
	__u64 top_table;
	bool found;
};

/* Masked, so that a wrong guess reads only near RAM and never from a device's registers. */
GLOBAL int finds_cookie(__u64 top_table)
{
	__u64 address = shared.request.calibration.cookie_address;
	__u64 mask = (shared.request.calibration.physical_limit - 1) & PTE_ADDRESS_MASK;
	struct table_entry entry = walk_tables_masked(top_table, address, mask);
	__u64 within = (1ULL << entry.shift) - 1;

	return entry_is_mapped(entry.value) &&
	       peek_word(shared.machine.direct_map +
			 ((entry.value & mask & ~within) | (address & within))) ==
		       shared.request.calibration.cookie;
}

GLOBAL int try_direct_map(struct search *search)
{
	if (!search)
		return STOP;
	for (__u32 levels = FEWEST_LEVELS; levels <= MAX_TABLE_LEVELS; levels++) {
		shared.machine.top_shift = settings.page_shift + (levels - 1) * TABLE_BITS;
		if (shared.machine.top_shift >= 64)
			break;
		search->found = finds_cookie(search->top_table);
		if (search->found)
			return STOP;
	}
	shared.machine.direct_map -= DIRECT_MAP_ALIGNMENT;
	return CONTINUE;
}
DEFINE_REPEATABLE(try_direct_map)

/* What the tracer is, and how it sees the world. */
static __always_inline void note_viewpoint(struct machine *machine, const struct task_struct *task)
{
	const struct fs_struct *directories = PEEK(task, fs);
	const struct pid *pid = PEEK(task, thread_pid);

	machine->own_tgid = PEEK(task, tgid);
	machine->pid_level = PEEK(pid, level);
	machine->pid_namespace = (__u64)PEEK(id_at_level(pid, machine->pid_level), ns);
	machine->root_mount = (__u64)PEEK(directories, root.mnt);
	machine->root_dentry = (__u64)PEEK(directories, root.dentry);
	if (settings.scope != SCOPE_CGROUP)
		return;

	/* The descriptor keeps the node's address from being reused, even if the cgroup goes. */
	const struct file *directory = file_at(task, shared.request.calibration.cgroup);
	const struct kernfs_node *node = PEEK(PEEK(directory, f_inode), i_private);

	machine->cgroup_node = (__u64)node;
	machine->cgroup_root = (__u64)PEEK((const struct cgroup *)PEEK(node, priv), root);
}

GLOBAL int calibrate(__u64 task_address)
{
	const struct task_struct *task = (const void *)task_address;
	const struct mm_struct *mm = PEEK(task, mm);
	struct machine *machine = &shared.machine;
	struct search search = { .top_table = (__u64)PEEK(mm, pgd) };

	note_viewpoint(machine, task);
	machine->direct_map = search.top_table & ~(DIRECT_MAP_ALIGNMENT - 1);
	REPEAT(try_direct_map, &search,
	       shared.request.calibration.physical_limit / DIRECT_MAP_ALIGNMENT + 1);
	if (!search.found)
		return false;
	machine->user_limit = ((PEEK(mm, task_size) - 1) | ((1ULL << machine->top_shift) - 1)) + 1;
	machine->protected_entry =
		walk_tables((__u64)mm, shared.request.calibration.protected_address).value;

	struct table_entry zero =
		walk_tables((__u64)mm, shared.request.calibration.huge_zero_address);

	/*
	 * Where the huge zero page is switched off, the read gave a real page, which is writable.
	 */
	if (entry_is_mapped(zero.value) && zero.shift > settings.page_shift &&
	    !entry_is_written(zero.value))
		machine->huge_zero_page = entry_physical(zero.value);
	return true;
}
