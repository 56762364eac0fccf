#include "symbols/binary.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "symbols/dwarf/source.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/function_index.h"
#include "symbols/elf/ifunc.h"
#include "symbols/go/table.h"
#include "symbols/unwind/frame_table.h"

/* How far from the entry point the start-up code of a loader or C library makes its calls. */
#define ENTRY_CODE_SIZE 64

struct binary {
	char *module, *path;
	uint32_t pid;
	struct elf_file *elf, *debug, *shared_debug, *embedded;
	struct frame_table *eh_frame, *debug_frame;
	bool debug_frame_sought, source_sought;
	struct function_index functions, embedded_functions;
	struct ifunc_targets ifuncs;
	struct go_table *go;
	struct dwarf_source *source;
};

static bool is_wide(const struct elf_file *elf)
{
	return elf->header.e_machine == ARCH_ELF_MACHINE &&
	       elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

static bool can_unwind(const struct elf_file *elf)
{
	return is_wide(elf) || (ARCH_ELF_MACHINE == EM_X86_64 && elf->header.e_machine == EM_386);
}

static void choose_symbols(struct binary *binary)
{
	struct elf_symbols *symbols = &binary->functions.symbols;

	function_index_clear(&binary->functions);
	if (elf_symbols_find(symbols, binary->elf, ".symtab") ||
	    (binary->debug && elf_symbols_find(symbols, binary->debug, ".symtab")))
		return;
	elf_symbols_find(symbols, binary->elf, ".dynsym");
	binary->embedded = binary->embedded ?: debug_file_open_embedded(binary->elf);
	if (binary->embedded)
		elf_symbols_find(&binary->embedded_functions.symbols, binary->embedded, ".symtab");
}

struct binary *binary_open(int descriptor, const char *module, const char *path, uint32_t pid)
{
	struct elf_file *elf = elf_file_open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));

	if (!elf)
		return NULL;

	struct binary *binary = NEW(struct binary);

	*binary = (struct binary){ xstrdup(module), xstrdup(path), pid, elf,
				   .go = go_table_open(elf) };
	if (!elf_file_section(elf, ".debug_info") || !elf_file_section(elf, ".symtab"))
		binary->debug = debug_file_open(elf, path, pid);
	if (binary->debug || elf_file_section(elf, ".debug_info"))
		binary->shared_debug = debug_file_open_shared(binary->debug ?: elf, path, pid);
	choose_symbols(binary);
	if (can_unwind(elf))
		binary->eh_frame = frame_table_open_eh(elf);
	if (is_wide(elf))
		ifunc_targets_init(&binary->ifuncs, elf, module);
	return binary;
}

static void forget_debug_file(struct binary *binary)
{
	source_close(binary->source);
	frame_table_close(binary->debug_frame);
	elf_file_close(binary->shared_debug);
	elf_file_close(binary->debug);
	binary->source = NULL;
	binary->debug_frame = NULL;
	binary->source_sought = binary->debug_frame_sought = false;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	forget_debug_file(binary);
	ifunc_targets_deinit(&binary->ifuncs);
	function_index_clear(&binary->embedded_functions);
	function_index_clear(&binary->functions);
	frame_table_close(binary->eh_frame);
	elf_file_close(binary->embedded);
	elf_file_close(binary->elf);
	free(binary->go);
	free(binary->path);
	free(binary->module);
	free(binary);
}

/* Every stack passes through these, their lines are nobody's answer, and they are slow to read. */
static bool is_plumbing(const char *module)
{
	static const char *const patterns[] = { "libc[.-]*",    "ld-*",      "libpython*",
						"python[0-9]*", "libjvm.so", "libnode.so*",
						"node",         "\\[vdso]" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], module, 0) == 0)
			return true;
	return false;
}

static struct dwarf_source *source_of(struct binary *binary)
{
	if (!binary->source_sought && !is_plumbing(binary->module))
		binary->source = source_open(binary->debug ?: binary->elf, binary->shared_debug);
	binary->source_sought = true;
	return binary->source;
}

bool binary_wants_debug_file(struct binary *binary)
{
	return !binary->go && !is_plumbing(binary->module) && !source_of(binary);
}

