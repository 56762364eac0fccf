#include "log/workloads.h"

#include "base/macros.h"
#include "unit.h"

#define BASE UINT64_C(0x7f3a12400000)
#define PAGE (4 * KIB)
#define PID 4200

/* A quarter either way, and now and then twenty times as long. */
static uint64_t about(uint64_t *seed, uint64_t usual_ns)
{
	*seed += 0x9e3779b97f4a7c15;

	uint64_t noise = hash_u64(*seed);
	uint64_t span = noise % 64 ? usual_ns / 2 : 20 * usual_ns;

	return usual_ns * 3 / 4 + ((noise >> 32) * span >> 32);
}

/* One fault in 64 has a latency and a stack. */
static void send_faults(const struct event_sink *sink, unsigned steps, unsigned threads)
{
	struct event event = { .type = EVENT_FAULT, .pid = PID };
	uint64_t next[2] = { BASE, BASE + 64 * GIB };
	uint64_t seed = 1;

	for (unsigned step = 0; step < steps; step++) {
		bool sampled = step % 64 == 0;

		event.time_ns += about(&seed, 3700 / threads);
		event.cpu = threads > 1 && hash_u64(step) % 8 ? !event.cpu : event.cpu;
		event.tid = PID + event.cpu;
		event.stack = sampled;
		event.stack_weight = 64 * sampled;
		event.fault =
			(struct fault_event){ .address = next[event.cpu] += PAGE,
					      .flags = FAULT_WRITTEN,
					      .entry_shift = 12,
					      .latency_ns = sampled ? about(&seed, 2500) : 0 };
		event_send(sink, &event);
	}
}

void sequential_faults(const struct event_sink *sink, unsigned steps)
{
	send_faults(sink, steps, 1);
}

void faults_on_two_threads(const struct event_sink *sink, unsigned steps)
{
	send_faults(sink, steps, 2);
}

void cached_preads(const struct event_sink *sink, unsigned steps)
{
	struct event event = { .type = EVENT_IO_CALL,
			       .pid = PID,
			       .tid = PID,
			       .cpu = 1,
			       .io_call = { IO_CALL_PREAD64, 0, 3, NO_DESCRIPTOR, PAGE, 0 } };
	uint64_t seed = 2;

	for (unsigned step = 0; step < steps; step++) {
		event.io_call.latency_ns = about(&seed, 900);
		event.time_ns += event.io_call.latency_ns + about(&seed, 600);
		event_send(sink, &event);
	}
}

struct caller {
	const struct event_sink *sink;
	uint64_t seed;
	struct event call, change;
};

static void send_call(struct caller *caller, enum map_call call, const struct vma_info vmas[3])
{
	struct event *event = &caller->call;

	event->type = EVENT_MAP_CALL;
	event->pid = event->tid = caller->change.pid = caller->change.tid = PID;
	event->cpu = event->stack_weight = 1;
	event->stack = 1 + call;
	event->map_call = (struct map_call_event){ .call = call,
						   .address = vmas[1].start,
						   .length = vmas[1].end - vmas[1].start,
						   .protection = vmas[1].flags,
						   .latency_ns = about(&caller->seed, 3000),
						   .instruction = BASE + GIB + 0x130 * call };
	event->time_ns += event->map_call.latency_ns + about(&caller->seed, 1500);
	event_send(caller->sink, event);
	caller->change.type = EVENT_VMAS;
	caller->change.time_ns = event->time_ns;
	caller->change.vmas =
		(struct vmas_event){ CAUSE_CALL, vmas[0].start, vmas[2].end, 3, vmas };
	event_send(caller->sink, &caller->change);
}

void mapping_loop(const struct event_sink *sink, unsigned steps)
{
	struct caller caller = { .sink = sink };
	struct vma_info vmas[] = {
		{ BASE, BASE + 6 * PAGE, 0x1cf000, VMA_READ | VMA_FILE, DEVICE_NUMBER(259, 2),
		  1311768, "/usr/lib/x86_64-linux-gnu/libc.so.6" },
		{ BASE + 6 * PAGE, BASE + 22 * PAGE, 0, VMA_READ, 0, 0, "" },
		{ BASE + 22 * PAGE, BASE + 23 * PAGE, 0, VMA_READ | VMA_FILE, DEVICE_NUMBER(259, 2),
		  1311702, "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" },
	};

	for (unsigned step = 0; step < steps; step++) {
		vmas[1].flags ^= VMA_WRITE;
		send_call(&caller, step % 3, vmas);
	}
}

void scattered_protections(const struct event_sink *sink, unsigned steps)
{
	struct caller caller = { .sink = sink };

	for (unsigned step = 0; step < steps; step++) {
		uint64_t page = BASE + hash_u64(step) % 30000 * 2 * PAGE;
		const struct vma_info vmas[] = {
			{ page - PAGE, page, 0, VMA_READ | VMA_WRITE, 0, 0, "" },
			{ page, page + PAGE, 0, step % 2 ? VMA_READ : 0, 0, 0, "" },
			{ page + PAGE, page + 2 * PAGE, 0, VMA_READ | VMA_WRITE, 0, 0, "" },
		};

		send_call(&caller, MAP_CALL_MPROTECT, vmas);
	}
}
