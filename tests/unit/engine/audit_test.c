/* The audit, against a toy kernel that changes behind the mirror's back. */
#include "unit.h"

#include <stdio.h>

#include "engine/live/audit.h"
#include "host/procfs.h"
#include "model/toy_kernel.h"

#define TOY_PAGES (4 * WINDOW_PAGES)

/* This file stands in for capture/ and for the procfs readers that the audit calls. */
struct capture {
	struct toy *kernel;   /* in a story of its own, which the mirror never hears of */
	struct story *mirror; /* hears only what the audit sends */
	struct auditor auditor;
	uint32_t doubts;
	bool in_call, gone, has_pages_in_transit;
	int64_t counter_error;
	unsigned sent[EVENT_TYPES], full_scans;
};

static struct capture machine;

void capture_emit(struct capture *capture, struct event *event)
{
	event->pid = TARGET;
	if (!auditor_admits(&capture->auditor, event))
		return;
	capture->sent[event->type]++;
	story_send(capture->mirror, *event);
}

uint64_t capture_clock(const struct capture *capture)
{
	return capture->mirror->now_ns;
}

uint32_t capture_take_doubts(struct capture *capture)
{
	uint32_t doubts = capture->doubts;

	capture->doubts = 0;
	return doubts;
}

uint32_t *capture_list_processes(const struct capture *capture, size_t *count)
{
	uint32_t *pids = NEW(uint32_t);

	*pids = TARGET;
	*count = !capture->gone;
	return pids;
}

static struct mirror_totals totals_of(const struct story *story)
{
	struct mirror_totals totals;

	assert_true(mirror_totals(story->model, TARGET, &totals));
	return totals;
}

bool capture_request_counts(struct capture *capture, uint32_t pid)
{
	struct mirror_totals truth = totals_of(capture->kernel->story);

	auditor_take_counts(&capture->auditor,
			    &(struct kernel_counts){ .pid = pid,
						     .live_tid = pid,
						     .settled = !capture->in_call,
						     .vmas = truth.vmas,
						     .vm_bytes = truth.vm_bytes });
	return true;
}

static void send_map(struct capture *capture, enum change_cause cause)
{
	struct vma_info vmas[VMAS_EVENT_MAX] = { 0 };
	uint32_t count = 0;

	for (uint64_t at = 0;
	     mirror_next_vma(capture->kernel->story->model, TARGET, at, &vmas[count]);)
		at = vmas[count++].end;
	capture_emit(capture, &(struct event){ .type = EVENT_VMAS,
					       .vmas = { cause, 0, ADDRESS_LIMIT, count, vmas } });
}

bool capture_reread(struct capture *capture, uint32_t pid, struct reread *reread)
{
	assert_int_equal(pid, TARGET);
	if (capture->in_call && !reread->despite_calls)
		return false;
	if (reread->subject == REREAD_VMAS) {
		send_map(capture, reread->cause);
		return true;
	}
	capture->full_scans += !reread->budget;
	for (size_t window = 0; window < TOY_PAGES / WINDOW_PAGES; window++)
		capture_emit(capture, &(struct event){ .type = EVENT_PAGES,
						       .pages = toy_window(capture->kernel, window,
									   reread->cause) });
	return true;
}

void capture_complete_attach(struct capture *capture UNUSED, uint32_t pid UNUSED)
{
}

void capture_drain(struct capture *capture UNUSED)
{
}

void capture_end_thread(struct capture *capture UNUSED, uint32_t pid UNUSED, uint32_t tid UNUSED)
{
}

bool procfs_resident_bytes(uint32_t tid UNUSED, uint64_t *bytes)
{
	*bytes = totals_of(machine.kernel->story).rss_bytes + machine.counter_error;
	return true;
}

bool procfs_has_own_page(uint32_t tid UNUSED, uint64_t address UNUSED)
{
	return machine.has_pages_in_transit;
}

bool procfs_mapped_name(uint32_t tid UNUSED, const struct vma_info *vma, char *name, size_t size)
{
	return snprintf(name, size, "%s", vma->name) > 0;
}

static void tick(void)
{
	machine.mirror->now_ns += NS_PER_SECOND;
	auditor_check(&machine.auditor, false);
}

static void assert_mirrored(void)
{
	struct mirror_totals kernel = totals_of(machine.kernel->story);
	struct mirror_totals mirror = totals_of(machine.mirror);

	assert_memory_equal(&kernel, &mirror, sizeof(kernel));
	for (size_t window = 0; window < TOY_PAGES / WINDOW_PAGES; window++)
		assert_true(
			mirror_agrees(machine.mirror->model,
				      &(struct event){ .type = EVENT_PAGES,
						       .pid = TARGET,
						       .pages = toy_window(machine.kernel, window,
									   CAUSE_AUDIT) }));
}

static int attach(void **state UNUSED)
{
	machine = (struct capture){ .kernel = toy_create(story_begin(NULL, NULL), TOY_PAGES),
				    .mirror = story_begin(NULL, NULL) };
	machine.auditor = (struct auditor){ &machine, machine.mirror->model, .mirrors = true };
	auditor_admits(&machine.auditor, &(struct event){ .type = EVENT_PROCESS, .pid = TARGET });
	toy_mmap(machine.kernel, 0, 1000, RW, 0);
	toy_touch(machine.kernel, 0, 600);
	auditor_read_initial_state(&machine.auditor, TARGET);
	assert_mirrored();
	memset(machine.sent, 0, sizeof(machine.sent));
	machine.full_scans = 0;
	return 0;
}

