/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The blocks of malloc and its kin. Every call meets a probe, so the probes know exactly where
 * blocks start in each page. Only a sample of the blocks has records and stacks.
 */
#include "bpf/calls/arch.h"
#include "bpf/core/errand.h"
#include "bpf/stack/stack.h"

#define SAMPLE_PERIOD_NS (1000000000 / 30000)
#define BURST_NS 100000000
#define CALM_NS 50000000  /* after which a site's rate is doubled again */
#define HASTE_NS 2000000  /* before which it is not halved again */
#define LEAST_SAMPLES 512 /* no sample stands for more than this part of all from its site */
#define SITES 1024
#define DEEPEST_NESTING_BYTES 16384
/* Beyond this many live samples, each step more halves the chance of a small block. */
#define UNHURRIED_SAMPLES 65536
#define SAMPLES_PER_STEP 16384
#define FIRST_STEP_BYTES 64ULL

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, HEAP_MAX_PAGES);
	__type(key, struct heap_key);
	__type(value, struct heap_page);
} heap_pages SEC(".maps");
DEFINE_ERRAND(heap_pages)

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, HEAP_MAX_SAMPLES);
	__type(key, struct heap_key);
	__type(value, bool);
} heap_samples SEC(".maps");
DEFINE_ERRAND(heap_samples)

/* Each calling place has its own rate, so that a busy one does not thin out the others. */
static struct heap_site {
	__u64 period_bytes, changed_ns, allocated_bytes;
} heap_sites[SITES];

static __u64 sample_due_ns;

static __always_inline __u64 *start_word(const struct thread *thread, __u64 address, bool make)
{
	struct heap_key key = { thread->image, address & ~(HEAP_PAGE_BYTES - 1) };
	struct heap_page *page = bpf_map_lookup_elem(&heap_pages, &key);

	if (!page && make) {
		if (!bpf_map_update_elem(&heap_pages, &key, &(struct heap_page){ 0 }, BPF_NOEXIST))
			__sync_fetch_and_add(&shared.heap_pages, 1);
		page = bpf_map_lookup_elem(&heap_pages, &key);
		shared.heap_was_full |= !page;
	}
	return page ? &page->starts[address % HEAP_PAGE_BYTES / HEAP_GRAIN / 64] : NULL;
}

static __always_inline __u64 start_bit(__u64 address)
{
	return 1ULL << address / HEAP_GRAIN % 64;
}

static __always_inline bool send_block(const struct thread *thread, __u64 address, __u64 size,
				       __u64 period_bytes, bool has_stack)
{
	struct heap_block_record *record =
		ring_reserve(sizeof(*record), period_bytes ? PRIORITY_ACTIVITY : PRIORITY_MAPPINGS);

	if (!record) {
		count_loss(LOSS_CALLS, LOSS_RING_FULL);
		return false;
	}
	record_begin(record, RECORD_HEAP_BLOCK, thread->id);
	record->header.time_ns = bpf_ktime_get_ns();
	record->header.stack_weight = has_stack;
	record->key = (struct heap_key){ thread->image, address };
	record->size = size;
	record->period_bytes = period_bytes;
	ring_submit(record);
	return true;
}

GLOBAL int forget_block(const struct thread *thread, __u64 address)
{
	if (!thread || !address)
		return 0;

	struct heap_key key = { thread->image, address };
	__u64 *word = start_word(thread, address, false);

	if (word)
		__sync_fetch_and_and(word, ~start_bit(address));
	/* The look-up takes no lock, and most blocks were not picked. */
	if (!bpf_map_lookup_elem(&heap_samples, &key) || bpf_map_delete_elem(&heap_samples, &key))
		return 0;
	__sync_fetch_and_add(&shared.heap_samples, -1);
	return send_block(thread, address, 0, 0, false);
}

static __always_inline __u64 least_period(void)
{
	__s64 surplus = shared.heap_samples - UNHURRIED_SAMPLES;

	return surplus > 0 ? FIRST_STEP_BYTES << (__u64)surplus / SAMPLES_PER_STEP : 1;
}

/*
 * Returns the period with which a block is picked, or 0. The period depends on earlier calls alone,
 * so the estimates have no bias. Races between CPUs only blur the pace.
 */
