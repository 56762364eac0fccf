/* The processes being followed, and the events of their lives. */
#pragma once

#include "capture/state.h"

struct traced_process {
	uint32_t pid, kernel_tgid;
	uint32_t inner_pid;          /* 0 if it is in the tracer's pid namespace */
	struct known_cgroup *cgroup; /* NULL if unknown */
	bool hidden;
	uint64_t start_time;
	uint64_t mm; /* the kernel's address for its address space */
	struct fault_counts faults_before, faults_sent;
	bool faults_were_changing;
};

static inline struct traced_process *processes_find(const struct capture *capture, uint32_t pid)
{
	return id_map_get(&capture->processes, pid);
}

void decode_process(struct capture *capture, const struct record *header);
void decode_exec(struct capture *capture, const struct record *header);
void decode_exit(struct capture *capture, const struct record *header);
void decode_thread(struct capture *capture, const struct record *header);
void decode_thread_exit(struct capture *capture, const struct record *header);
void decode_counts(struct capture *capture, const struct record *header);

/* Ends a process that has gone, if its exit was never seen. */
void processes_check_alive(struct capture *capture, uint32_t pid);
