/* What procfs says about a process, where that is cheap to ask and does not hold it up. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "event/memory.h"

struct proc_status {
	uint32_t process, parent, threads;
	uint32_t inner_pid, user; /* as the process knows itself, and for its files */
	uint32_t thread; /* one that is alive, under whose id the address space can be read */
	bool has_memory; /* which a kernel thread and a zombie lack */
	bool zombie;
	uint64_t vm_bytes, resident_bytes, peak_bytes, swapped_bytes, page_table_bytes;
	char comm[64];
};

/* All but the comm, for just that thread. False if there is none. */
bool procfs_read_status(uint32_t thread, struct proc_status *status);

/* /proc/@pid/@name */
int procfs_open(uint32_t pid, const char *name, int flags);

/* Fails unless /proc numbers processes as vmbpf's own pid namespace does. */
int procfs_check_namespace(struct error *error);
/* Fails, with the reason, unless @pid is a live process that vmbpf can trace. */
int procfs_check_target(pid_t pid, struct error *error);

/* A thread of the process that has not begun to exit, the main one if it can be; or else 0. */
uint32_t procfs_live_thread(uint32_t pid);

/* The kernel's counter, which some kernels keep only roughly. False if the thread is gone. */
bool procfs_resident_bytes(uint32_t tid, uint64_t *bytes);

/*
 * Whether an anonymous page is mapped there and nowhere else, which rules out the zero page. False
 * if unknown. It takes the mmap lock, to read, and the lock of the page's table.
 */
bool procfs_has_own_page(uint32_t tid, uint64_t address);

/* The present name of the file that @vma maps. False if the VMA has changed or the name is too
 * long. */
bool procfs_mapped_name(uint32_t tid, const struct vma_info *vma, char *name, size_t size);

/* The start of the command line, with spaces between its words. False if it has none. */
bool procfs_title(uint32_t pid, char *title, size_t size);
