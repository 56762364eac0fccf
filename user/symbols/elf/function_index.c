#include "symbols/elf/function_index.h"

#include "base/search.h"

#define SLICE_SIZE (4 * MIB)
#define MAX_SLICE_FUNCTIONS (1 << 17)
#define MAX_INDEX_BYTES (3 * MIB)
/* Assembly often leaves sizes out. Such a label reaches to the next symbol, but not beyond this. */
#define LABEL_REACH (4 * KIB)
/* How many symbols to look back over for one that encloses them, and how many aliases to weigh. */
#define MAX_NEIGHBOURS 64

struct function {
	uint64_t start;
	uint32_t name_offset;
	uint32_t size : 27, is_label : 1, binding : 4;
};

#define MAX_FUNCTION_SIZE ((1U << 27) - 1)

struct slice {
	const struct elf_symbols *symbols;
	uint64_t start;
	ARRAY(struct function) functions; /* all that reach into the slice, by start */
};

static void free_slice(void *pointer)
{
	struct slice *slice = pointer;

	ARRAY_FREE(&slice->functions);
	free(slice);
}

void function_index_clear(struct function_index *index)
{
	id_map_clear(&index->slices, free_slice);
	index->bytes = 0;
}

/* How far a symbol can reach as code; 0 if it is not code. */
static uint64_t code_size(const struct elf_symbols *symbols, const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    symbol->st_shndx >= symbols->elf->sections.count)
		return 0;

	const GElf_Shdr *section = &symbols->elf->sections.items[symbol->st_shndx].header;
	uint64_t position = symbol->st_value - section->sh_addr;

	if (!(section->sh_flags & SHF_EXECINSTR) || position >= section->sh_size)
		return 0;
	if (symbol->st_size)
		return MIN(symbol->st_size, MAX_FUNCTION_SIZE);
	/* .dynsym leaves most functions out, so the next symbol is no bound there. */
	if (symbols->entries->sh_type == SHT_DYNSYM)
		return 1;
	return MIN(section->sh_size - position, LABEL_REACH);
}

static void add_function(void *context, const GElf_Sym *symbol)
{
	struct slice *slice = context;

	if (symbol->st_value >= slice->start + SLICE_SIZE)
		return;

	uint64_t size = code_size(slice->symbols, symbol);

	if (!size || symbol->st_value + size <= slice->start ||
	    slice->functions.count == MAX_SLICE_FUNCTIONS)
		return;
	ARRAY_PUSH(&slice->functions, (struct function){
					      .start = symbol->st_value,
					      .name_offset = symbol->st_name,
					      .size = size,
					      .is_label = !symbol->st_size,
					      .binding = GELF_ST_BIND(symbol->st_info),
				      });
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE(a->name_offset, b->name_offset);
}

static const struct slice *get_slice(struct function_index *index, uint64_t start)
{
	struct slice *slice = id_map_get(&index->slices, start);

	if (slice)
		return slice;
	if (index->bytes > MAX_INDEX_BYTES)
		function_index_clear(index);
	slice = NEW(struct slice);
	slice->symbols = &index->symbols;
	slice->start = start;
	elf_symbols_visit(&index->symbols, add_function, slice);
	ARRAY_SORT(&slice->functions, compare_functions);
	slice->functions.capacity = slice->functions.count;
	slice->functions.items = xreallocarray(slice->functions.items, slice->functions.count,
					       sizeof(struct function));
	index->bytes += sizeof(*slice) + slice->functions.count * sizeof(struct function);
	id_map_put(&index->slices, start, slice);
	return slice;
}

/* arm64 marks runs of code and data with "$x" and "$d", which name nothing. */
static bool is_marker(const struct slice *slice, const struct function *function)
{
	char name[SYMBOL_NAME_SIZE];

	elf_symbols_name(slice->symbols, function->name_offset, name);
	return name[0] == '$';
}

void function_index_find(struct function_index *index, uint64_t address,
			 struct alias_choice *choice)
{
	const struct slice *slice = get_slice(index, align_down(address, SLICE_SIZE));
	const struct function *functions = slice->functions.items;
	const struct function *found = NULL;
	size_t end = ARRAY_COUNT_UP_TO(&slice->functions, start, address);
	size_t first = end - MIN(end, MAX_NEIGHBOURS);

	for (size_t i = end; i-- > first && (!found || functions[i].start == found->start);) {
		if (!functions[i].is_label && address - functions[i].start < functions[i].size) {
			found = &functions[i];
			alias_choice_offer(choice, slice->symbols, found->name_offset,
					   found->binding);
		}
	}
	if (found)
		return;
	for (size_t i = end; i-- > first && functions[i].start == functions[end - 1].start;) {
		const struct function *label = &functions[i];

		if (address - label->start < label->size && !is_marker(slice, label))
			alias_choice_offer(choice, slice->symbols, label->name_offset,
					   label->binding);
	}
}
