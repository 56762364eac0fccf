#include "capture/load/roles.h"

const struct program_role program_roles[] = {
	{ "on_fork", ALL_SOURCES, LOSS_TASKS },
	{ "on_exec", ALL_SOURCES, LOSS_TASKS },
	{ "on_exit", ALL_SOURCES, LOSS_TASKS },
	{ "on_cgroup_move", ALL_SOURCES, LOSS_TASKS },
	{ "on_rename", ALL_SOURCES, LOSS_TASKS },
	{ "on_syscall_enter", SOURCE_MAPPINGS | SOURCE_FILES, LOSS_KINDS },
	{ "on_syscall_exit", SOURCE_MAPPINGS | SOURCE_FILES, LOSS_MAPPINGS },
	{ "on_fault", SOURCE_FAULTS, LOSS_FAULTS },
	{ "on_fault_start", SOURCE_FAULTS, LOSS_KINDS },
	{ "on_collapse", SOURCE_MAPPINGS, LOSS_KINDS },
	{ "on_dirty", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_bio_queue", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_split", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_request_issue", SOURCE_BLOCK, LOSS_KINDS },
	{ "on_request_complete", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "on_bio_complete", SOURCE_BLOCK, LOSS_BLOCK_IO },
	{ "sweep_bios", SOURCE_BLOCK, LOSS_KINDS },
	{ "on_page_alloc", SOURCE_ALLOCATIONS, LOSS_KINDS },
	{ "on_page_free", SOURCE_ALLOCATIONS, LOSS_KINDS },
	{ 0 },
};
