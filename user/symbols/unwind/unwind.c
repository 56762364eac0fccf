#include "symbols/unwind/unwind.h"

#include <dwarf.h>
#include <string.h>

#define BIT(number) (UINT64_C(1) << (number))

void unwinder_init(struct unwinder *unwinder, const struct stack_image *sample)
{
	*unwinder = (struct unwinder){
		.sample = sample,
		.ip = sample->ip,
		.ip_is_exact = sample->ip_is_exact,
		.known = BIT(ARCH_SAMPLED_REGISTERS) - 1,
	};
	memcpy(unwinder->registers, sample->registers, ARCH_SAMPLED_REGISTERS * sizeof(uint64_t));
	unwinder->registers[ARCH_STACK_POINTER] = sample->sp;
}

static size_t word_bytes(const struct stack_image *sample)
{
	return sample->is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
}

bool unwinder_read(const struct unwinder *unwinder, uint64_t address, uint64_t *word)
{
	const struct stack_image *sample = unwinder->sample;
	uint64_t offset = address - sample->sp;

	if (offset > sample->size || word_bytes(sample) > sample->size - offset)
		return false;
	*word = 0;
	memcpy(word, sample->bytes + offset, word_bytes(sample));
	return true;
}

/* Applies a two-operand operation to @left in place. */
static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* The value that an operation pushes, if it is one that takes nothing off the stack. */
static bool operand_value(const struct unwinder *unwinder, const struct operation *operation,
			  uint64_t *value)
{
	unsigned literal = operation->atom - DW_OP_lit0;
	unsigned base = operation->atom - DW_OP_breg0;

	*value = (uint64_t)operation->operand;
	if (literal <= DW_OP_lit31 - DW_OP_lit0)
		*value = literal;
	else if (base < ARCH_REGISTERS && (unwinder->known & BIT(base)))
		*value += unwinder->registers[base];
	else if (base == ARCH_RETURN_ADDRESS) /* x86-64's PLT means the instruction pointer by it */
		*value += unwinder->ip;
	else
		return operation->atom >= DW_OP_const1u && operation->atom <= DW_OP_consts;
	return true;
}

/* Covers what PLTs, signal frames, realigned stacks and hand-written assembly use. */
static bool evaluate(const struct unwinder *unwinder, const struct frame_rule *rule, uint64_t *cfa)
{
	uint64_t stack[MAX_CFA_OPERATIONS];
	size_t depth = 0;

	for (size_t i = 0; i < rule->operation_count; i++) {
		const struct operation *operation = &rule->operations[i];
		bool valid = true;

		if (operand_value(unwinder, operation, &stack[depth])) {
			depth++;
			continue;
		}
		if (!depth)
			return false;

		uint64_t *top = &stack[depth - 1];

		if (operation->atom == DW_OP_deref)
			valid = unwinder_read(unwinder, *top, top);
		else if (operation->atom == DW_OP_plus_uconst)
			*top += (uint64_t)operation->operand;
		else
			valid = --depth && combine(operation->atom, top - 1, *top);
		if (!valid)
			return false;
	}
	*cfa = depth ? stack[depth - 1] : 0;
	return depth;
}

static bool follow_recipe(const struct unwinder *unwinder, const struct recipe *recipe,
			  uint64_t *value)
{
	uint64_t address = unwinder->registers[recipe->base] + (uint64_t)recipe->offset;

	*value = address;
	if (!(unwinder->known & BIT(recipe->base)))
		return false;
	if (!recipe->loads || unwinder_read(unwinder, address, value))
		return true;
	/* In an epilogue, tables still point at the slot of a register that has been popped. */
	*value = unwinder->registers[recipe->target];
	return unwinder->ip_is_exact && address < unwinder->registers[ARCH_STACK_POINTER] &&
	       (unwinder->known & BIT(recipe->target));
}

static void restore_registers(struct unwinder *unwinder, const struct frame_rule *rule,
			      uint64_t cfa)
{
	uint64_t values[ARCH_REGISTERS];
	uint64_t known = unwinder->known & ~rule->lost;
	size_t count = rule->recipe_count;

	unwinder->registers[BASE_CFA] = cfa;
	unwinder->known |= BIT(BASE_CFA);
	for (size_t i = 0; i < count; i++) {
		uint64_t bit = BIT(rule->recipes[i].target);

		known = follow_recipe(unwinder, &rule->recipes[i], &values[i]) ? known | bit
									       : known & ~bit;
	}
	unwinder->registers[ARCH_STACK_POINTER] = cfa;
	for (size_t i = 0; i < count; i++)
		unwinder->registers[rule->recipes[i].target] = values[i];
	unwinder->known = known;
}

static enum unwind_result step_by_rule(struct unwinder *unwinder, const struct frame_rule *rule)
{
	uint64_t cfa;

	if (rule->is_outermost)
		return UNWIND_FINISHED;
	if (rule->operation_count ? !evaluate(unwinder, rule, &cfa)
				  : !follow_recipe(unwinder, &rule->cfa, &cfa))
		return UNWIND_LOST;
	restore_registers(unwinder, rule, cfa);
	if (!(unwinder->known & BIT(ARCH_RETURN_ADDRESS)))
		return UNWIND_LOST;
	/* The call overwrote the link register, so the caller must have saved its own. */
	unwinder->known &= ~BIT(ARCH_RETURN_ADDRESS);
	unwinder->ip = unwinder->registers[ARCH_RETURN_ADDRESS] & ARCH_CODE_ADDRESS_MASK;
	unwinder->ip_is_exact = rule->is_signal;
	/* Coroutine libraries end a stack with a return address of 0. */
	return unwinder->ip || rule->is_signal ? UNWIND_STEPPED : UNWIND_FINISHED;
}

/* A null frame pointer does not count as the end: code that keeps none can leave a 0 there. */
static enum unwind_result step_by_frame_pointer(struct unwinder *unwinder)
{
	uint64_t address = unwinder->registers[ARCH_FRAME_POINTER];
	size_t word = word_bytes(unwinder->sample);
	struct frame_record record;

	if (!(unwinder->known & BIT(ARCH_FRAME_POINTER)) || address % word ||
	    address < unwinder->registers[ARCH_STACK_POINTER] ||
	    !unwinder_read(unwinder, address, &record.frame_pointer) ||
	    !unwinder_read(unwinder, address + word, &record.return_address))
		return UNWIND_LOST;
	unwinder->registers[ARCH_FRAME_POINTER] = record.frame_pointer;
	unwinder->registers[ARCH_STACK_POINTER] = address + 2 * word;
	unwinder->known = BIT(ARCH_FRAME_POINTER) | BIT(ARCH_STACK_POINTER);
	unwinder->ip = record.return_address & ARCH_CODE_ADDRESS_MASK;
	unwinder->ip_is_exact = false;
	return UNWIND_STEPPED;
}

enum unwind_result unwinder_step(struct unwinder *unwinder, const struct frame_rule *rule)
{
	return rule ? step_by_rule(unwinder, rule) : step_by_frame_pointer(unwinder);
}