GLOBAL __u64 pick_block(__u64 site_hash, __u64 size)
{
	struct heap_site *site = &heap_sites[site_hash % SITES];
	__u64 now_ns = bpf_ktime_get_ns();
	__u64 calm_times = (now_ns - site->changed_ns) / CALM_NS;

	if (calm_times) {
		site->period_bytes >>= MIN(calm_times, 63);
		site->changed_ns = now_ns;
	}

	__u64 period =
		MAX(MIN(site->period_bytes, site->allocated_bytes / LEAST_SAMPLES), least_period());

	site->allocated_bytes += size;
	if (size < period &&
	    ((__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32()) % period >= MAX(size, 1))
		return 0;
	sample_due_ns = MIN(MAX(sample_due_ns, now_ns) + SAMPLE_PERIOD_NS, now_ns + BURST_NS);
	if (now_ns - site->changed_ns >= HASTE_NS &&
	    (sample_due_ns == now_ns + BURST_NS ||
	     !ring_has_room(0, PRIORITY_MINOR_FAULT_STACKS))) {
		site->period_bytes = MIN(2 * MAX(period, size), HEAP_MAX_BYTES);
		site->changed_ns = now_ns;
		sample_due_ns -= BURST_NS / 16;
	}
	return period;
}

GLOBAL int mark_block(const struct thread *thread, __u64 address)
{
	__u64 *word = thread ? start_word(thread, address, true) : NULL;

	/* If it was there, its end went unseen. */
	return word && __sync_fetch_and_or(word, start_bit(address)) & start_bit(address);
}

static __always_inline void note_block(struct thread *thread, __u64 address, __u64 sp)
{
	const struct heap_call *call = &thread->heap_call;
	struct heap_key key = { thread->image, address };

	if (mark_block(thread, address)) {
		forget_block(thread, address);
		mark_block(thread, address);
	}

	/* The depth tells apart the callers of a wrapper. */
	__u64 period = pick_block(mix(mix(0, call->caller), sp % PAGE_BYTES), call->size);

	if (!period)
		return;
	if (bpf_map_update_elem(&heap_samples, &key, &(bool){ true }, BPF_ANY))
		count_loss(LOSS_CALLS, LOSS_KERNEL_BUSY);
	else if (send_block(thread, address, call->size, period,
			    settings.stacks && send_stack(thread, false)))
		__sync_fetch_and_add(&shared.heap_samples, 1);
	else
		bpf_map_delete_elem(&heap_samples, &key);
}

static __always_inline struct thread *watched_thread(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	shared.cpus[task->thread_info.cpu % CPU_SLOTS].heap_calls++;
	return !shared.heap_is_stopped && is_target(task->tgid) ? thread_of(task, LOSS_CALLS)
								: NULL;
}

/* An exception leaves a call with no return, and what runs next overwrites its frame. */
static __always_inline bool is_inside(const struct heap_call *call, __u64 sp)
{
	return call->sp - sp - 1 < DEEPEST_NESTING_BYTES &&
	       (call->diverted[0].value || user_word(call->sp) == call->word_at_sp);
}

static __always_inline __u64 size_asked(enum heap_shape shape, const __u64 *arguments)
{
	if (shape == HEAP_SIZE || shape == HEAP_COUNT_SIZE)
		return arguments[0] * (shape == HEAP_SIZE ? 1 : arguments[1]);
	if (shape == HEAP_RESULT_ALIGNMENT_SIZE)
		return arguments[2];
	return arguments[1] * (shape == HEAP_OLD_COUNT_SIZE ? arguments[2] : 1);
}

SEC("uprobe")
int on_heap_entry(void *context)
{
	const struct registers *registers = context;
	const __u64 arguments[] = FUNCTION_ARGUMENTS(registers);
	struct thread *thread = watched_thread();
	__u64 cookie = bpf_get_attach_cookie(context);
	enum heap_shape shape = cookie & ~HEAP_IS_DIVERTED;
	__u64 sp = REGISTERS_SP(registers);

	keep_own_stack(context);
	if (!thread)
		return 0;
	/* Now, since another thread may be given the address before this call returns. */
	if (shape == HEAP_FREE || shape >= HEAP_OLD_SIZE)
		forget_block(thread, arguments[0]);
	if (shape == HEAP_FREE)
		return 0;

	struct heap_call *call = &thread->heap_call;
	struct return_slot slot = { REGISTERS_RETURN_SLOT(registers),
				    return_address_in(registers) };
	struct return_slot diverted = cookie & HEAP_IS_DIVERTED ? slot : (struct return_slot){ 0 };

	if (is_inside(call, sp)) {
		if (diverted.address != call->diverted[1].address)
			call->diverted[1] = diverted;
		return 0;
	}
	if (call->sp == sp && call->diverted[0].value) /* a jump from one function to another */
		return 0;
	*call = (struct heap_call){
		.sp = sp,
		.word_at_sp = diverted.value ? 0 : user_word(sp),
		.size = size_asked(shape, arguments),
		.result_address = shape == HEAP_RESULT_ALIGNMENT_SIZE ? arguments[0] : 0,
		.caller = slot.value,
		.diverted = { diverted },
	};
	return 0;
}

/* After a diverted return, or else on a return instruction. */
SEC("uprobe")
int on_heap_return(void *context)
{
	const struct registers *registers = context;
	struct thread *thread = watched_thread();
	bool was_diverted = bpf_get_attach_cookie(context) & HEAP_IS_DIVERTED;
	__u64 sp = REGISTERS_SP(registers) - (was_diverted ? RETURN_SLOT_BYTES : 0);
	__u64 result = REGISTERS_RESULT(registers);

	keep_own_stack(context);
	if (!thread)
		return 0;

	struct heap_call *call = &thread->heap_call;

	if (sp >= call->diverted[1].address)
		call->diverted[1] = (struct return_slot){ 0 };
	if (sp < call->sp)
		return 0;
	if (call->result_address)
		result = (__u32)result ? 0 : user_word(call->result_address);
	call->has_returned = was_diverted;
	if (sp == call->sp && result && call->size <= HEAP_MAX_BYTES)
		note_block(thread, result, sp);
	*call = (struct heap_call){ 0 };
	return 0;
}
