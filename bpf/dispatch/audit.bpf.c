/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A task iterator that does the reader's requests. Its records take their turn in the same ring. */
#include "bpf/dispatch/calibrate.h"
#include "bpf/io/descriptor.h"
#include "bpf/memory/tables/readback.h"
#include "bpf/task/task.h"

/* An iterator's return values. */
#define NEXT_TASK 0
#define NO_MORE_TASKS 1

/* The reader makes one request at a time. */
static struct readback shared_readback;

static __always_inline enum request_status send_counts(const struct task_struct *task,
						       __u64 mm_address)
{
	const struct mm_struct *mm = (const void *)mm_address;
	struct counts_record *record = ring_reserve(sizeof(*record), PRIORITY_TASKS);
	const volatile struct space_state *space = space_of(mm_address);

	if (!record)
		return STATUS_MORE;
	record_begin(record, RECORD_COUNTS, sender_of(task));

	bool busy = space->calls_under_way;

	record->map_count = PEEK(mm, map_count);
	record->total_pages = PEEK(mm, total_vm);
	record->settled = !busy && !space->calls_under_way;
	sum_threads(&record->totals, (__u64)task);
	ring_submit(record);
	return STATUS_DONE;
}

GLOBAL int continue_readback(__u64 task)
{
	struct audit_request *request = &shared.request;
	struct sender sender = { visible_id(PEEK((const struct task_struct *)task, group_leader)),
				 0 };
	struct readback *readback = &shared_readback;

	readback_init(readback, sender, task, request->mm, request->cause);
	readback_aim(readback, request->position, ADDRESS_LIMIT);
	readback->budget = request->budget;
	readback->gives_way = !request->despite_calls;
	if (request->type == REQUEST_VMAS)
		read_back_vmas(readback);
	else
		read_back_pages(readback);
	request->position = readback->position;
	request->budget = readback->budget;
	if (readback->outcome == READBACK_BUSY)
		return STATUS_BUSY;
	if (readback->outcome == READBACK_MM_GONE)
		return STATUS_OTHER_MM;
	return readback->position >= readback->end ? STATUS_DONE : STATUS_MORE;
}

/* Requests about one process, which the first of its threads that has an address space answers. */
static __always_inline enum request_status answer(const struct task_struct *task, __u64 mm)
{
	const struct audit_request *request = &shared.request;

	if (request->type == REQUEST_CALIBRATE)
		return calibrate((__u64)task) ? STATUS_DONE : STATUS_FAILED;
	if (request->type == REQUEST_ATTACH)
		return adopt_process((__u64)task, 0, request->origin, false) ? STATUS_DONE
									     : STATUS_MORE;
	if (mm != request->mm)
		return STATUS_OTHER_MM;
	if (request->type == REQUEST_COUNTS)
		return send_counts(task, mm);
	if (request->type == REQUEST_FILE_NAMES)
		return announce_open_files((__u64)task) ? STATUS_DONE : STATUS_MORE;
	return continue_readback((__u64)task);
}

/* Requests over all tasks, which come in the order of their ids; the position is the next id. */
static __always_inline int visit(const struct task_struct *task, __u64 mm)
{
	struct audit_request *request = &shared.request;
	__u32 tgid = PEEK(task, tgid);
	__u32 id = visible_id(task);
	bool sent = true;

	if (id < request->position)
		return NEXT_TASK;
	if (request->type == REQUEST_SHARERS && mm == request->mm && !is_traced(tgid))
		sent = adopt_process((__u64)task, 0, PROCESS_ATTACHED, true);
	else if (request->type == REQUEST_ROLL_CALL && is_traced(tgid) &&
		 (__u32)PEEK(task, pid) == tgid)
		sent = adopt_process((__u64)task, 0, PROCESS_FORKED, !is_target(tgid));
	request->position = id;
	request->status = sent ? STATUS_DONE : STATUS_MORE;
	return sent ? NEXT_TASK : NO_MORE_TASKS;
}

SEC("iter/task")
int audit(struct bpf_iter__task *context)
{
	const struct task_struct *trusted = context->task;
	const struct task_struct *task = NULL;

	/* The copy is a plain number to the verifier, and so can be passed to global functions. */
	bpf_probe_read_kernel(&task, sizeof(void *), &trusted);
	if (!task || PEEK(task, flags) & PF_KTHREAD)
		return NEXT_TASK;

	__u64 mm = (__u64)PEEK(task, mm);

	if (!mm)
		return NEXT_TASK;
	if (shared.request.type == REQUEST_SHARERS || shared.request.type == REQUEST_ROLL_CALL)
		return visit(task, mm);
	shared.request.status = answer(task, mm);
	return NO_MORE_TASKS;
}