void binary_adopt_debug_file(struct binary *binary, struct elf_file *debug, struct elf_file *shared)
{
	forget_debug_file(binary);
	binary->debug = debug;
	binary->shared_debug = shared;
	choose_symbols(binary);
}

static const struct frame_table *debug_frame(struct binary *binary)
{
	if (!binary->debug_frame_sought && can_unwind(binary->elf)) {
		binary->debug_frame_sought = true;
		binary->debug_frame = frame_table_open_debug(binary->elf);
		if (!binary->debug_frame && binary->debug)
			binary->debug_frame = frame_table_open_debug(binary->debug);
	}
	return binary->debug_frame;
}

/* Start-up code has no tables. The first fault on a library's code is at the start of its _init. */
static struct frame_rule *rule_without_table(const struct elf_file *elf, uint64_t address)
{
	const GElf_Shdr *init = elf_file_section(elf, ".init");
	const int32_t word = sizeof(uint64_t);

	if (elf->header.e_entry && address - elf->header.e_entry < ENTRY_CODE_SIZE)
		return frame_rule_outermost();
	return init && address == init->sh_addr && elf->header.e_machine == EM_X86_64
		       ? frame_rule_fixed(word, word, 0)
		       : NULL;
}

/* Sets @function to the start of the function if a table knows it. */
static struct frame_rule *find_rule(struct binary *binary, uint64_t address, uint64_t *function)
{
	struct frame_section excerpt;
	struct frame_entry entry;

	if (!frame_table_find(binary->eh_frame, address, &excerpt, &entry) &&
	    !frame_table_find(debug_frame(binary), address, &excerpt, &entry))
		return rule_without_table(binary->elf, address);

	struct frame_rule *rule = frame_rule_compile(&excerpt, &entry, address);

	free(excerpt.bytes);
	*function = entry.start;
	return rule;
}

/* To be freed; NULL if no symbol covers it. */
static char *name_function(struct binary *binary, uint64_t address, uint64_t function)
{
	struct alias_choice choice = { 0 };

	ifunc_targets_find(&binary->ifuncs, function, &choice);
	if (!choice.name[0] && binary->functions.symbols.elf)
		function_index_find(&binary->functions, address, &choice);
	if (!choice.name[0] && binary->embedded_functions.symbols.elf)
		function_index_find(&binary->embedded_functions, address, &choice);
	return choice.name[0] ? demangle(choice.name) : NULL;
}

/* That is musl, which may also be inside a static program. */
static bool lacks_tables(const struct binary *binary)
{
	const struct elf_file *elf = binary->elf;
	bool runs_alone = elf->header.e_entry && !elf_file_segment(elf, PT_INTERP);

	return ARCH_ELF_MACHINE == EM_X86_64 && is_wide(elf) && runs_alone && !go_is_in(elf) &&
	       !elf_file_section(elf, ".gnu.version_d");
}

struct code_description binary_describe(struct binary *binary, uint64_t file_offset)
{
	struct code_description code = { 0 };
	uint64_t address, function = 0;

	if (!elf_file_address_of(binary->elf, file_offset, &address)) {
		code_add_frame(&code, xasprintf("%s+0x%lx", binary->module, file_offset), NO_PLACE);
		return code;
	}
	if (go_table_describe(binary->go, address, binary->module, &code))
		return code;
	code.rule = find_rule(binary, address, &function);
	code.lacks_tables = !code.rule && lacks_tables(binary);
	/* A handler returns to the trampoline's first byte, and its entry starts one before that.
	 */
	address += code.rule && code.rule->is_signal && address == function;

	AUTO_FREE char *name = name_function(binary, address, function);

	source_describe(source_of(binary), address, name, binary->module, &code);
	if (!code.frames.count)
		code_add_frame(&code,
			       name ? xasprintf("%s (%s)", name, binary->module)
				    : xasprintf("%s+0x%lx", binary->module, address),
			       NO_PLACE);
	return code;
}

const struct elf_file *binary_elf(const struct binary *binary)
{
	return binary->elf;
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
	       binary->embedded_functions.bytes + frame_table_bytes(binary->eh_frame) +
	       frame_table_bytes(binary->debug_frame);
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
