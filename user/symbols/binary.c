#include "symbols/binary.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/function_index.h"
#include "symbols/elf/ifunc.h"
#include "symbols/unwind/frame_table.h"

/* How far from the entry point the start-up code of a loader or C library makes its calls. */
#define ENTRY_CODE_SIZE 64

struct binary {
	char *module;
	struct elf_file *elf, *debug;
	struct frame_table *eh_frame, *debug_frame;
	bool debug_frame_sought;
	struct function_index functions;
	struct ifunc_targets ifuncs;
};

static bool is_native(const struct elf_file *elf)
{
	return elf->header.e_machine == ARCH_ELF_MACHINE &&
	       elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

struct binary *binary_open(int descriptor, const char *module, const char *path, uint32_t pid)
{
	struct elf_file *elf = elf_file_open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));

	if (!elf)
		return NULL;

	struct binary *binary = NEW(struct binary);
	struct elf_symbols *symbols = &binary->functions.symbols;

	binary->module = xstrdup(module);
	binary->elf = elf;
	if (!elf_symbols_find(symbols, elf, ".symtab")) {
		binary->debug = debug_file_open(elf, path, pid);
		if (!binary->debug || !elf_symbols_find(symbols, binary->debug, ".symtab"))
			elf_symbols_find(symbols, elf, ".dynsym");
	}
	if (is_native(elf)) {
		binary->eh_frame = frame_table_open_eh(elf);
		ifunc_targets_init(&binary->ifuncs, elf, module);
	}
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	ifunc_targets_deinit(&binary->ifuncs);
	function_index_clear(&binary->functions);
	frame_table_close(binary->debug_frame);
	frame_table_close(binary->eh_frame);
	elf_file_close(binary->debug);
	elf_file_close(binary->elf);
	free(binary->module);
	free(binary);
}

static const struct frame_table *debug_frame(struct binary *binary)
{
	if (!binary->debug_frame_sought && is_native(binary->elf)) {
		binary->debug_frame_sought = true;
		binary->debug_frame = frame_table_open_debug(binary->elf);
		if (!binary->debug_frame && binary->debug)
			binary->debug_frame = frame_table_open_debug(binary->debug);
	}
	return binary->debug_frame;
}

/* Sets @function to the start of the function if a table knows it. */
static struct frame_rule *find_rule(struct binary *binary, uint64_t address, uint64_t *function)
{
	uint64_t entry_point = binary->elf->header.e_entry;
	struct frame_section excerpt;
	struct frame_entry entry;

	if (!frame_table_find(binary->eh_frame, address, &excerpt, &entry) &&
	    !frame_table_find(debug_frame(binary), address, &excerpt, &entry))
		return entry_point && address - entry_point < ENTRY_CODE_SIZE
			       ? frame_rule_outermost()
			       : NULL;

	struct frame_rule *rule = frame_rule_compile(&excerpt, &entry, address);

	free(excerpt.bytes);
	*function = entry.start;
	return rule;
}

static char *name_frame(struct binary *binary, uint64_t address, uint64_t function)
{
	struct alias_choice choice = { 0 };

	ifunc_targets_find(&binary->ifuncs, function, &choice);
	if (!choice.name[0] && binary->functions.symbols.elf)
		function_index_find(&binary->functions, address, &choice);
	if (!choice.name[0])
		return xasprintf("%s+0x%lx", binary->module, address);

	AUTO_FREE char *name = demangle(choice.name);

	return xasprintf("%s (%s)", name, binary->module);
}

/*
 * Go's tables do not mark where its system stacks end, nor the functions that switch stacks, above
 * which lie stale frames. For those, the frame pointer rightly leads out of the sample.
 */
static void correct_go_rule(struct code_description *code)
{
	static const struct {
		const char *frame_pattern;
		bool is_outermost;
	} functions[] = {
		{ "runtime.rt0_go[. ]*", true },       { "runtime.mstart[. ]*", true },
		{ "runtime.systemstack[. ]*", false }, { "runtime.mcall[. ]*", false },
		{ "runtime.morestack[. ]*", false },   { "runtime.asmcgocall[. ]*", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (fnmatch(functions[i].frame_pattern, code->frame, 0))
			continue;
		free(code->rule);
		code->rule = functions[i].is_outermost ? frame_rule_outermost() : NULL;
	}
}

struct code_description binary_describe(struct binary *binary, uint64_t file_offset)
{
	uint64_t address, function = 0;

	if (!elf_file_address_of(binary->elf, file_offset, &address))
		return (struct code_description){
			.frame = xasprintf("%s+0x%lx", binary->module, file_offset),
		};

	struct frame_rule *rule = find_rule(binary, address, &function);

	/*
	 * A handler returns to the trampoline's first byte, and its entry starts one before that.
	 */
	address += rule && rule->is_signal && address == function;

	struct code_description code = { name_frame(binary, address, function), rule };

	correct_go_rule(&code);
	return code;
}

char *binary_build_id(const struct binary *binary)
{
	struct build_id id = elf_file_build_id(binary->elf);
	char *hex = xcalloc(id.size + 1, 2);

	for (size_t i = 0; i < id.size; i++)
		sprintf(hex + 2 * i, "%02x", id.bytes[i]);
	return hex;
}

static size_t header_bytes(const struct elf_file *elf)
{
	return elf ? elf->sections.capacity * sizeof(struct elf_section) : 0;
}

size_t binary_bytes(const struct binary *binary)
{
	return header_bytes(binary->elf) + header_bytes(binary->debug) + binary->functions.bytes +
	       frame_table_bytes(binary->eh_frame) + frame_table_bytes(binary->debug_frame);
}

bool binary_code_near(const struct binary *binary, uint64_t offset, int64_t distance,
		      uint64_t *code_offset)
{
	uint64_t page_size = getpagesize();

	/* A mapping starts at the page that holds its segment's first byte. */
	ARRAY_FOR_EACH(from, &binary->elf->segments) {
		if (from->p_type != PT_LOAD || offset < align_down(from->p_offset, page_size) ||
		    offset >= from->p_offset + from->p_filesz)
			continue;

		uint64_t address = from->p_vaddr + (offset - from->p_offset) + distance;

		ARRAY_FOR_EACH(to, &binary->elf->segments)
			if (to->p_type == PT_LOAD && to->p_flags & PF_X &&
			    address - to->p_vaddr < to->p_filesz) {
				*code_offset = to->p_offset + (address - to->p_vaddr);
				return true;
			}
	}
	return false;
}
