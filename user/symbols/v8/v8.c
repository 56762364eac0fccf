#include "symbols/v8/v8.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/frames/target_memory.h"
#include "symbols/unwind/guess.h"
#include "symbols/v8/compiled.h"
#include "symbols/v8/maglev.h"

/* From the frame pointer. A frame that is not JavaScript's has a number in place of a context. */
#define CONTEXT_SLOT (-8)
#define FUNCTION_SLOT (-16)
#define BYTECODES_SLOT (-32)
#define OFFSET_SLOT (-40)
/* The innermost frame of the interpreter has newer values in these. */
#define BYTECODES_REGISTER 12
#define OFFSET_REGISTER 9

struct v8 {
	struct candidate library;
	struct v8_heap heap;
	enum {
		V8_UNREAD,
		V8_KNOWN,
		V8_UNKNOWN
	} state;
	struct v8_scripts scripts;
	const struct v8_functions *functions; /* of this sample, or NULL */
};

static void *recognise(const struct candidate *candidate)
{
	const char *name = candidate->name;
	bool has_engine =
		strncmp(name, "libnode.so", strlen("libnode.so")) == 0 ||
		(strncmp(name, "node", strlen("node")) == 0 &&
		 (elf_file_section(candidate->elf, ".text") ?: &(GElf_Shdr){ 0 })->sh_size >
			 8 * MIB);

	if (!has_engine || !candidate_is_supported(candidate, "Node.js"))
		return NULL;

	struct v8 *v8 = NEW(struct v8);

	v8->library = *candidate;
	v8->library.name = "node";
	v8->library.elf = elf_file_reopen(candidate->elf);
	v8->state = v8->library.elf ? V8_UNREAD : V8_UNKNOWN;
	candidate_capture(candidate, (struct capture_recipe){ .has_v8 = true });
	return v8;
}

static void release(void *state)
{
	struct v8 *v8 = state;

	elf_file_close((struct elf_file *)v8->library.elf);
	v8_heap_deinit(&v8->heap);
	v8_scripts_clear(&v8->scripts);
	free(v8);
}

static bool is_known(struct v8 *v8)
{
	if (v8->state == V8_UNREAD) {
		const char *fault = v8_heap_init(&v8->heap, &v8->library);

		v8->state = fault ? V8_UNKNOWN : V8_KNOWN;
		if (fault)
			candidate_refuse(&v8->library, "This Node.js shows native frames only: %s.",
					 fault);
	}
	return v8->state == V8_KNOWN;
}

struct frame {
	struct v8 *v8;
	uint64_t address, lowest; /* in generated code, and where its mapping starts; or both 0 */
	bool is_exact;
	uint64_t function, bytecodes;
	int64_t offset; /* from the tagged address of the bytecodes */
};

static void begin(void *state, const struct stack_image *sample)
{
	((struct v8 *)state)->functions =
		image_extra(sample, EXTRA_V8_FUNCTIONS, sizeof(struct v8_functions));
}

/* As it was at the event; 0 unless the probes found the frame. */
static uint64_t captured_shared(const struct v8 *v8, uint64_t function)
{
	for (size_t i = 0; v8->functions && i < MIN(v8->functions->count, V8_MAX_FUNCTIONS); i++)
		if (v8->functions->functions[i].address == function)
			return v8->functions->functions[i]
				.fields[v8->heap.function_shared != V8_FIRST_FIELD];
	return 0;
}

static uint64_t shared_now(const struct v8_heap *heap, uint64_t function)
{
	return v8_field(heap, v8_current(heap, function), heap->function_shared);
}

static uint64_t shared_of(const struct v8 *v8, uint64_t function)
{
	return captured_shared(v8, function) ?: shared_now(&v8->heap, function);
}

static bool runs_bytecodes(const struct v8_heap *heap, uint64_t shared, uint64_t bytecodes)
{
	uint64_t data = v8_field(heap, shared, V8_WORD);
	struct v8_code code;

	if (v8_read_code(heap, data, &code))
		data = code.bytecodes;
	return data && v8_current(heap, data) == v8_current(heap, bytecodes);
}

static bool add_unoptimised(const struct frame *frame, uint64_t bytecodes, int64_t offset,
			    struct code_description *code)
{
	struct v8 *v8 = frame->v8;
	const struct v8_heap *heap = &v8->heap;
	uint64_t shared = v8_current(heap, shared_of(v8, frame->function));

	if (!runs_bytecodes(heap, shared, bytecodes)) /* it has moved, and left no trace */
		shared = shared_now(heap, frame->function);
	return runs_bytecodes(heap, shared, bytecodes) &&
	       v8_add_function(heap, &v8->scripts, shared, v8_character_at(heap, bytecodes, offset),
			       code);
}

static bool is_function_of(const struct frame *frame, uint64_t shared)
{
	const struct v8_heap *heap = &frame->v8->heap;

	return v8_current(heap, shared) ==
		       v8_current(heap, shared_of(frame->v8, frame->function)) ||
	       shared == shared_now(heap, frame->function);
}

static bool read_instructions(void *context, uint64_t address, void *into, size_t size)
{
	return target_read(((const struct v8_heap *)context)->pid, address, into, size);
}

