#include "symbols/dwarf/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "symbols/dwarf/guard.h"
#include "symbols/dwarf/names.h"

#define MAX_INFLATED_BYTES (96 * MIB)
#define MAX_NESTING 128
/* libdw keeps all that it has parsed, so it starts afresh after this many look-ups. */
#define LOOKUPS_PER_OPENING 4096

struct unit_range {
	uint64_t start, end;
	Dwarf_Off unit;
};

struct dwarf_source {
	const struct elf_file *files[2]; /* its own and the shared one */
	Elf *elves[2];
	Dwarf *dwarves[2];
	ARRAY(struct unit_range) ranges; /* where the linker's own index does not serve */
	bool is_indexed, is_broken;
	unsigned lookups;
};

static uint64_t inflated_bytes(const struct elf_file *elf)
{
	uint64_t bytes = 0;
	Elf64_Chdr header;

	ARRAY_FOR_EACH(section, &elf->sections)
		if (section->header.sh_flags & SHF_COMPRESSED &&
		    elf_file_read(elf, section->header.sh_offset, &header, sizeof(header)))
			bytes = saturating_add(bytes, elf->header.e_ident[EI_CLASS] == ELFCLASS64
							      ? header.ch_size
							      : header.ch_reserved);
	return bytes;
}

struct dwarf_source *source_open(const struct elf_file *debug, const struct elf_file *shared)
{
	/* libdw would go looking for a missing shared file itself, under a name that the target
	 * chose. */
	if (!elf_file_section(debug, ".debug_info") ||
	    (elf_file_section(debug, ".gnu_debugaltlink") && !shared) ||
	    saturating_add(inflated_bytes(debug), shared ? inflated_bytes(shared) : 0) >
		    MAX_INFLATED_BYTES)
		return NULL;

	struct dwarf_source *source = NEW(struct dwarf_source);

	source->files[0] = debug;
	source->files[1] = shared;
	return source;
}

static void stop_reading(struct dwarf_source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(source->files); i++) {
		dwarf_end(source->dwarves[i]);
		elf_end(source->elves[i]);
		source->dwarves[i] = NULL;
		source->elves[i] = NULL;
	}
}

static bool start_reading(struct dwarf_source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(source->files) && source->files[i]; i++) {
		source->elves[i] = elf_begin(source->files[i]->descriptor, ELF_C_READ_MMAP, NULL);
		source->dwarves[i] = dwarf_begin_elf(source->elves[i], DWARF_C_READ, NULL);
		if (!source->dwarves[i])
			return false;
	}
	if (source->dwarves[1])
		dwarf_setalt(source->dwarves[0], source->dwarves[1]);
	return true;
}

void source_close(struct dwarf_source *source)
{
	if (!source)
		return;
	stop_reading(source);
	ARRAY_FREE(&source->ranges);
	free(source);
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct unit_range *)a)->start,
		       ((const struct unit_range *)b)->start);
}

static void index_units(struct dwarf_source *source)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die unit;

	source->is_indexed = true;
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(source->dwarves[0], at, &at, NULL, NULL, &unit, NULL) == 0;)
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;)
			if (start && start < end)
				ARRAY_PUSH(
					&source->ranges,
					(struct unit_range){ start, end, dwarf_dieoffset(&unit) });
	ARRAY_SORT(&source->ranges, compare_ranges);
}

/* clang writes no index of addresses. */
static bool find_unit(struct dwarf_source *source, uint64_t address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(source->dwarves[0], address, unit))
		return true;
	if (!source->is_indexed)
		index_units(source);

	size_t count = ARRAY_COUNT_UP_TO(&source->ranges, start, address);

	return count && address < source->ranges.items[count - 1].end &&
	       dwarf_offdie(source->dwarves[0], source->ranges.items[count - 1].unit, unit);
}

struct nest {
	Dwarf_Die functions[CODE_MAX_FRAMES]; /* outermost first */
	size_t count;
};

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* One pass, where libdw's own search takes two. NOLINTNEXTLINE(misc-no-recursion): it is bounded */
static bool descend(Dwarf_Die *parent, uint64_t address, struct nest *nest, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if ((is_function || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&die, address) == 1) {
			if (is_function && nest->count < CODE_MAX_FRAMES)
				nest->functions[nest->count++] = die;
			descend(&die, address, nest, depth + 1);
			return true;
		}
		if (may_hold_functions(tag) && descend(&die, address, nest, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static enum language language_of(Dwarf_Die *unit)
{
	switch (dwarf_srclang(unit)) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default:
		return LANGUAGE_NATIVE;
	}
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static struct frame_place place_of_address(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line = 0;

	dwarf_lineno(row, &line);
	return (struct frame_place){ dwarf_linesrc(row, NULL, NULL) ?: "", line,
				     language_of(unit) };
}

static struct frame_place place_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct frame_place){
		dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL) ?: "",
		number_of(inlined, DW_AT_call_line), language_of(unit)
	};
}

struct question {
	struct dwarf_source *source;
	uint64_t address;
	const char *function, *module;
	struct code_description *code;
};

static void answer(void *context)
{
	const struct question *question = context;
	struct dwarf_source *source = question->source;
	struct nest nest = { .count = 0 };
	Dwarf_Die unit;

	if (++source->lookups % LOOKUPS_PER_OPENING == 0)
		stop_reading(source);
	source->is_broken = !source->dwarves[0] && !start_reading(source);
	if (source->is_broken || !find_unit(source, question->address, &unit))
		return;
	descend(&unit, question->address, &nest, 0);

	struct frame_place place = place_of_address(&unit, question->address);

	for (size_t i = nest.count; i-- > (question->function != NULL);) {
		AUTO_FREE char *name = function_name_of(&nest.functions[i]);

		code_add_frame(question->code, xasprintf("%s (%s)", name, question->module), place);
		place = place_of_call(&unit, &nest.functions[i]);
	}
	if (question->function)
		code_add_frame(question->code,
			       xasprintf("%s (%s)", question->function, question->module), place);
}

void source_describe(struct dwarf_source *source, uint64_t address, const char *function,
		     const char *module, struct code_description *code)
{
	if (source && !source->is_broken &&
	    !guard_mapped_reads(answer,
				&(struct question){ source, address, function, module, code }))
		source->is_broken = true;
}
