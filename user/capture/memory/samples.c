#include "capture/memory/samples.h"

#include "capture/memory/registers.h"
#include "capture/memory/stack_ids.h"
#include "capture/ring/emit.h"
#include "symbols/stacks.h"

static void emit(void *capture, struct event *event)
{
	capture_emit(capture, event);
}

static void set_recipe(void *context, uint32_t pid, const struct capture_recipe *recipe)
{
	const struct capture *capture = context;
	const struct traced_process *process = processes_find(capture, pid);

	if (process)
		probe_map_put(&capture->probes.recipes, &process->kernel_tgid, recipe);
}

int samples_open(struct capture *capture, struct error *error)
{
	if (capture->options.stacks == STACKS_NONE)
		return 0;
	capture->stacks = stacks_create(capture->options.vma_finder);
	stacks_set_listener(capture->stacks,
			    (struct symbols_listener){ emit, set_recipe, capture });
	return capture->options.debuginfod ? stacks_use_servers(capture->stacks, error) : 0;
}

void decode_extra(struct capture *capture, const struct record *header)
{
	const struct extra_record *record = (const void *)header;

	stacks_note_extra(capture->stacks, header->pid, header->tid, record->bytes, record->size);
}

/* Unwinds now, while the bytes are in the ring. */
void decode_stack(struct capture *capture, const struct record *header)
{
	const struct stack_record *record = (const void *)header;
	struct stack_image sample = { .pid = header->pid,
				      .tid = header->tid,
				      .time_ns = capture->now_ns,
				      .ip_is_exact = !record->after_call };
	struct event event = { .type = EVENT_STACK };
	bool is_new = false;

	stack_ids_recycle(capture);
	registers_to_sample(record->registers, &sample);

	uint64_t below_pointer = MIN(sample.sp - record->base, record->size);

	sample.bytes = record->bytes + below_pointer;
	sample.size = record->size - below_pointer;

	uintptr_t id = stacks_identify(capture->stacks, &sample, &event.stack_definition, &is_new);

	if (is_new)
		capture_emit(capture, &event);
	if (id)
		id_map_put(&capture->sampled_stacks, header->tid, (void *)id);
	else
		id_map_remove(&capture->sampled_stacks, header->tid);
}

void samples_claim(struct capture *capture, struct event *event, const struct record *header)
{
	if (!header->stack_weight)
		return;
	event->stack = (uintptr_t)id_map_remove(&capture->sampled_stacks, header->tid);
	event->stack_weight = event->stack ? header->stack_weight : 0;
}
