#include "symbols/v8/v8.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbols/v8/compiled.h"
#include "symbols/v8/positions.h"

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
	uint64_t function, bytecodes;
	int64_t offset; /* from the tagged address of the bytecodes */
};

static void begin(void *state, const struct stack_image *sample)
{
	((struct v8 *)state)->functions =
		image_extra(sample, EXTRA_V8_FUNCTIONS, sizeof(struct v8_functions));
}

/* As it was at the event, if the probes found the frame. */
static uint64_t shared_of(const struct v8 *v8, uint64_t function)
{
	for (size_t i = 0; v8->functions && i < MIN(v8->functions->count, V8_MAX_FUNCTIONS); i++)
		if (v8->functions->functions[i].address == function)
			return v8->functions->functions[i]
				.fields[v8->heap.function_shared != V8_FIRST_FIELD];
	return v8_field(&v8->heap, function, v8->heap.function_shared);
}

static bool runs_bytecodes(const struct v8_heap *heap, uint64_t shared, uint64_t bytecodes)
{
	uint64_t data = v8_field(heap, shared, V8_WORD);
	struct v8_code code;

	return data == bytecodes ||
	       (v8_read_code(heap, data, &code) && code.bytecodes == bytecodes);
}

static bool add_unoptimised(const struct frame *frame, uint64_t bytecodes, int64_t offset,
			    struct code_description *code)
{
	struct v8 *v8 = frame->v8;
	const struct v8_heap *heap = &v8->heap;
	uint64_t shared = shared_of(v8, frame->function);

	if (!runs_bytecodes(heap, shared, bytecodes))
		return false;

	size_t size = 0;
	AUTO_FREE uint8_t *table = v8_bytes(
		heap,
		v8_field(heap, bytecodes, (heap->bytecode_wrapper ? 3 : 4) * (int64_t)V8_WORD),
		&size);

	return v8_add_function(heap, &v8->scripts, shared,
			       table && offset >= 0
				       ? v8_position_at(cursor_over(table, size), offset).character
				       : -1,
			       code);
}

static bool read_compiled(void *context, struct code_description *description)
{
	const struct frame *frame = context;
	const struct v8_heap *heap = &frame->v8->heap;
	struct v8_code code;

	if (!v8_find_code(heap, frame->address, frame->lowest, &code))
		return false;
	if (code.bytecodes)
		return add_unoptimised(frame, code.bytecodes,
				       v8_bytecode_offset(heap, &code, frame->address),
				       description);
	if (v8_add_optimised(heap, &frame->v8->scripts, &code, frame->address, description))
		return true;
	/* Code that has been thrown away since loses its tables. The frame still has its function.
	 */
	return !description->frames.count && frame->lowest &&
	       v8_add_function(heap, &frame->v8->scripts, shared_of(frame->v8, frame->function), -1,
			       description);
}

static bool read_interpreted(void *context, struct code_description *description)
{
	const struct frame *frame = context;
	const struct v8_heap *heap = &frame->v8->heap;

	return v8_type(heap, frame->bytecodes) == heap->bytecode_type &&
	       add_unoptimised(frame, frame->bytecodes,
			       MAX(frame->offset + 1 - heap->bytecode_start, 0), description);
}

static const struct site *compiled_site(struct step *step, struct frame *frame, uint64_t address)
{
	frame->address = address;
	return step_site(step, address, read_compiled, frame);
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

/* V8's own machine code has no unwind tables, which tells its frames from those of C++. */
static void name(void *state, struct step *step)
{
	const struct unwinder *unwinder = step->unwinder;
	struct frame frame = { state,
			       0,
			       step->vma->start,
			       unwinder_slot(unwinder, FUNCTION_SLOT),
			       unwinder_slot(unwinder, BYTECODES_SLOT),
			       0 };

	if (step->rule || !v8_is_object(unwinder_slot(unwinder, CONTEXT_SLOT)) ||
	    !v8_is_object(frame.function) || !is_known(state))
		return;

	const struct site *site =
		step->is_generated ? compiled_site(step, &frame, unwinder_address(unwinder)) : NULL;

	site = site ?: (step->is_generated ? NULL : caller_of_leaf(step, &frame)) ?: interpreted_site(step, &frame);
	step->shown = site ?: step->shown;
}

const struct runtime v8_runtime = {
	.recognise = recognise, .release = release, .begin = begin, .name = name, .reads_late = true
};
