/*
 * How full the ring may be for a record of each priority.
 *
 * An attach or an audit asks the kernel many questions, and each answer queues behind the backlog.
 * If the probes outrun the reader, every one of them waits for a full ring, and ticks and signals
 * wait for minutes. So a round of the main loop that drags on gives what is overflowing anyway
 * only a small part of the ring, until the next round begins.
 */
#pragma once

#include "capture/load/probes.h"

struct backlog {
	struct shared_state *shared;
	uint64_t ring_bytes;
	bool wants_all_stacks, watches_heap;
	uint64_t round_began_ns;
	uint64_t position_when_asked;
	bool has_overflowed; /* since then */
	uint64_t report_ns;  /* how long the latest one took */
};

void backlog_init(struct backlog *backlog, const struct probes *probes, enum stack_mode stacks);
void backlog_begin_round(struct backlog *backlog, uint64_t now_ns);
/* Before each drain, with the bytes that are waiting. */
void backlog_observe(struct backlog *backlog, uint64_t bytes, uint64_t now_ns);
/* Until the next round, for a backlog that has been moved out of the ring. */
void backlog_shed_stacks(struct backlog *backlog);
/*
 * Whether the ring could fill during the next report: records have come fast since this was last
 * asked, or reports are slow enough for a sudden flood to do it. It is false if the reader has not
 * kept up, as more room would only let it fall further behind.
 */
bool backlog_wants_room(struct backlog *backlog, uint64_t ring_position);
