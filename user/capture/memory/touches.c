#include "capture/memory/touches.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "capture/ring/requests.h"
#include "host/maps_line.h"
#include "host/procfs.h"
#include "host/text_file.h"

#define CLEAR_ACCESSED "1"

void touches_decode(struct capture *capture, const struct pages_record *record)
{
	uint64_t span = (uint64_t)WINDOW_PAGES << capture->page_shift;
	struct event event = { .type = EVENT_TOUCHED, .pid = record->header.pid };
	uint64_t any = 0;

	if (record->mapped_start == record->end)
		return;
	if (record->huge_shift)
		memset(event.touched.pages, 0xff, sizeof(event.touched.pages));
	else
		memcpy(event.touched.pages, record->resident, sizeof(event.touched.pages));
	for (size_t i = 0; i < WINDOW_WORDS; i++)
		any |= event.touched.pages[i];
	for (event.touched.window = align_down(record->mapped_start, span);
	     any && event.touched.window < record->end; event.touched.window += span)
		capture_emit(capture, &event);
}

static void send_use(struct capture *capture, struct event *event)
{
	if (event->mapping_use.dirty_bytes || event->mapping_use.lazy_bytes)
		capture_emit(capture, event);
}

static void send_uses(struct capture *capture, uint32_t pid, uint32_t thread)
{
	struct event event = { .type = EVENT_MAPPING_USE, .pid = pid };

	FOR_EACH_LINE(each, "/proc/%u/smaps", thread) {
		struct maps_line line = maps_line_parse(each.line);

		if (line.kind == MAPS_LINE_DETAIL)
			maps_line_add_use(line.key, line.value, &event.mapping_use);
		if (line.kind != MAPS_LINE_MAPPING)
			continue;
		send_use(capture, &event);
		event.mapping_use = (struct mapping_use_event){
			.address = line.vma.start + (line.vma.end - line.vma.start) / 2
		};
	}
	send_use(capture, &event);
}

static bool clear_marks(struct capture *capture, uint32_t thread)
{
	AUTO_CLOSE int file = procfs_open(thread, "clear_refs", O_WRONLY);

	if (file >= 0 && write(file, CLEAR_ACCESSED, strlen(CLEAR_ACCESSED)) > 0)
		return true;
	if (errno == EACCES || errno == EPERM)
		capture_emit(
			capture,
			&(struct event){ .type = EVENT_NOTICE,
					 .notice = { "--working-set may not write to clear_refs; "
						     "it needs CAP_DAC_OVERRIDE." } });
	return false;
}

void touches_measure(struct capture *capture, uint32_t pid)
{
	struct traced_process *process = processes_find(capture, pid);
	uint32_t thread = procfs_live_thread(pid);

	if (!process || process->hidden || !thread)
		return;

	struct audit_request request = { .type = REQUEST_PAGES,
					 .cause = CAUSE_TOUCHED,
					 .despite_calls = true,
					 .mm = process->mm };
	uint64_t length_ns = process->cleared_ns ? capture_clock(capture) - process->cleared_ns : 0;
	bool is_whole = length_ns && request_run(capture, (pid_t)pid, &request) == STATUS_DONE;
	uint64_t began_ns = capture_clock(capture);
	bool is_cleared = clear_marks(capture, thread);
	uint64_t cleared_ns = capture_clock(capture);

	if (is_whole)
		send_uses(capture, pid, thread);
	process = processes_find(capture, pid); /* the request has drained the ring */
	if (!process)
		return;
	if (is_whole && process->cleared_ns)
		capture_emit(capture,
			     &(struct event){
				     .type = EVENT_PERIOD,
				     .pid = pid,
				     .period = { length_ns, capture_clock(capture) - began_ns } });
	process->cleared_ns = is_cleared ? cleared_ns : 0;
}
