#include "capture/calls/code_file.h"

#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/search.h"
#include "capture/calls/instruction.h"
#include "symbols/elf/debug_file.h"
#include "symbols/unwind/frame_rule.h"

#define MAX_TABLE_BYTES (512 * MIB)

struct symbol_reader {
	struct code_file *file;
	size_t names_size;
};

static void add_symbol(void *context, const GElf_Sym *symbol)
{
	const struct symbol_reader *reader = context;
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_name >= reader->names_size)
		return;

	char *name = reader->file->names + symbol->st_name;

	name[strcspn(name, "@")] = '\0';
	ARRAY_PUSH(&reader->file->symbols,
		   (struct code_symbol){ symbol->st_value, symbol->st_size, name,
					 GELF_ST_BIND(symbol->st_info) != STB_LOCAL,
					 type == STT_GNU_IFUNC });
}

/* Of the names for one address, the one that a programmer is likeliest to know comes first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct code_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address)
		?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
		?: COMPARE(strlen(a->name), strlen(b->name))
			   ?: strcmp(a->name, b->name);
}

static void read_symbols(struct code_file *file)
{
	struct symbol_reader reader = { file, 0 };

	file->names = (char *)elf_file_load_section(file->table.elf, file->table.names,
						    MAX_TABLE_BYTES, &reader.names_size);
	if (!file->names || !reader.names_size)
		return;
	file->names[reader.names_size - 1] = '\0';
	elf_symbols_visit(&file->table, add_symbol, &reader);
	ARRAY_SORT(&file->symbols, compare_symbols);
}

static bool find_table(struct code_file *file, const char *path, uint32_t pid)
{
	if (elf_symbols_find(&file->table, file->elf, ".symtab"))
		return true;
	file->debug = debug_file_open(file->elf, path, pid);
	return (file->debug && elf_symbols_find(&file->table, file->debug, ".symtab")) ||
	       elf_symbols_find(&file->table, file->elf, ".dynsym");
}

struct code_file *code_file_open(int descriptor, const char *path, uint32_t pid)
{
	struct elf_file *elf = elf_file_open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));

	if (!elf || elf->header.e_machine != ARCH_ELF_MACHINE ||
	    elf->header.e_ident[EI_CLASS] != ELFCLASS64) {
		elf_file_close(elf);
		return NULL;
	}

	struct code_file *file = NEW(struct code_file);

	file->elf = elf;
	file->frames = frame_table_open_eh(elf);
	file->is_go = elf_file_section(elf, ".go.buildinfo");
	if (find_table(file, path, pid))
		read_symbols(file);
	return file;
}

void code_file_close(struct code_file *file)
{
	if (!file)
		return;
	id_map_clear(&file->imports, NULL);
	frame_table_close(file->frames);
	ARRAY_FREE(&file->symbols);
	free(file->names);
	elf_file_close(file->debug);
	elf_file_close(file->elf);
	free(file);
}

static const struct code_symbol *symbol_at_or_below(const struct code_file *file, uint64_t address)
{
	size_t count = ARRAY_COUNT_UP_TO(&file->symbols, address, address);

	return count ? &file->symbols.items[count - 1] : NULL;
}

bool code_file_extent(const struct code_file *file, uint64_t address, struct extent *extent)
{
	const struct code_symbol *symbol = symbol_at_or_below(file, address);
	struct frame_section excerpt;
	struct frame_entry entry;

	if (symbol && address - symbol->address < symbol->size) {
		*extent = (struct extent){ symbol->address, symbol->address + symbol->size };
		return true;
	}
	if (!frame_table_find(file->frames, address, &excerpt, &entry))
		return false;
	free(excerpt.bytes);
	*extent = (struct extent){ entry.start, entry.end };
	return true;
}

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

struct extent code_file_surroundings(const struct code_file *file, uint64_t address, uint64_t reach)
{
	ARRAY_FOR_EACH(segment, &file->elf->segments) {
		uint64_t into = address - segment->p_vaddr;

		if (is_code(segment) && into < segment->p_filesz)
			return (struct extent){ address - MIN(into, reach),
						address + MIN(segment->p_filesz - into, reach) };
	}
	return (struct extent){ address, address };
}

uint8_t *code_file_read(const struct code_file *file, struct extent extent)
{
	size_t size = extent.end - extent.start;

	ARRAY_FOR_EACH(segment, &file->elf->segments) {
		uint64_t into = extent.start - segment->p_vaddr;

		if (!is_code(segment) || into >= segment->p_filesz ||
		    size > segment->p_filesz - into)
			continue;

		uint8_t *bytes = xcalloc(size, 1);

		if (elf_file_read(file->elf, segment->p_offset + into, bytes, size))
			return bytes;
		free(bytes);
	}
	return NULL;
}

bool code_file_is_stub(const struct code_file *file, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const GElf_Shdr *section = elf_file_section(file->elf, names[i]);

		if (section && address - section->sh_addr < section->sh_size)
			return true;
	}
	return false;
}

static void read_relocations(struct code_file *file, const char *name)
{
	const GElf_Shdr *section = elf_file_section(file->elf, name);
	const GElf_Shdr *data = elf_file_section(file->elf, ".data");
	size_t size = 0;
	AUTO_FREE Elf64_Rela *relocations =
		section ? (void *)elf_file_load_section(file->elf, section, MAX_TABLE_BYTES, &size)
			: NULL;

	for (size_t i = 0; relocations && i < size / sizeof(*relocations); i++) {
		uintptr_t symbol = ELF64_R_SYM(relocations[i].r_info);

		/* A pointer among the program's variables can come to hold another function. */
		if (symbol && !(data && relocations[i].r_offset - data->sh_addr < data->sh_size))
			id_map_put(&file->imports, relocations[i].r_offset, (void *)symbol);
	}
}

bool code_file_import(struct code_file *file, uint64_t slot, char name[SYMBOL_NAME_SIZE])
{
	struct elf_symbols table;
	Elf64_Sym symbol;

	if (!file->imports_are_read) {
		read_relocations(file, ".rela.plt");
		read_relocations(file, ".rela.dyn");
		file->imports_are_read = true;
	}

	uintptr_t index = (uintptr_t)id_map_get(&file->imports, slot);

	if (!index || !elf_symbols_find(&table, file->elf, ".dynsym") ||
	    !elf_file_read(file->elf, table.entries->sh_offset + index * sizeof(symbol), &symbol,
			   sizeof(symbol)))
		return false;
	elf_symbols_name(&table, symbol.st_name, name);
	return *name;
}

bool code_file_has_frame_at(const struct code_file *file, uint64_t address)
{
	struct frame_section excerpt;
	struct frame_entry entry;

	if (!frame_table_find(file->frames, address, &excerpt, &entry))
		return false;

	AUTO_FREE struct frame_rule *rule = frame_rule_compile(&excerpt, &entry, address);

	free(excerpt.bytes);
	return rule && (rule->operation_count || rule->cfa.base != ARCH_STACK_POINTER ||
			rule->cfa.offset != ENTRY_FRAME_BYTES);
}
