#include "symbols/elf/elf_symbols.h"

#include <string.h>

#include "base/cleanup.h"

#define MAX_SYMBOLS (UINT64_C(1) << 22)
#define MAX_EXPORTED_NAME_BYTES (32 * MIB)
#define SYMBOLS_PER_READ 2048

bool elf_symbols_find(struct elf_symbols *symbols, const struct elf_file *elf, const char *section)
{
	const GElf_Shdr *entries = elf_file_section(elf, section);

	if (!entries || entries->sh_link >= elf->sections.count)
		return false;
	*symbols =
		(struct elf_symbols){ elf, entries, &elf->sections.items[entries->sh_link].header };
	return true;
}

static GElf_Sym widen(const Elf32_Sym *symbol)
{
	return (GElf_Sym){
		.st_name = symbol->st_name,
		.st_info = symbol->st_info,
		.st_shndx = symbol->st_shndx,
		.st_value = symbol->st_value,
		.st_size = symbol->st_size,
	};
}

void elf_symbols_visit(const struct elf_symbols *symbols,
		       void (*visit)(void *context, const GElf_Sym *symbol), void *context)
{
	bool wide = symbols->elf->header.e_ident[EI_CLASS] == ELFCLASS64;
	size_t size = wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	size_t total = MIN(symbols->entries->sh_size / size, MAX_SYMBOLS);
	AUTO_FREE void *batch = xreallocarray(NULL, SYMBOLS_PER_READ, size);

	for (size_t first = 0; first < total; first += SYMBOLS_PER_READ) {
		size_t count = MIN(total - first, SYMBOLS_PER_READ);

		if (!elf_file_read(symbols->elf, symbols->entries->sh_offset + first * size, batch,
				   count * size))
			return;
		for (size_t i = 0; i < count; i++) {
			GElf_Sym symbol =
				wide ? ((Elf64_Sym *)batch)[i] : widen((Elf32_Sym *)batch + i);

			if (symbol.st_shndx != SHN_UNDEF && symbol.st_name)
				visit(context, &symbol);
		}
	}
}

void elf_symbols_name(const struct elf_symbols *symbols, uint32_t name_offset,
		      char name[SYMBOL_NAME_SIZE])
{
	const GElf_Shdr *names = symbols->names;
	size_t length =
		MIN(names->sh_size - MIN(name_offset, names->sh_size), SYMBOL_NAME_SIZE - 1);

	if (!elf_file_read(symbols->elf, names->sh_offset + name_offset, name, length))
		length = 0;
	name[length] = '\0';
	name[strcspn(name, "@")] = '\0';
}

static int binding_rank(unsigned binding)
{
	return binding == STB_LOCAL ? 2 : binding == STB_WEAK;
}

/* Negative if @a is the better name. */
static int compare_aliases(const struct alias_choice *a, const struct alias_choice *b)
{
	int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));

	if (!order)
		order = COMPARE(binding_rank(a->binding), binding_rank(b->binding));
	if (!order)
		order = COMPARE(strlen(a->name), strlen(b->name));
	return order ? order : strcmp(a->name, b->name);
}

void alias_choice_offer(struct alias_choice *choice, const struct elf_symbols *symbols,
			uint32_t name_offset, unsigned binding)
{
	struct alias_choice offer = { .binding = binding };

	elf_symbols_name(symbols, name_offset, offer.name);
	if (offer.name[0] && (!choice->name[0] || compare_aliases(&offer, choice) < 0))
		*choice = offer;
}

struct export_visit {
	const char *names;
	size_t names_size;
	void (*visit)(void *context, const char *name, const GElf_Sym *symbol);
	void *context;
};

static void visit_export(void *context, const GElf_Sym *symbol)
{
	const struct export_visit *exports = context;

	if (symbol->st_name < exports->names_size)
		exports->visit(exports->context, exports->names + symbol->st_name, symbol);
}

void elf_symbols_visit_exports(const struct elf_file *elf,
			       void (*visit)(void *context, const char *name,
					     const GElf_Sym *symbol),
			       void *context)
{
	struct export_visit exports = { .visit = visit, .context = context };
	struct elf_symbols symbols;

	if (!elf_symbols_find(&symbols, elf, ".dynsym"))
		return;

	AUTO_FREE char *names = (char *)elf_file_load_section(
		elf, symbols.names, MAX_EXPORTED_NAME_BYTES, &exports.names_size);

	if (!names || !exports.names_size)
		return;
	names[exports.names_size - 1] = '\0';
	exports.names = names;
	elf_symbols_visit(&symbols, visit_export, &exports);
}

static void note_if_wanted(void *context, const char *name, const GElf_Sym *symbol)
{
	for (struct wanted_export *wanted = context; wanted->name; wanted++)
		if (strcmp(name, wanted->name) == 0)
			*wanted = (struct wanted_export){ wanted->name, symbol->st_value,
							  symbol->st_size };
}

void elf_symbols_look_up(const struct elf_file *elf, struct wanted_export *wanted)
{
	elf_symbols_visit_exports(elf, note_if_wanted, wanted);
}
