/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The target's own functions. Each entry leaves a mark under its stack pointer, by which the return
 * instruction of whatever it has jumped to in the meantime knows the call that it ends.
 */
#include "bpf/calls/arch.h"
#include "bpf/calls/send.h"

#define GO_STACK_TOP (1ULL << 40)

struct frame {
	__u64 pid, context, stack_pointer;
};

struct mark {
	__u64 return_address; /* tells it from the mark of a call that an exception has unwound */
	__u64 entered_ns;
	__u32 function;
	bool again;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 65536);
	__type(key, struct frame);
	__type(value, struct mark);
} marks SEC(".maps");

/* A goroutine changes threads and its stack moves, but the distance from the top holds. */
static __always_inline void place_on_goroutine(struct frame *frame, __u64 goroutine)
{
	struct {
		__u64 low, high;
	} stack;

	if (bpf_probe_read_user(&stack, sizeof(stack), (const void *)goroutine) ||
	    frame->stack_pointer < stack.low || frame->stack_pointer >= stack.high)
		return;
	frame->context = goroutine;
	frame->stack_pointer += GO_STACK_TOP - stack.high;
}

static __always_inline struct mark *find_mark(const struct frame *frame, __u64 return_address)
{
	struct mark *mark = bpf_map_lookup_elem(&marks, frame);

	return mark && mark->return_address == return_address ? mark : NULL;
}

/* Returns false if the call was open already. */
static __always_inline bool mark_entry(const struct frame *frame, __u64 return_address,
				       union site_cookie site)
{
	struct mark *old = find_mark(frame, return_address);
	struct mark new = { return_address, bpf_ktime_get_ns(), site.function,
			    site.roles & SITE_LOOP };
	bool resumes = old && old->again && old->function == new.function;

	if (resumes)
		new.entered_ns = old->entered_ns;
	if (old)
		*old = new;
	else
		bpf_map_update_elem(&marks, frame, &new, BPF_ANY);
	return !resumes;
}

/* Says whose call ends; the function is 0 if none does. */
static __always_inline void take_mark(const struct frame *frame, struct function_record *exit)
{
	const struct mark *mark = find_mark(frame, exit->return_address);

	if (!mark)
		return;
	exit->function = mark->function;
	exit->duration_ns = bpf_ktime_get_ns() - mark->entered_ns;
	bpf_map_delete_elem(&marks, frame);
}

SEC("uprobe")
int on_site(struct registers *registers)
{
	union site_cookie site = { .value = bpf_get_attach_cookie(registers) };
	struct sender sender = current_sender();

	keep_own_stack(registers);
	/* Processes that share an address space run each other's probes. */
	if (sender.pid != site.pid || !current_is_target())
		return 0;

	struct frame frame = { .pid = sender.pid, .stack_pointer = REGISTERS_SP(registers) };

	if (site.roles & SITE_GO)
		place_on_goroutine(&frame, REGISTERS_GOROUTINE(registers));

	struct function_record call = { .context = frame.context,
					.stack_pointer = frame.stack_pointer,
					.return_address = return_address_in(registers),
					.function = site.function };

	if (site.roles & SITE_ENTRY && mark_entry(&frame, call.return_address, site))
		send_call(sender, &call);
	if (site.roles & SITE_AGAIN) {
		struct mark *mark = find_mark(&frame, call.return_address);

		if (mark)
			mark->again = true;
	}
	if (site.roles & SITE_EXIT && !switches.followed_imports[site.import]) {
		call.is_exit = true;
		take_mark(&frame, &call);
		if (call.function)
			send_call(sender, &call);
	}
	return 0;
}
