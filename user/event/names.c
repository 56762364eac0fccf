#include "event/names.h"

#include <stddef.h>

#include "base/macros.h"

const char *source_name(enum source source)
{
	static const char *const names[] = { "mappings",    "faults",     "block", "files",
					     "allocations", "interfaces", "calls", "heap" };

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (source == 1U << bit)
			return names[bit];
	return NULL;
}

const char *stack_mode_name(enum stack_mode mode)
{
	static const char *const names[] = { "none", "sampled", "all" };

	return names[mode];
}

const char *language_name(enum language language)
{
	static const char *const names[LANGUAGES] = { "native", "c",      "c++",  "rust",
						      "go",     "python", "java", "javascript" };

	return names[language];
}

const char *loss_kind_name(enum loss_kind kind)
{
	static const char *const names[LOSS_KINDS] = { "tasks", "mappings", "faults",
						       "files", "block",    "calls" };

	return names[kind];
}

const char *map_call_name(enum map_call call)
{
	static const char *const names[MAP_CALLS] = {
		[MAP_CALL_MMAP] = "mmap",
		[MAP_CALL_MUNMAP] = "munmap",
		[MAP_CALL_MPROTECT] = "mprotect",
		[MAP_CALL_BRK] = "brk",
		[MAP_CALL_MREMAP] = "mremap",
		[MAP_CALL_MADVISE] = "madvise",
		[MAP_CALL_MLOCK] = "mlock",
		[MAP_CALL_MUNLOCK] = "munlock",
		[MAP_CALL_MLOCKALL] = "mlockall",
		[MAP_CALL_MUNLOCKALL] = "munlockall",
		[MAP_CALL_SHMAT] = "shmat",
		[MAP_CALL_SHMDT] = "shmdt",
		[MAP_CALL_MBIND] = "mbind",
		[MAP_CALL_MSEAL] = "mseal",
		[MAP_CALL_REMAP_FILE_PAGES] = "remap_file_pages",
		[MAP_CALL_PRCTL] = "prctl",
		[MAP_CALL_IO_SETUP] = "io_setup",
		[MAP_CALL_IO_DESTROY] = "io_destroy",
		[MAP_CALL_PROCESS_MADVISE] = "process_madvise",
		[MAP_CALL_MAP_SHADOW_STACK] = "map_shadow_stack",
		[MAP_CALL_USERFAULTFD] = "userfaultfd",
	};

	return names[call];
}

const char *descriptor_kind_name(enum descriptor_kind kind)
{
	static const char *const names[] = { "disk", "net", "other" };

	return names[kind];
}

static const struct {
	const char *name;
	enum io_class class;
} io_calls[] = {
#define IO_CALL_ENTRY(constant, name, class) { #name, IO_CLASS_##class },
	IO_CALL_LIST(IO_CALL_ENTRY)
#undef IO_CALL_ENTRY
};

const char *io_call_name(enum io_call call)
{
	return io_calls[call].name;
}

enum io_class io_call_class(enum io_call call)
{
	return io_calls[call].class;
}

const char *io_class_name(enum io_class class)
{
	static const char *const names[IO_CLASSES] = { "open",     "read", "write",
						       "transfer", "sync", "close" };

	return names[class];
}

const char *block_operation_name(enum block_operation operation)
{
	static const char *const names[BLOCK_OPERATIONS] = { "read", "write", "flush", "discard" };

	return names[operation];
}

const char *block_reason_name(enum block_reason reason)
{
	static const char *const names[BLOCK_REASONS] = { "read",      "direct",    "fault",
							  "readahead", "writeback", "swap",
							  "metadata" };

	return names[reason];
}

const char *wait_cause_name(enum wait_cause cause)
{
	static const char *const names[WAIT_CAUSES] = { "direct_reclaim",  "cgroup_reclaim",
							"memory_high",     "compaction",
							"swap_in",         "refault",
							"dirty_throttling" };

	return names[cause];
}
