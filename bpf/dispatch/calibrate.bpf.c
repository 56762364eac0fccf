/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The direct map's place is random, and the variable that holds it is not in every kernel's symbol
 * table. But it starts at a round address, and the top page table lies in it. So each such address
 * below that table is tried, until a walk finds a word that the tracer has put in its own memory.
 */
#include "bpf/dispatch/calibrate.h"
#include "bpf/io/descriptor.h"
#include "bpf/memory/tables/page_table.h"

struct search {
	__u64 top_table;
	bool found;
};

GLOBAL int finds_cookie(__u64 top_table)
{
	const struct calibration *given = &shared.request.calibration;

	return walk_finds(top_table, given->cookie_address, given->cookie, given->physical_limit);
}

GLOBAL int try_direct_map(struct search *search)
{
	if (!search)
		return STOP;
	for (__u32 levels = MIN_TABLE_LEVELS; levels <= MAX_TABLE_LEVELS && assume_levels(levels);
	     levels++) {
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

/* The example is the only page of its file, so its frame and its struct page are both known. */
static __always_inline bool study_example(struct machine *machine, __u64 mm, __u64 address)
{
	struct maple_cursor cursor;
	const struct file *file = PEEK(find_vma(&cursor, mm, address), vm_file);
	__u64 page = (__u64)PEEK(PEEK(file, f_mapping), i_pages.xa_head);

	machine->protected_entry = walk_tables(mm, address).value;
	machine->page_structs = 0;
	machine->page_structs = page - (__u64)page_at(entry_physical(machine->protected_entry));
	return PEEK((const struct folio *)page, mapping) == PEEK(file, f_mapping);
}

GLOBAL int calibrate(__u64 task_address)
{
	const struct task_struct *task = (const void *)task_address;
	const struct mm_struct *mm = PEEK(task, mm);
	struct machine *machine = &shared.machine;
	struct search search = { .top_table = top_table_of((__u64)mm) };

	note_viewpoint(machine, task);
	machine->direct_map = search.top_table & ~(DIRECT_MAP_ALIGNMENT - 1);
	REPEAT(try_direct_map, &search,
	       shared.request.calibration.physical_limit / DIRECT_MAP_ALIGNMENT + 1);
	if (!search.found)
		return false;
	machine->user_limit = ((PEEK(mm, task_size) - 1) | ((1ULL << machine->top_shift) - 1)) + 1;
	return study_example(machine, (__u64)mm, shared.request.calibration.example_address);
}
