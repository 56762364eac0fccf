#include "symbols/unwind/frame_rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define SECTION_NAMES "\0.eh_frame"

/*
 * libdw takes unwind tables only from an ELF file, and wants all of the table in memory. So it gets
 * a file made for the occasion that holds one function's.
 */
struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	uint8_t eh_frame[];
};

static struct image *make_image(const struct frame_section *excerpt)
{
	struct image *image = xcalloc(sizeof(*image) + excerpt->size, 1);

	image->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = ARCH_ELF_MACHINE,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct image, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = ARRAY_SIZE(image->sections),
		.e_shstrndx = 1,
	};
	image->sections[1] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct image, names),
		.sh_size = sizeof(SECTION_NAMES),
	};
	image->sections[2] = (Elf64_Shdr){
		.sh_name = 1,
		.sh_type = SHT_PROGBITS,
		.sh_addr = excerpt->address,
		.sh_offset = offsetof(struct image, eh_frame),
		.sh_size = excerpt->size,
	};
	memcpy(image->names, SECTION_NAMES, sizeof(SECTION_NAMES));
	memcpy(image->eh_frame, excerpt->bytes, excerpt->size);
	return image;
}

/* Spells a register in one way only. Other operations that we evaluate have one operand at most. */
static struct operation to_operation(const Dwarf_Op *op)
{
	if (op->atom == DW_OP_bregx && op->number < ARCH_REGISTERS)
		return (struct operation){ DW_OP_breg0 + op->number, (int64_t)op->number2 };
	if (op->atom == DW_OP_regx && op->number < ARCH_REGISTERS)
		return (struct operation){ DW_OP_reg0 + op->number, 0 };
	return (struct operation){ op->atom, (int64_t)op->number };
}

static bool set_base(struct recipe *recipe, unsigned base, int64_t offset)
{
	recipe->base = base;
	recipe->offset = (int32_t)offset;
	return recipe->offset == offset;
}

static bool is_register_atom(uint8_t atom, uint8_t first)
{
	return atom >= first && atom < first + ARCH_REGISTERS;
}

/* Takes a register's location, which libdw starts with the CFA unless it is another register. */
static bool to_recipe(const Dwarf_Op *ops, size_t count, struct recipe *recipe)
{
	struct operation last = to_operation(&ops[count - 1]);

	if (count == 1 && is_register_atom(last.atom, DW_OP_reg0))
		return set_base(recipe, last.atom - DW_OP_reg0, 0);
	recipe->loads = last.atom != DW_OP_stack_value;
	count -= !recipe->loads;
	if (!count || count > 2 || ops[0].atom != DW_OP_call_frame_cfa)
		return false;
	if (count == 1)
		return set_base(recipe, BASE_CFA, 0);
	last = to_operation(&ops[1]);
	if (last.atom == DW_OP_plus_uconst)
		return set_base(recipe, BASE_CFA, last.operand);
	return is_register_atom(last.atom, DW_OP_breg0) &&
	       set_base(recipe, last.atom - DW_OP_breg0, last.operand);
}

static void add_register(struct frame_rule *rule, Dwarf_Frame *row, int number, int return_column)
{
	struct recipe recipe = { .target = number };
	Dwarf_Op room[3], *ops;
	size_t count;
	bool valid = !dwarf_frame_register(row, number, room, &ops, &count);

	if (valid && !count) {
		/*
		 * "Undefined" is believed only of the return address: libdw 0.188 says the same of
		 * rbx wherever a function leaves it alone.
		 */
		rule->is_outermost |= ops && number == return_column;
	} else if (valid && to_recipe(ops, count, &recipe)) {
		rule->recipes[rule->recipe_count++] = recipe;
	} else {
		rule->lost |= UINT64_C(1) << number;
	}
}

size_t frame_rule_bytes(const struct frame_rule *rule)
{
	return sizeof(*rule) + rule->recipe_count * sizeof(struct recipe) +
	       rule->operation_count * sizeof(struct operation);
}

/* A copy of @draft of the exact size, with the way to its CFA. */
static struct frame_rule *finish(struct frame_rule *draft, const Dwarf_Op *ops, size_t count)
{
	struct operation first = to_operation(ops);
	bool is_simple = count == 1 && is_register_atom(first.atom, DW_OP_breg0) &&
			 set_base(&draft->cfa, first.atom - DW_OP_breg0, first.operand);
	size_t fixed_size = frame_rule_bytes(draft);

	draft->operation_count = is_simple ? 0 : count;

