#include "capture/syscalls.h"

#include <sys/syscall.h>

#include "base/macros.h"
#include "event/event.h"

/* Newer than the oldest supported headers. New calls have one number on every architecture. */
#ifndef SYS_map_shadow_stack
#define SYS_map_shadow_stack 453
#endif
#ifndef SYS_mseal
#define SYS_mseal 462
#endif

struct numbered_call {
	int number;
	uint8_t call;
};

static const struct numbered_call mapping_calls[] = {
	{ SYS_mmap, MAP_CALL_MMAP },
	{ SYS_munmap, MAP_CALL_MUNMAP },
	{ SYS_mprotect, MAP_CALL_MPROTECT },
	{ SYS_pkey_mprotect, MAP_CALL_MPROTECT },
	{ SYS_brk, MAP_CALL_BRK },
	{ SYS_mremap, MAP_CALL_MREMAP },
	{ SYS_madvise, MAP_CALL_MADVISE },
	{ SYS_mlock, MAP_CALL_MLOCK },
	{ SYS_mlock2, MAP_CALL_MLOCK },
	{ SYS_munlock, MAP_CALL_MUNLOCK },
	{ SYS_mlockall, MAP_CALL_MLOCKALL },
	{ SYS_munlockall, MAP_CALL_MUNLOCKALL },
	{ SYS_shmat, MAP_CALL_SHMAT },
	{ SYS_shmdt, MAP_CALL_SHMDT },
	{ SYS_mbind, MAP_CALL_MBIND },
	{ SYS_set_mempolicy_home_node, MAP_CALL_MBIND },
	{ SYS_mseal, MAP_CALL_MSEAL },
	{ SYS_remap_file_pages, MAP_CALL_REMAP_FILE_PAGES },
	{ SYS_prctl, MAP_CALL_PRCTL },
	{ SYS_arch_prctl, MAP_CALL_PRCTL },
	{ SYS_io_setup, MAP_CALL_IO_SETUP },
	{ SYS_io_destroy, MAP_CALL_IO_DESTROY },
	{ SYS_process_madvise, MAP_CALL_PROCESS_MADVISE },
	{ SYS_map_shadow_stack, MAP_CALL_MAP_SHADOW_STACK },
	{ SYS_ioctl, MAP_CALL_USERFAULTFD },
};

static const struct numbered_call io_calls[] = {
#define NUMBERED_IO_CALL(constant, name, class) { SYS_##name, IO_CALL_##constant },
	IO_CALL_LIST(NUMBERED_IO_CALL)
#undef NUMBERED_IO_CALL
};

static void add_family(struct syscall_rule *rules, enum syscall_family family,
		       const struct numbered_call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++)
		rules[calls[i].number] = (struct syscall_rule){ family, calls[i].call };
}

void syscalls_fill_rules(struct syscall_rule rules[SYSCALL_LIMIT], uint32_t sources)
{
	if (sources & SOURCE_MAPPINGS) {
		add_family(rules, FAMILY_MAPPING, mapping_calls, ARRAY_SIZE(mapping_calls));
		rules[SYS_exit_group].family = FAMILY_EXIT;
	}
	if (sources & SOURCE_FILES)
		add_family(rules, FAMILY_IO, io_calls, ARRAY_SIZE(io_calls));
}
