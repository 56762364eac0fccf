#include "capture/ring/losses.h"

#include "capture/ring/emit.h"
#include "capture/ring/state.h"

static const uint32_t doubts_after[LOSS_KINDS] = {
	[LOSS_TASKS] = DOUBT_LOST_VMAS | DOUBT_PAGES | DOUBT_THREADS,
	[LOSS_MAPPINGS] = DOUBT_LOST_VMAS | DOUBT_PAGES,
	[LOSS_FAULTS] = DOUBT_PAGES,
};

static bool send_new(struct capture *capture, enum loss_kind kind, enum loss_cause cause)
{
	struct losses *losses = capture->losses;
	uint64_t total =
		__atomic_load_n(&capture->probes.shared->lost[kind][cause], __ATOMIC_RELAXED) +
		(cause == LOSS_KERNEL_BUSY ? losses->misses[kind] : 0);

	if (total == losses->sent[kind][cause])
		return false;
	capture_emit(capture,
		     &(struct event){ .type = EVENT_LOSS,
				      .loss = { kind, cause, total - losses->sent[kind][cause] } });
	losses->sent[kind][cause] = total;
	losses->tasks_in_doubt |= kind == LOSS_TASKS;
	capture->doubts |= doubts_after[kind];
	return true;
}

static bool has_changed(uint64_t *seen, const __u64 *counter)
{
	uint64_t before = *seen;

	*seen = __atomic_load_n(counter, __ATOMIC_RELAXED);
	return *seen != before;
}

bool losses_send(struct capture *capture)
{
	const struct shared_state *shared = capture->probes.shared;
	bool io_was_lost = false;

	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		send_new(capture, kind, LOSS_KERNEL_BUSY);
		if (send_new(capture, kind, LOSS_RING_FULL))
			io_was_lost |= kind == LOSS_FILE_IO || kind == LOSS_BLOCK_IO;
	}
	if (has_changed(&capture->losses->skipped_ranges, &shared->skipped_ranges))
		capture->doubts |= DOUBT_VMAS;
	if (has_changed(&capture->losses->collapses, &shared->collapses))
		capture->doubts |= DOUBT_PAGES;
	return io_was_lost;
}

void losses_count_misses(struct capture *capture, uint64_t of_calls, uint64_t of_faults)
{
	struct losses *losses = capture->losses;
	struct skips skips = probes_count_skips(&capture->probes);

	skips.lost[LOSS_CALLS] = of_calls;
	skips.lost[LOSS_FAULTS] += of_faults;
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++)
		losses->misses[kind] = MAX(losses->misses[kind], skips.lost[kind]);
	if (skips.unsure > losses->unsure_skips)
		capture->doubts |= DOUBT_VMAS;
	losses->unsure_skips = skips.unsure;
}
