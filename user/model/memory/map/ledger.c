#include "model/memory/map/ledger.h"

const char *growth_cause_name(enum growth_cause cause)
{
	static const char *const names[GROWTH_CAUSES] = {
		[GROWTH_FIRST_TOUCH] = "first_touch",
		[GROWTH_COPY_ON_WRITE] = "copy_on_write",
		[GROWTH_FILE] = "file",
		[GROWTH_POPULATE] = "populate",
		[GROWTH_COLLAPSE] = "collapse",
		[GROWTH_SWAP] = "swap",
		[GROWTH_RELEASED] = "released",
		[GROWTH_RECLAIMED] = "reclaimed",
		[GROWTH_FORK] = "fork",
		[GROWTH_EXEC] = "exec",
		[GROWTH_EXIT] = "exit",
		[GROWTH_UNSEEN] = "unseen",
		[GROWTH_UNEXPLAINED] = "unexplained",
	};

	return names[cause];
}

const char *fault_kind_name(enum fault_kind kind)
{
	static const char *const names[FAULT_KINDS] = {
		[FAULT_KIND_FIRST_TOUCH] = "first_touch",
		[FAULT_KIND_HUGE] = "huge_page",
		[FAULT_KIND_ZERO_PAGE] = "zero_page",
		[FAULT_KIND_COPY_ON_WRITE] = "copy_on_write",
		[FAULT_KIND_FILE_CACHED] = "file_cached",
		[FAULT_KIND_FILE_READ] = "file_read",
		[FAULT_KIND_SWAP] = "swap",
		[FAULT_KIND_OTHER] = "other",
		[FAULT_KIND_NUMA_HINT] = "numa_hint",
	};

	return names[kind];
}
