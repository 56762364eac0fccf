#include "symbols/elf/ifunc.h"

#include <fnmatch.h>

#include "symbols/elf/arch.h"

#define MAX_RESOLVER_SIZE 1024
#define MAX_TARGETS 2048

static void read_resolver(void *context, const GElf_Sym *symbol)
{
	struct ifunc_targets *ifuncs = context;
	const struct elf_file *elf = ifuncs->symbols.elf;
	uint8_t code[MAX_RESOLVER_SIZE];
	uint64_t offset;

	if (GELF_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC || symbol->st_size > sizeof(code) ||
	    !elf_file_offset_of(elf, symbol->st_value, &offset) ||
	    !elf_file_read(elf, offset, code, symbol->st_size))
		return;
	/*
	 * Every byte is tried as an instruction. What that finds by chance does no harm, as only
	 * the exact start of a function is ever looked up.
	 */
	for (size_t at = 0; at < symbol->st_size && ifuncs->targets.count < MAX_TARGETS; at++) {
		struct ifunc_target target = {
			.address = arch_address_taken(code, symbol->st_size, at, symbol->st_value),
			.name_offset = symbol->st_name,
			.binding = GELF_ST_BIND(symbol->st_info),
		};

		if (target.address)
			ARRAY_PUSH(&ifuncs->targets, target);
	}
}

void ifunc_targets_init(struct ifunc_targets *ifuncs, const struct elf_file *elf,
			const char *module)
{
	bool is_glibc =
		!fnmatch("lib[cm].so.6", module, 0) || !fnmatch("lib[cm]-2.*.so", module, 0);

	*ifuncs = (struct ifunc_targets){ 0 };
	if (is_glibc && elf_symbols_find(&ifuncs->symbols, elf, ".dynsym"))
		elf_symbols_visit(&ifuncs->symbols, read_resolver, ifuncs);
}

void ifunc_targets_deinit(struct ifunc_targets *ifuncs)
{
	ARRAY_FREE(&ifuncs->targets);
}

void ifunc_targets_find(const struct ifunc_targets *ifuncs, uint64_t start,
			struct alias_choice *choice)
{
	ARRAY_FOR_EACH(target, &ifuncs->targets)
		if (target->address == start)
			alias_choice_offer(choice, &ifuncs->symbols, target->name_offset,
					   target->binding);
}