static int detach(void **state UNUSED)
{
	auditor_clear(&machine.auditor);
	story_end(machine.mirror);
	story_end(machine.kernel->story);
	free(machine.kernel);
	return 0;
}

static void a_true_mirror_costs_no_event_and_no_scan(void **state UNUSED)
{
	const unsigned none[EVENT_TYPES] = { 0 };

	tick();
	tick();
	assert_memory_equal(machine.sent, none, sizeof(none));
	assert_int_equal(machine.full_scans, 0);
}

static void reclaim_is_found_without_a_resync(void **state UNUSED)
{
	toy_reclaim(machine.kernel, 100, 450);
	tick();
	assert_mirrored();
	assert_int_equal(machine.full_scans, 1);
	assert_int_equal(machine.sent[EVENT_RESYNC], 0);
}

static void the_patrol_finds_changes_that_keep_the_size(void **state UNUSED)
{
	toy_reclaim(machine.kernel, 0, 50);
	toy_touch(machine.kernel, 900, 50);
	tick();
	assert_mirrored();
	assert_int_equal(machine.full_scans, 0);
}

static void an_unseen_mapping_is_a_resync(void **state UNUSED)
{
	toy_mmap(machine.kernel, 1200, 10, PROT_READ, 1);
	tick();
	assert_mirrored();
	assert_int_equal(machine.sent[EVENT_RESYNC], 1);
}

static void a_call_under_way_is_left_to_report_itself(void **state UNUSED)
{
	machine.in_call = true;
	toy_munmap(machine.kernel, 0, 500);
	tick();
	tick();
	assert_int_equal(machine.sent[EVENT_RESYNC] + machine.sent[EVENT_PAGES], 0);
	/* But not for ever. */
	tick();
	assert_int_equal(totals_of(machine.mirror).rss_bytes, 100 * PAGE);
}

static void a_page_that_is_being_copied_is_not_taken_for_reclaimed(void **state UNUSED)
{
	machine.has_pages_in_transit = true;
	toy_madvise(machine.kernel, 7, 1, MADV_DONTNEED);
	tick();
	assert_int_equal(totals_of(machine.mirror).rss_bytes, 600 * PAGE);
	machine.has_pages_in_transit = false;
	tick();
	assert_mirrored();
}

static void a_rough_counter_is_reported_once_and_scanned_for_once(void **state UNUSED)
{
	machine.counter_error = 12 * PAGE;
	for (int i = 0; i < 5; i++)
		tick();
	assert_int_equal(machine.sent[EVENT_RSS_CHECK], 1);
	assert_int_equal(machine.full_scans, 1);
	assert_int_equal(number_at(story_table(machine.mirror, "health", "health"), 0,
				   "unexplained_rss_bytes"),
			 12 * PAGE);
}

static void recovery_from_losses_is_prompt_but_paced(void **state UNUSED)
{
	toy_mprotect(machine.kernel, 10, 10, PROT_READ);
	machine.doubts = DOUBT_LOST_VMAS;
	auditor_recover(&machine.auditor);
	assert_mirrored();
	machine.doubts = DOUBT_LOST_VMAS;
	auditor_recover(&machine.auditor);
	assert_int_equal(machine.sent[EVENT_RESYNC], 1);
	machine.mirror->now_ns += NS_PER_SECOND;
	auditor_recover(&machine.auditor);
	assert_int_equal(machine.sent[EVENT_RESYNC], 2);
}

static void one_tick_mends_any_unseen_changes(void **state UNUSED)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20; round++) {
		size_t first = random_below(&seed, TOY_PAGES - 300);

		toy_mmap(machine.kernel, first, 1 + random_below(&seed, 300), RW, 0);
		toy_touch(machine.kernel, random_below(&seed, TOY_PAGES - 300), 300);
		toy_reclaim(machine.kernel, random_below(&seed, TOY_PAGES - 100), 100);
		tick();
		assert_mirrored();
	}
}

#define AUDIT_TEST(test) cmocka_unit_test_setup_teardown(test, attach, detach)

int main(void)
{
	const struct CMUnitTest tests[] = {
		AUDIT_TEST(a_true_mirror_costs_no_event_and_no_scan),
		AUDIT_TEST(reclaim_is_found_without_a_resync),
		AUDIT_TEST(the_patrol_finds_changes_that_keep_the_size),
		AUDIT_TEST(an_unseen_mapping_is_a_resync),
		AUDIT_TEST(a_call_under_way_is_left_to_report_itself),
		AUDIT_TEST(a_page_that_is_being_copied_is_not_taken_for_reclaimed),
		AUDIT_TEST(a_rough_counter_is_reported_once_and_scanned_for_once),
		AUDIT_TEST(recovery_from_losses_is_prompt_but_paced),
		AUDIT_TEST(one_tick_mends_any_unseen_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
