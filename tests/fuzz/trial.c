#include "trial.h"

#include "symbols/frames/target_memory.h"

#define STACK_BYTES 96
#define BELOW_FRAME_POINTER 64

bool trial_begin(struct trial *trial, const struct runtime *runtime, const char *name,
		 struct elf_file *library)
{
	*trial = (struct trial){ .runtime = runtime, .library = library };
	trial->state =
		runtime->recognise(&(struct candidate){ 1, name, library, 0, &trial->listener });
	return trial->state;
}

void trial_name(struct trial *trial, struct stack_image sample, uint64_t frame_pointer)
{
	uint8_t stack[STACK_BYTES];
	struct unwinder unwinder;
	struct step step = { &trial->trail, &trial->sites, &unwinder,
			     &(struct vma_info){ .start = 1, .name = "" }, .is_generated = true };

	sample.sp = frame_pointer - BELOW_FRAME_POINTER;
	sample.bytes = stack;
	sample.size = sizeof(stack);
	sample.registers[ARCH_FRAME_POINTER] = frame_pointer;
	target_read(1, sample.sp, stack, sizeof(stack));
	unwinder_init(&unwinder, &sample);
	target_begin_reading();
	if (trial->runtime->begin)
		trial->runtime->begin(trial->state, &sample);
	trial->runtime->name(trial->state, &step);
	if (step.shown)
		trail_add(&trial->trail, step.shown);
	unwinder_step(&unwinder, step.rule);
	if (trial->runtime->finish)
		trial->runtime->finish(trial->state, &step);
	target_end_reading();
}

void trial_end(struct trial *trial, const char *expected)
{
	made_up_expect(&trial->trail, expected);
	if (trial->state)
		trial->runtime->release(trial->state);
	sites_clear(&trial->sites);
	elf_file_close(trial->library);
}
