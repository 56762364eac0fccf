/* Why resident memory changed. */
#pragma once

/* Those up to GROWTH_SWAP are also counted for each VMA. */
enum growth_cause {
	GROWTH_FIRST_TOUCH,
	GROWTH_COPY_ON_WRITE,
	GROWTH_FILE,
	GROWTH_POPULATE,
	GROWTH_COLLAPSE,
	GROWTH_SWAP,
	GROWTH_RELEASED,
	GROWTH_RECLAIMED,
	GROWTH_FORK,
	GROWTH_EXEC,
	GROWTH_EXIT,
	GROWTH_UNSEEN,      /* the pages are known, but the events that would say why were lost */
	GROWTH_UNEXPLAINED, /* the kernel's counter less the mirror */
	GROWTH_CAUSES,
};

#define VMA_GROWTH_CAUSES (GROWTH_SWAP + 1)

enum fault_kind {
	FAULT_KIND_FIRST_TOUCH,
	FAULT_KIND_HUGE, /* a first touch that got a huge entry */
	FAULT_KIND_ZERO_PAGE,
	FAULT_KIND_COPY_ON_WRITE,
	FAULT_KIND_FILE_CACHED,
	FAULT_KIND_FILE_READ,
	FAULT_KIND_SWAP,
	FAULT_KIND_OTHER, /* the page was resident already, or its VMA is not known */
	FAULT_KIND_NUMA_HINT,
	FAULT_KINDS,
};

const char *growth_cause_name(enum growth_cause cause);
const char *fault_kind_name(enum fault_kind kind);