/* The function's code may have moved by less than its length, which would give another line. */
static bool is_in_place(const struct frame *frame)
{
	return frame->is_exact ||
	       follows_call(&(struct code_source){ read_instructions, &frame->v8->heap },
			    frame->address + 1);
}

static bool read_compiled(void *context, struct code_description *description)
{
	const struct frame *frame = context;
	const struct v8_heap *heap = &frame->v8->heap;
	struct v8_code code;

	if (!v8_find_code(heap, frame->address, frame->lowest, &code))
		return false;
	if (code.bytecodes)
		return is_in_place(frame) &&
		       add_unoptimised(frame, code.bytecodes,
				       v8_bytecode_offset(heap, &code, frame->address),
				       description);
	/* Other code may have taken the place of the frame's since the event. */
	if (!is_function_of(frame, v8_own_function(heap, &code)))
		return false;
	return v8_add_maglev(heap, &frame->v8->scripts, &code, frame->address, description) ||
	       v8_add_optimised(heap, &frame->v8->scripts, &code, frame->address, description);
}

static bool read_function(void *context, struct code_description *description)
{
	const struct frame *frame = context;
	struct v8 *v8 = frame->v8;
	uint64_t shared = shared_now(&v8->heap, frame->function);

	/* Either address may be another object's by now, but then the two would not agree. */
	return shared == v8_current(&v8->heap, captured_shared(v8, frame->function)) &&
	       v8_add_function(&v8->heap, &v8->scripts, shared, -1, description);
}

static bool read_interpreted(void *context, struct code_description *description)
{
	const struct frame *frame = context;
	const struct v8_heap *heap = &frame->v8->heap;

	return v8_type(heap, frame->bytecodes) == heap->bytecode_type &&
	       add_unoptimised(frame, frame->bytecodes,
			       MAX(frame->offset + 1 - heap->bytecode_start, 0), description);
}

/* With the function in the key, a stack whose pointers have gone stale spoils no later one. */
static const struct site *compiled_site(struct step *step, struct frame *frame, uint64_t address)
{
	frame->address = address;
	frame->is_exact = address == step->unwinder->ip;
	return step_site(
		step, hash_combine(hash_u64(address), captured_shared(frame->v8, frame->function)),
		read_compiled, frame);
}

static const struct site *interpreted_site(struct step *step, struct frame *frame)
{
	const struct unwinder *unwinder = step->unwinder;
	uint64_t saved_offset = unwinder_slot(unwinder, OFFSET_SLOT);
	bool is_in_registers = unwinder->ip_is_exact &&
			       unwinder_register(unwinder, BYTECODES_REGISTER) == frame->bytecodes;

	if (!v8_is_object(frame->bytecodes) || v8_is_object(saved_offset))
		return NULL;
	frame->offset = is_in_registers ? (int32_t)unwinder_register(unwinder, OFFSET_REGISTER)
					: v8_integer(saved_offset);
	return step_site(step, hash_combine(hash_u64(frame->bytecodes), frame->offset),
			 read_interpreted, frame);
}

/* Code that has moved or been thrown away has no tables. The frame still has its function. */
static const struct site *site_without_line(struct step *step, struct frame *frame)
{
	uint64_t shared = captured_shared(frame->v8, frame->function);

	return step_site(step, hash_combine(hash_u64(frame->function), shared), read_function,
			 frame);
}

/* A built-in that has no frame of its own leaves the frame pointer at its caller's. */
static const struct site *caller_of_leaf(struct step *step, struct frame *frame)
{
	const struct unwinder *unwinder = step->unwinder;
	uint64_t return_address = 0;

	frame->lowest = 0;
	return unwinder->ip_is_exact &&
			       unwinder_read(unwinder, unwinder->registers[ARCH_STACK_POINTER],
					     &return_address) &&
			       return_address != unwinder_slot(unwinder, V8_WORD)
		       ? compiled_site(step, frame, return_address - 1)
		       : NULL;
}

/* By a perf map. */
static bool is_named(const struct site *site)
{
	return site && strstr(code_outer_frame(&site->code), " (");
}

/* V8's own machine code has no unwind tables, which tells its frames from those of C++. */
static void name(void *state, struct step *step)
{
	const struct unwinder *unwinder = step->unwinder;
	struct frame frame = { .v8 = state,
			       .lowest = step->vma->start,
			       .function = unwinder_slot(unwinder, FUNCTION_SLOT),
			       .bytecodes = unwinder_slot(unwinder, BYTECODES_SLOT) };

	if (step->rule || !v8_is_object(unwinder_slot(unwinder, CONTEXT_SLOT)) ||
	    !v8_is_object(frame.function) || !is_known(state))
		return;

	const struct site *site = step->is_generated
					  ? compiled_site(step, &frame, unwinder_address(unwinder))
					  : caller_of_leaf(step, &frame);

	site = site ?: interpreted_site(step, &frame);
	if (!site && step->is_generated && !is_named(step->shown))
		site = site_without_line(step, &frame);
	step->shown = site ?: step->shown;
}

const struct runtime v8_runtime = {
	.recognise = recognise, .release = release, .begin = begin, .name = name, .reads_late = true
};
