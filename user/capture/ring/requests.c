#include "capture/ring/requests.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "capture/load/requirements.h"
#include "capture/ring/emit.h"
#include "capture/ring/overflow.h"
#include "host/machine.h"

/* Keeps each run of the iterator to a millisecond or so, during which its CPU does nothing else. */
#define RECORDS_PER_RUN 512
/* Runs that may find the ring full again before they get anything into it. */
#define MAX_FRUITLESS_RUNS 100

/* Two CPUs can read the clock in one order and reserve in the other; the ring's order wins. */
static void decode(void *context, const struct record *record)
{
	struct capture *capture = context;

	if (record->time_ns > capture->start_ns + capture->now_ns)
		capture->now_ns = record->time_ns - capture->start_ns;
	capture->records_by_targets[record->type] += record->tid != 0;
	capture->decoders[record->type](capture, record);
}

void capture_drain_ring(struct capture *capture)
{
	uint64_t began_ns = capture_clock(capture);

	backlog_observe(&capture->backlog, ring_backlog(&capture->ring), began_ns);
	ring_drain(&capture->ring, decode, capture);
	capture->now_ns = MAX(capture->now_ns, began_ns);
}

void capture_emit_slow(struct capture *capture, struct event *event)
{
	struct overflow overflow = { 0 };
	uint64_t began_ns = capture_clock(capture);

	backlog_observe(&capture->backlog, ring_backlog(&capture->ring), began_ns);
	if (backlog_wants_room(&capture->backlog, ring_position(&capture->ring)))
		overflow_begin(&overflow, &capture->ring, &capture->backlog);
	capture_emit(capture, event);
	capture->backlog.report_ns = capture_clock(capture) - began_ns;
	overflow_end(&overflow, decode, capture);
}

/* What a request was to find out is then unknown, and must not pass for nothing. */
static enum request_status note_failure(struct capture *capture, int error_number)
{
	struct error error;

	if (capture->request_errno)
		return STATUS_FAILED;
	capture->request_errno = error_number;
	requirements_explain(error_number, "read a process's state", &error);
	if (capture->start_ns)
		capture_emit(capture,
			     &(struct event){ .type = EVENT_UNAVAILABLE,
					      .unavailable = { SOURCE_MAPPINGS, error.message } });
	return STATUS_FAILED;
}

enum request_status request_once(struct capture *capture, pid_t pid, struct audit_request *request)
{
	union bpf_iter_link_info which = { .task.pid = pid };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &which,
		    .iter_info_len = sizeof(which));
	AUTO_CLOSE int link = bpf_link_create(bpf_program__fd(capture->probes.audit), 0,
					      BPF_TRACE_ITER, &options);
	AUTO_CLOSE int iterator = link < 0 ? -1 : bpf_iter_create(link);
	char nothing;

	request->status = STATUS_NO_PROCESS;
	capture->probes.shared->request = *request;
	/* EAGAIN is how the program stops early. */
	if (iterator < 0 || (read(iterator, &nothing, 1) < 0 && errno != EAGAIN))
		return note_failure(capture, errno);
	*request = capture->probes.shared->request;
	return request->status;
}

enum request_status request_run(struct capture *capture, pid_t pid, struct audit_request *request)
{
	uint64_t budget = request->budget ?: UINT64_MAX;
	enum request_status status = STATUS_MORE;

	for (int fruitless = 0;
	     status == STATUS_MORE && budget && fruitless < MAX_FRUITLESS_RUNS;) {
		uint64_t position = request->position;
		uint32_t allowed = MIN(budget, RECORDS_PER_RUN);

		request->budget = allowed;
		status = request_once(capture, pid, request);
		capture_drain_ring(capture);
		budget -= allowed - request->budget;
		fruitless = request->position == position ? fruitless + 1 : 0;
	}
	request->budget = MIN(budget, UINT32_MAX);
	return status;
}

int request_calibration(struct capture *capture, struct error *error)
{
	size_t page_size = getpagesize();
	char *example =
		mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (example == MAP_FAILED)
		return error_set_errno(error, "cannot map memory");

	volatile uint64_t cookie = hash_u64(host_clock(CLOCK_MONOTONIC));
	struct audit_request request = {
		.type = REQUEST_CALIBRATE,
		.calibration = { (uintptr_t)&cookie, cookie, (uintptr_t)example,
				 host_physical_limit(), capture->cgroup },
	};

	madvise(example, page_size, MADV_NOHUGEPAGE);
	*(volatile char *)example = 1;
	mprotect(example, page_size, PROT_NONE);

	enum request_status status = request_once(capture, getpid(), &request);

	munmap(example, page_size);
	if (capture->request_errno)
		return requirements_explain(capture->request_errno, "run a probe", error);
	if (status != STATUS_DONE)
		return error_set(error, "cannot read page tables on this kernel; in a Xen guest, "
					"use HVM or PVH mode instead of PV");
	return 0;
}
