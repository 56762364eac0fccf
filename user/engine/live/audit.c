#include "engine/live/audit.h"

#include <string.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "engine/live/renames.h"
#include "engine/live/threads.h"
#include "host/procfs.h"

/* Page tables read at each tick even when the counters agree, over all processes and at least for
 * each. */
#define PATROL_TABLES 192
#define MIN_PATROL_TABLES 8
/* Work on a busy process takes at most one part in this many of the time. */
#define SCAN_DUTY 50
#define RECOVERY_DUTY 10
#define MIN_RECOVERY_GAP_NS (100 * NS_PER_MS)
/* Tries at getting a word in between a process's mapping calls. */
#define TRIES 4
/* Ticks for which a scan gives way to mapping calls. */
#define MAX_POSTPONEMENTS 2
#define NOTABLE_OVERDUE_PART 0.02

struct audited_process {
	struct kernel_counts counts;
	bool map_agrees;             /* with the counts, at the moment when they were taken */
	int64_t vm_bytes_difference; /* kernel less mirror, at that moment */
	int64_t vm_bytes_skew;       /* the part of it that a resync did not remove */
	uint32_t doubts;
	uint64_t faults_at_last_tick;
	int64_t rss_skew; /* kernel less mirror after the last scan: the error of the kernel's
			     counter */
	int64_t unexplained_bytes;
	uint64_t patrol_position;
	uint64_t next_scan_ns;
	uint32_t postponements;
	bool has_execed; /* so the probes have seen its whole address space */
	struct mapped_files files;
};

static void free_process(void *process)
{
	if (process)
		mapped_files_clear(&((struct audited_process *)process)->files);
	free(process);
}

void auditor_clear(struct auditor *auditor)
{
	id_map_clear(&auditor->processes, free_process);
	ARRAY_FREE(&auditor->newcomers);
}

/* Any call into capture can end the process, so none of these pointers is kept across one. */
static struct audited_process *find(const struct auditor *auditor, uint32_t pid)
{
	return id_map_get(&auditor->processes, pid);
}

/* The kernel empties an entry while it copies or collapses pages, under locks that scans skip. */
static bool caught_pages_in_transit(const struct auditor *auditor, const struct event *event)
{
	struct audited_process *process = find(auditor, event->pid);
	uint64_t address;

	if (!process || !mirror_first_dropped_page(auditor->mirror, event, &address) ||
	    !procfs_has_own_page(process->counts.live_tid ?: event->pid, address))
		return false;
	process->doubts |= DOUBT_PAGES;
	return true;
}

bool auditor_admits(struct auditor *auditor, const struct event *event)
{
	switch (event->type) {
	case EVENT_PROCESS:
		if (!event->process.hidden)
			free_process(id_map_put(&auditor->processes, event->pid,
						NEW(struct audited_process)));
		if (event->process.origin == PROCESS_FOUND)
			ARRAY_PUSH(&auditor->newcomers, event->pid);
		return true;
	case EVENT_EXEC:
		if (find(auditor, event->pid))
			find(auditor, event->pid)->has_execed = true;
		return true;
	case EVENT_EXIT:
		free_process(id_map_remove(&auditor->processes, event->pid));
		return true;
	case EVENT_FAULT:
		auditor->last_counted =
			event->fault.resident_pages ? event->pid : auditor->last_counted;
		return true;
	case EVENT_PAGES:
		return event->pages.cause != CAUSE_AUDIT ||
		       (!mirror_agrees(auditor->mirror, event) &&
			!caught_pages_in_transit(auditor, event));
	case EVENT_VMAS:
		if (event->vmas.cause == CAUSE_AUDIT && mirror_agrees(auditor->mirror, event))
			return false;
		if (find(auditor, event->pid))
			mapped_files_note_change(&find(auditor, event->pid)->files, &event->vmas);
		return true;
	default:
		return true;
	}
}

void auditor_take_counts(struct auditor *auditor, const struct kernel_counts *counts)
{
	struct audited_process *process = find(auditor, counts->pid);
	struct mirror_totals mirror;

	if (!process || !mirror_totals(auditor->mirror, counts->pid, &mirror))
		return;
	process->counts = *counts;
	process->vm_bytes_difference = (int64_t)(counts->vm_bytes - mirror.vm_bytes);
	process->map_agrees = counts->vmas == mirror.vmas &&
			      (!process->vm_bytes_difference ||
			       process->vm_bytes_difference == process->vm_bytes_skew);
}

