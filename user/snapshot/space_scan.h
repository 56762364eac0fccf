/* Reads one address space into pieces, each a VMA or the part of one that belongs to one file. */
#pragma once

#include "host/proc_text.h"
#include "snapshot/catalog.h"
#include "snapshot/page_list.h"

struct piece {
	struct snapshot_mapping_event mapping;
	struct page_list pages;
};

/* A zeroed one is empty. */
struct scanned_space {
	ARRAY(struct piece) pieces;
};

struct space_scanner {
	struct catalog *catalog;
	struct page_source source; /* all but what depends on the process */
	bool has_hugetlb;          /* the machine */
};

/* Returns 0 or an errno, which is ESRCH if the address space ended meanwhile. */
int space_scan(const struct space_scanner *scanner, const struct proc_status *status,
	       struct scanned_space *space);
/* The libraries of vmbpf itself, which would dilute everyone's PSS. It announces no files. */
void space_scan_own_files(const struct space_scanner *scanner, struct scanned_space *space);
void scanned_space_clear(struct scanned_space *space);
