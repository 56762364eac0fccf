#include "capture/ring/losses.h"

#include <bpf/bpf.h>

#include "capture/calls/probing.h"
#include "capture/ring/requests.h"
#include "capture/task/processes.h"

static const uint32_t doubts_after[LOSS_KINDS] = {
	[LOSS_TASKS] = DOUBT_LOST_VMAS | DOUBT_PAGES | DOUBT_THREADS,
	[LOSS_MAPPINGS] = DOUBT_LOST_VMAS | DOUBT_PAGES,
	[LOSS_FAULTS] = DOUBT_PAGES,
};

static void send_missed_total(struct capture *capture, const struct missed_key *key,
			      const struct missed_total *total)
{
	uint64_t id = hash_bytes(key, sizeof(*key));
	struct missed_total *sent = id_map_get(&capture->losses.missed_io, id);

	if (!sent)
		id_map_put(&capture->losses.missed_io, id, sent = NEW(struct missed_total));
	if (total->count == sent->count && total->bytes == sent->bytes)
		return;
	if (key->disk)
		devices_introduce(capture, key->disk);
	capture_emit(capture, &(struct event){
				      .type = EVENT_MISSED_IO,
				      .pid = key->pid,
				      .missed_io = { key->disk, key->kind, key->write,
						     total->count - sent->count,
						     total->bytes - sent->bytes },
			      });
	*sent = *total;
}

/* An entry is deleted only once its process is gone, as a probe could be adding to it. */
static void send_missed_io(struct capture *capture)
{
	ARRAY(struct missed_key) finished = { 0 };
	int map = capture->probes.missed_io;
	struct missed_total total;
	struct missed_key key;

	for (const void *previous = NULL; bpf_map_get_next_key(map, previous, &key) == 0;
	     previous = &key) {
		if (bpf_map_lookup_elem(map, &key, &total) == 0)
			send_missed_total(capture, &key, &total);
		if (key.pid && !processes_find(capture, key.pid))
			ARRAY_PUSH(&finished, key);
	}
	ARRAY_FOR_EACH(old, &finished) {
		bpf_map_delete_elem(map, old);
		free(id_map_remove(&capture->losses.missed_io, hash_bytes(old, sizeof(*old))));
	}
	ARRAY_FREE(&finished);
}

static bool send_new(struct capture *capture, enum loss_kind kind, enum loss_cause cause)
{
	struct losses *losses = &capture->losses;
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

void losses_send(struct capture *capture)
{
	const struct shared_state *shared = capture->probes.shared;
	bool io_was_lost = false;

	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		send_new(capture, kind, LOSS_KERNEL_BUSY);
		if (send_new(capture, kind, LOSS_RING_FULL))
			io_was_lost |= kind == LOSS_FILE_IO || kind == LOSS_BLOCK_IO;
	}
	if (io_was_lost)
		send_missed_io(capture);
	if (has_changed(&capture->losses.skipped_ranges, &shared->skipped_ranges))
		capture->doubts |= DOUBT_VMAS;
	if (has_changed(&capture->losses.collapses, &shared->collapses))
		capture->doubts |= DOUBT_PAGES;
}

void losses_count_misses(struct capture *capture)
{
	struct losses *losses = &capture->losses;
	struct skips skips = probes_count_skips(&capture->probes);

	skips.lost[LOSS_CALLS] = probing_count_misses(capture);
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++)
		losses->misses[kind] = MAX(losses->misses[kind], skips.lost[kind]);
	if (skips.unsure > losses->unsure_skips)
		capture->doubts |= DOUBT_VMAS;
	losses->unsure_skips = skips.unsure;
}

void losses_recover_tasks(struct capture *capture)
{
	ARRAY(struct exit_record) exits = { 0 };
	struct exit_record exit;

	if (!capture->losses.tasks_in_doubt)
		return;
	while (bpf_map_lookup_and_delete_elem(capture->probes.parked_exits, NULL, &exit) == 0)
		ARRAY_PUSH(&exits, exit);
	/* An exit must come after whatever its process did get into the ring. */
	capture_drain_ring(capture);
	ARRAY_FOR_EACH(parked, &exits)
		decode_exit(capture, &parked->header);
	ARRAY_FREE(&exits);
	capture->losses.tasks_in_doubt = false;
	if (request_run(capture, EVERY_TASK,
			&(struct audit_request){ .type = REQUEST_ROLL_CALL }) == STATUS_MORE)
		capture->losses.tasks_in_doubt = true;
}