static bool reread_all(const struct auditor *auditor, uint32_t pid, enum reread_subject subject,
		       enum change_cause cause)
{
	return capture_reread(
		auditor->capture, pid,
		&(struct reread){ .subject = subject, .cause = cause, .despite_calls = true });
}

void auditor_read_initial_state(struct auditor *auditor, uint32_t pid)
{
	if ((!reread_all(auditor, pid, REREAD_VMAS, CAUSE_INITIAL) ||
	     !reread_all(auditor, pid, REREAD_PAGES, CAUSE_INITIAL)) &&
	    find(auditor, pid))
		find(auditor, pid)->doubts |= DOUBT_VMAS | DOUBT_PAGES;
}

void auditor_read_newcomers(struct auditor *auditor)
{
	/* Reading drains the ring, which can lengthen the list. */
	for (size_t i = 0; i < auditor->newcomers.count; i++) {
		uint32_t pid = auditor->newcomers.items[i];

		if (auditor->mirrors && find(auditor, pid) && !find(auditor, pid)->has_execed)
			auditor_read_initial_state(auditor, pid);
		capture_complete_attach(auditor->capture, pid);
	}
	auditor->newcomers_read += auditor->newcomers.count;
	auditor->newcomers.count = 0;
}

static void add_doubts(const struct auditor *auditor, uint32_t pid, uint32_t doubts)
{
	if (find(auditor, pid))
		find(auditor, pid)->doubts |= doubts;
}

/* Returns whether the process had any of @doubts. */
static bool take_doubts(const struct auditor *auditor, uint32_t pid, uint32_t doubts)
{
	struct audited_process *process = find(auditor, pid);
	bool had = process && process->doubts & doubts;

	if (had)
		process->doubts &= ~doubts;
	return had;
}

static void settle_map_doubts(const struct auditor *auditor, uint32_t pid)
{
	if (take_doubts(auditor, pid, DOUBT_LOST_VMAS)) {
		capture_emit(auditor->capture, &(struct event){ .type = EVENT_RESYNC, .pid = pid });
		add_doubts(auditor, pid, DOUBT_VMAS | DOUBT_PAGES);
	}
	if (take_doubts(auditor, pid, DOUBT_VMAS) &&
	    !reread_all(auditor, pid, REREAD_VMAS, CAUSE_AUDIT))
		add_doubts(auditor, pid, DOUBT_VMAS);
}

/* A mismatch must be seen twice, as a stack can grow between its fault and that fault's record. */
static bool map_is_wrong(const struct auditor *auditor, uint32_t pid)
{
	int mismatches = 0;

	for (int try = 0; try < TRIES && mismatches < 2; try++) {
		if (!capture_request_counts(auditor->capture, pid) || !find(auditor, pid) ||
		    find(auditor, pid)->map_agrees)
			return false;
		mismatches += find(auditor, pid)->counts.settled;
	}
	return mismatches == 2;
}

static bool has_uprobe_page(const struct auditor *auditor, uint32_t pid)
{
	for (struct vma_info vma = { 0 }; mirror_next_vma(auditor->mirror, pid, vma.end, &vma);)
		if (strcmp(vma.name, "[uprobes]") == 0)
			return true;
	return false;
}

/* No event tells of the page that the kernel maps for any tracer's uprobes, so none was missed. */
static bool uprobe_page_explains_mismatch(const struct auditor *auditor, uint32_t pid)
{
	const struct audited_process *process = find(auditor, pid);

	if (process->vm_bytes_difference - process->vm_bytes_skew != getpagesize() ||
	    has_uprobe_page(auditor, pid))
		return false;
	add_doubts(auditor, pid, DOUBT_VMAS | DOUBT_PAGES);
	settle_map_doubts(auditor, pid);
	return has_uprobe_page(auditor, pid);
}

