#include "capture/load/roles.h"

#define SYSCALL_SOURCES (SOURCE_MAPPINGS | SOURCE_FILES)

/* clang-format off */
#define ALONE(name, sources, loses, ...) { name, sources, loses, BACKUP_NONE, 0 __VA_OPT__(+) __VA_ARGS__ }
#define PAIR(name, sources, loses, backup, ...) \
	{ name, sources, loses, backup, 0 __VA_OPT__(+) __VA_ARGS__ }, \
	{ name "_understudy", sources, loses, IS_UNDERSTUDY, 0 __VA_OPT__(+) __VA_ARGS__ }
/* clang-format on */

const struct program_role program_roles[] = {
	PAIR("on_fork", ALL_SOURCES, LOSS_TASKS, BACKUP_COUNTED),
	PAIR("on_exec", ALL_SOURCES, LOSS_TASKS, BACKUP_COUNTED),
	PAIR("on_exit", ALL_SOURCES, LOSS_TASKS, BACKUP_COUNTED),
	PAIR("on_rename", ALL_SOURCES, LOSS_TASKS, BACKUP_COUNTED),
	ALONE("on_cgroup_move", ALL_SOURCES, LOSS_TASKS, USED_FOR_CGROUP),
	PAIR("on_syscall_enter", SYSCALL_SOURCES, LOSES_NOTHING, BACKUP_BY_THREAD,
	     USED_WITH_SYSCALLS),
	PAIR("on_syscall_exit", SYSCALL_SOURCES, LOSS_MAPPINGS, BACKUP_BY_THREAD,
	     USED_WITH_SYSCALLS),
	PAIR("on_unlock", SOURCE_MAPPINGS, LOSS_MAPPINGS, BACKUP_BY_THREAD, USED_WITH_LOCK),
	PAIR("on_gap", SOURCE_MAPPINGS, LOSS_MAPPINGS, BACKUP_BY_THREAD, USED_WITH_LOCK),
	PAIR("on_lock", SOURCE_MAPPINGS, LOSES_NOTHING, BACKUP_BY_THREAD, USED_WITH_LOCK),
	ALONE("on_flush", SOURCE_MAPPINGS, LOSES_NOTHING, USED_FOR_ADVICE),
	ALONE("on_fault", SOURCE_FAULTS, LOSS_FAULTS),
	ALONE("on_fault_start", SOURCE_FAULTS, LOSES_NOTHING, USED_UNLESS_LIGHT),
	ALONE("on_collapse", SOURCE_MAPPINGS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_wait_end", SOURCE_FAULTS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_direct_reclaim", SOURCE_FAULTS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_cgroup_reclaim", SOURCE_FAULTS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_compaction", SOURCE_FAULTS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_dirty_pause", SOURCE_FAULTS, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_timer", SOURCE_FAULTS, LOSES_NOTHING, USED_ON_DEMAND),
	ALONE("on_oom_victim", ALL_SOURCES, LOSES_NOTHING, USED_IF_PRESENT),
	ALONE("on_heap_entry", SOURCE_HEAP, LOSES_NOTHING, USED_ON_DEMAND),
	ALONE("on_heap_return", SOURCE_HEAP, LOSES_NOTHING, USED_ON_DEMAND),
	ALONE("on_dirty", SOURCE_BLOCK, LOSS_BLOCK_IO),
	ALONE("on_cache_add", SOURCE_BLOCK, LOSES_NOTHING),
	PAIR("on_bio_queue", SOURCE_BLOCK, LOSS_BLOCK_IO, BACKUP_COUNTED),
	PAIR("on_split", SOURCE_BLOCK, LOSS_BLOCK_IO, BACKUP_COUNTED),
	ALONE("on_request_issue", SOURCE_BLOCK, LOSES_NOTHING),
	/* The sweep reports a request whose completion was skipped, without its latency. */
	ALONE("on_request_complete", SOURCE_BLOCK, LOSES_NOTHING),
	ALONE("on_bio_complete", SOURCE_BLOCK, LOSS_BLOCK_IO),
	ALONE("sweep_bios", SOURCE_BLOCK, LOSES_NOTHING),
	ALONE("on_page_alloc", SOURCE_ALLOCATIONS, LOSES_NOTHING),
	ALONE("on_page_free", SOURCE_ALLOCATIONS, LOSES_NOTHING),
	{ 0 },
};