	struct frame_rule *rule = memcpy(xcalloc(frame_rule_bytes(draft), 1), draft, fixed_size);
	struct operation *operations = (struct operation *)&rule->recipes[rule->recipe_count];

	for (size_t i = 0; i < rule->operation_count; i++)
		operations[i] = to_operation(&ops[i]);
	rule->operations = operations;
	return rule;
}

/* 32-bit x86 numbers its registers in another order, and has the return address in column 8. */
#define NARROW_REGISTERS 9
static const uint8_t wide_numbers[NARROW_REGISTERS] = {
	0, 2, 1, 3, 7, 6, 4, 5, ARCH_RETURN_ADDRESS
};

static uint8_t widen(unsigned number)
{
	return number < NARROW_REGISTERS ? wide_numbers[number] : number;
}

static void widen_rule(struct frame_rule *rule)
{
	struct operation *operations = (struct operation *)rule->operations;
	uint64_t lost = 0;
	size_t kept = 0;

	rule->cfa.base = widen(rule->cfa.base);
	for (size_t i = 0; i < rule->recipe_count; i++) {
		struct recipe recipe = rule->recipes[i];

		/* libdw takes the table for x86-64's, and so sets the stack pointer of that. */
		if (recipe.loads)
			rule->recipes[kept++] =
				(struct recipe){ widen(recipe.target), widen(recipe.base), true,
						 recipe.offset };
	}
	rule->recipe_count = kept;
	for (size_t i = 0; i < rule->operation_count; i++)
		if (is_register_atom(operations[i].atom, DW_OP_breg0))
			operations[i].atom = DW_OP_breg0 + widen(operations[i].atom - DW_OP_breg0);
	for (unsigned number = 0; number < NARROW_REGISTERS; number++)
		lost |= (rule->lost >> number & 1) << widen(number);
	rule->lost = lost;
}

static struct frame_rule *compile_row(Dwarf_Frame *row)
{
	AUTO_FREE struct frame_rule *draft =
		xcalloc(sizeof(*draft) + ARCH_REGISTERS * sizeof(struct recipe), 1);
	Dwarf_Op *ops;
	size_t count;

	int return_column = dwarf_frame_info(row, NULL, NULL, &draft->is_signal);
	bool is_narrow = ARCH_ELF_MACHINE == EM_X86_64 && return_column == NARROW_REGISTERS - 1;

	if ((return_column != ARCH_RETURN_ADDRESS && !is_narrow) ||
	    dwarf_frame_cfa(row, &ops, &count) || !count || count > MAX_CFA_OPERATIONS)
		return NULL;
	for (int number = 0; number < (is_narrow ? NARROW_REGISTERS : ARCH_REGISTERS); number++)
		add_register(draft, row, number, return_column);

	struct frame_rule *rule = finish(draft, ops, count);

	if (is_narrow)
		widen_rule(rule);
	return rule;
}

struct frame_rule *frame_rule_compile(const struct frame_section *excerpt,
				      const struct frame_entry *entry, uint64_t address)
{
	if (!frame_entry_is_modest(excerpt, entry))
		return NULL;

	AUTO_FREE struct image *image = make_image(excerpt);
	Elf *elf = elf_memory((char *)image, sizeof(*image) + excerpt->size);
	Dwarf_CFI *table = dwarf_getcfi_elf(elf);
	Dwarf_Frame *row = NULL;
	struct frame_rule *rule = NULL;

	if (table && !dwarf_cfi_addrframe(table, address, &row)) {
		rule = compile_row(row);
		free(row);
	}
	dwarf_cfi_end(table);
	elf_end(elf);
	return rule;
}

struct frame_rule *frame_rule_outermost(void)
{
	struct frame_rule *rule = NEW(struct frame_rule);

	rule->is_outermost = true;
	return rule;
}

struct frame_rule *frame_rule_fixed(int32_t size, int32_t return_address, int32_t frame_pointer)
{
	struct frame_rule *rule = xcalloc(sizeof(*rule) + 2 * sizeof(struct recipe), 1);

	rule->cfa = (struct recipe){ .base = ARCH_STACK_POINTER, .offset = size };
	if (return_address)
		rule->recipes[rule->recipe_count++] =
			(struct recipe){ ARCH_RETURN_ADDRESS, BASE_CFA, true, -return_address };
	if (frame_pointer)
		rule->recipes[rule->recipe_count++] =
			(struct recipe){ ARCH_FRAME_POINTER, BASE_CFA, true, -frame_pointer };
	return rule;
}