static void check_map(const struct auditor *auditor, uint32_t pid)
{
	settle_map_doubts(auditor, pid);
	if (!map_is_wrong(auditor, pid) || uprobe_page_explains_mismatch(auditor, pid))
		return;
	add_doubts(auditor, pid, DOUBT_LOST_VMAS);
	settle_map_doubts(auditor, pid);
	if (map_is_wrong(auditor, pid))
		find(auditor, pid)->vm_bytes_skew = find(auditor, pid)->vm_bytes_difference;
}

/*
 * The kernel's resident size less the mirror's. The process runs on meanwhile, so the kernel's
 * figure is held against the mirror both before and after, and anything between them agrees.
 */
static bool measure_rss(const struct auditor *auditor, uint32_t pid, int64_t *difference)
{
	struct mirror_totals before;
	struct mirror_totals after;
	uint64_t kernel;

	if (!find(auditor, pid) || !mirror_totals(auditor->mirror, pid, &before) ||
	    !procfs_resident_bytes(find(auditor, pid)->counts.live_tid, &kernel))
		return false;
	kernel += find(auditor, pid)->counts.unflushed_rss_bytes;
	if (!capture_request_counts(auditor->capture, pid) || !find(auditor, pid) ||
	    !mirror_totals(auditor->mirror, pid, &after))
		return false;

	uint64_t low = MIN(before.rss_bytes, after.rss_bytes);
	uint64_t high = MAX(before.rss_bytes, after.rss_bytes);

	*difference = (int64_t)(kernel - MIN(MAX(kernel, low), high));
	return find(auditor, pid)->counts.settled;
}

static void scan_pages(const struct auditor *auditor, uint32_t pid, bool last)
{
	struct reread scan = { .subject = REREAD_PAGES,
			       .cause = CAUSE_AUDIT,
			       .despite_calls = last || find(auditor, pid)->postponements >=
								MAX_POSTPONEMENTS };
	uint64_t began_ns = capture_clock(auditor->capture);
	bool finished = false;

	take_doubts(auditor, pid, DOUBT_PAGES);
	for (int try = 0; try < TRIES && !finished; try++)
		finished = capture_reread(auditor->capture, pid, &scan);

	struct audited_process *process = find(auditor, pid);

	if (!process)
		return;
	process->doubts |= finished ? 0 : DOUBT_PAGES;
	process->postponements = finished ? 0 : process->postponements + 1;
	process->next_scan_ns = began_ns + SCAN_DUTY * (capture_clock(auditor->capture) - began_ns);
}

/* Equal sizes do not prove equal pages, so the tables are also read in turn, a few at a tick. */
static void patrol_pages(const struct auditor *auditor, uint32_t pid)
{
	struct reread patrol = {
		.subject = REREAD_PAGES,
		.cause = CAUSE_AUDIT,
		.position = find(auditor, pid)->patrol_position,
		.budget = MAX(PATROL_TABLES / auditor->processes.count, MIN_PATROL_TABLES),
	};

	capture_reread(auditor->capture, pid, &patrol);
	if (find(auditor, pid))
		find(auditor, pid)->patrol_position = patrol.position;
}

/* A page can come and go within one measurement, so a new difference must last through several. */
static bool measure_lasting_rss(const struct auditor *auditor, uint32_t pid, int64_t *difference)
{
	if (!measure_rss(auditor, pid, difference))
		return false;
	if (*difference == find(auditor, pid)->unexplained_bytes)
		return true;
	for (int try = 0; try < TRIES && *difference; try++) {
		int64_t again;

		if (!measure_rss(auditor, pid, &again))
			return false;
		if (llabs(again) < llabs(*difference))
			*difference = again;
	}
	return true;
}

static void report_rss(const struct auditor *auditor, uint32_t pid, bool just_scanned)
{
	int64_t difference;

	if (!measure_lasting_rss(auditor, pid, &difference))
		return;

	struct audited_process *process = find(auditor, pid);

	if (just_scanned)
		process->rss_skew = difference;
	if (difference == process->unexplained_bytes)
		return;
	process->unexplained_bytes = difference;
	capture_emit(auditor->capture, &(struct event){ .type = EVENT_RSS_CHECK,
							.pid = pid,
							.rss_check = { difference } });
}

/* The part of what the mirror lists that reclaim has taken. */
static double overdue_part(const struct auditor *auditor, uint32_t pid)
{
	struct mirror_totals totals;

	return mirror_totals(auditor->mirror, pid, &totals) && totals.overdue_bytes
		       ? (double)totals.overdue_bytes /
				 (double)(totals.rss_bytes + totals.overdue_bytes)
		       : 0;
}

static void check_pages(const struct auditor *auditor, uint32_t pid, bool last)
{
	int64_t difference = 0;
	bool measured = measure_rss(auditor, pid, &difference);
	struct audited_process *process = find(auditor, pid);

	if (!process)
		return;

	bool quiet = process->counts.faults == process->faults_at_last_tick;

	process->faults_at_last_tick = process->counts.faults;
	if (!measured || difference != process->rss_skew || overdue_part(auditor, pid) > 0)
		process->doubts |= DOUBT_PAGES;

	bool scan = last || (process->doubts & DOUBT_PAGES &&
			     (quiet || capture_clock(auditor->capture) >= process->next_scan_ns));

	if (scan)
		scan_pages(auditor, pid, last);
	else
		patrol_pages(auditor, pid);
	report_rss(auditor, pid, scan);
}

static void check_names(const struct auditor *auditor, uint32_t pid, struct id_map *confirmed)
{
	struct audited_process *process = find(auditor, pid);

	if (process &&
	    mapped_files_renamed(&process->files, auditor->mirror, &process->counts, confirmed)) {
		process->doubts |= DOUBT_VMAS;
		settle_map_doubts(auditor, pid);
	}
}

static void share_out_doubts(struct auditor *auditor)
{
	size_t position = 0;

	auditor->doubts |= capture_take_doubts(auditor->capture);
	for (struct audited_process *process;
	     (process = id_map_next(&auditor->processes, &position));)
		process->doubts |= auditor->doubts;
	auditor->doubts = 0;
}

/* Heavy reclaim would leave each mapping's own size wrong for up to a tick. */
static void find_reclaimed(struct auditor *auditor)
{
	uint32_t pid = auditor->last_counted;

	auditor->last_counted = 0;
	if (find(auditor, pid) && overdue_part(auditor, pid) > NOTABLE_OVERDUE_PART &&
	    capture_clock(auditor->capture) >= find(auditor, pid)->next_scan_ns)
		scan_pages(auditor, pid, false);
}

void auditor_recover(struct auditor *auditor)
{
	find_reclaimed(auditor);
	auditor->doubts |= capture_take_doubts(auditor->capture);
	if (!auditor->mirrors || !(auditor->doubts & DOUBT_LOST_VMAS) ||
	    capture_clock(auditor->capture) < auditor->next_recovery_ns)
		return;

	uint64_t began_ns = capture_clock(auditor->capture);
	size_t count;
	AUTO_FREE uint32_t *pids = capture_list_processes(auditor->capture, &count);

	share_out_doubts(auditor);
	for (size_t i = 0; i < count; i++) {
		settle_map_doubts(auditor, pids[i]);
		if (find(auditor, pids[i]))
			scan_pages(auditor, pids[i], false);
	}
	auditor->next_recovery_ns =
		began_ns + MAX(RECOVERY_DUTY * (capture_clock(auditor->capture) - began_ns),
			       MIN_RECOVERY_GAP_NS);
}

void auditor_check(struct auditor *auditor, bool last)
{
	struct id_map confirmed_names = { 0 };
	size_t count;
	AUTO_FREE uint32_t *pids = capture_list_processes(auditor->capture, &count);

	share_out_doubts(auditor);
	for (size_t i = 0; i < count; i++) {
		if (take_doubts(auditor, pids[i], DOUBT_THREADS))
			threads_end_vanished(auditor->capture, auditor->mirror, pids[i]);
		if (!auditor->mirrors) {
			capture_request_counts(auditor->capture, pids[i]);
			continue;
		}
		check_map(auditor, pids[i]);
		check_names(auditor, pids[i], &confirmed_names);
		check_pages(auditor, pids[i], last);
	}
	id_map_clear(&confirmed_names, NULL);
}
