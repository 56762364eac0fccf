#include "capture/calls/allocator.h"

#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"

/* Of one function, with those that it ends by jumping to. */
#define MAX_PIECES 32

struct known_function {
	const char *pattern;
	enum heap_shape shape;
	bool may_throw;
};

static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_" };

static const struct known_function functions[] = {
	{ "malloc", HEAP_SIZE, false },
	{ "?(p)valloc", HEAP_SIZE, false },
	{ "mallocx", HEAP_SIZE, false },
	{ "mi_@(zalloc|malloc_small|[mz]alloc_aligned)", HEAP_SIZE, false },
	{ "calloc", HEAP_COUNT_SIZE, false },
	{ "@(memalign|aligned_alloc)", HEAP_ALIGNMENT_SIZE, false },
	{ "posix_memalign", HEAP_RESULT_ALIGNMENT_SIZE, false },
	{ "@(realloc|rallocx|mi_realloc_aligned)", HEAP_OLD_SIZE, false },
	{ "reallocarray", HEAP_OLD_COUNT_SIZE, false },
	{ "@(free|cfree|free_sized|free_aligned_sized|?(s)dallocx)", HEAP_FREE, false },
	{ "_Zd[la]Pv?(m)?(St11align_val_t)?(RKSt9nothrow_t)", HEAP_FREE, false },
	{ "_Zn[wa]m?(St11align_val_t)?(RKSt9nothrow_t)", HEAP_SIZE, true },
};

struct search {
	struct allocator allocator;
	struct code_file *file;
	struct disassembler *disassembler;
	struct id_map entered, followed; /* addresses */
};

static const struct known_function *recognise(const struct code_symbol *symbol)
{
	const char *bare = symbol->name;

	if (symbol->is_selector ||
	    !(strstr(bare, "alloc") || strstr(bare, "free") || strstr(bare, "memalign") ||
	      !strncmp(bare, "_Zn", 3) || !strncmp(bare, "_Zd", 3)))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(symbol->name, prefixes[i], strlen(prefixes[i])) == 0)
			bare += strlen(prefixes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (fnmatch(functions[i].pattern, bare, FNM_EXTMATCH) == 0 ||
		    fnmatch(functions[i].pattern, symbol->name, FNM_EXTMATCH) == 0)
			return &functions[i];
	return NULL;
}

static uint64_t offset_of(const struct code_file *file, uint64_t address)
{
	ARRAY_FOR_EACH(segment, &file->elf->segments)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	return 0;
}

/* @piece needs piece_clear() either way. */
static bool decode_at(const struct search *search, uint64_t address, struct piece *piece)
{
	struct extent extent;
	bool is_known = code_file_extent(search->file, address, &extent) &&
			extent.end - extent.start <= MAX_PIECE_BYTES;
	AUTO_FREE uint8_t *code = is_known ? code_file_read(search->file, extent) : NULL;

	*piece = (struct piece){ 0 };
	return code && !piece_decode(piece, search->disassembler, code, extent);
}

/* Where the slot that a stub jumps by leads, if that is in the same file; or 0. */
static uint64_t follow_stub(const struct search *search, uint64_t address)
{
	struct extent extent = { address, address + 16 };
	AUTO_FREE uint8_t *code = code_file_read(search->file, extent);
	struct instruction instruction = { .address = address };
	char name[SYMBOL_NAME_SIZE];

	while (code && instruction.flow == FLOW_ONWARD && address < extent.end &&
	       instruction_decode(search->disassembler, code + (address - extent.start),
				  extent.end - address, address, &instruction))
		address += instruction.size;
	if (instruction.flow != FLOW_JUMP_BY_SLOT ||
	    !code_file_import(search->file, instruction.target, name))
		return 0;
	ARRAY_FOR_EACH(symbol, &search->file->symbols)
		if (strcmp(symbol->name, name) == 0)
			return symbol->address;
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): @pieces_left bounds it */
static void add_returns(struct search *search, uint64_t address, int *pieces_left)
{
	struct piece piece;

	if (code_file_is_stub(search->file, address))
		address = follow_stub(search, address);
	if (decode_at(search, address, &piece) && --*pieces_left >= 0 &&
	    !id_map_put(&search->followed, piece.extent.start, search))
		ARRAY_FOR_EACH(each, &piece.instructions) {
			if (each->flow == FLOW_RETURN)
				ARRAY_PUSH(&search->allocator.returns,
					   offset_of(search->file, each->address));
			else if ((each->flow == FLOW_JUMP || each->flow == FLOW_BRANCH) &&
				 !piece_covers(&piece, each->target))
				add_returns(search, each->target, pieces_left);
		}
	piece_clear(&piece);
}

static void add_function(struct search *search, uint64_t address, enum heap_shape shape,
			 bool may_divert)
{
	int pieces_left = MAX_PIECES;
	struct piece piece;

	if (id_map_put(&search->entered, address, search))
		return;

	bool is_understood = decode_at(search, address, &piece) && piece.extent.start == address;
	uint64_t offset =
		offset_of(search->file, is_understood ? piece_cheap_entry(&piece) : address);

	if (offset)
		ARRAY_PUSH(&search->allocator.entries,
			   (struct allocator_entry){ offset, shape,
						     shape != HEAP_FREE && may_divert });
	if (shape != HEAP_FREE && !may_divert)
		add_returns(search, address, &pieces_left);
	piece_clear(&piece);
}

/* The C++ library's own operators only call malloc. */
static bool has_allocator(const struct code_file *file)
{
	uint32_t shapes = 0;

	ARRAY_FOR_EACH(symbol, &file->symbols) {
		const struct known_function *known =
			*symbol->name == '_' && symbol->name[1] == 'Z' ? NULL : recognise(symbol);

		shapes |= known && symbol->address ? 1U << known->shape : 0;
	}
	return shapes & 1U << HEAP_SIZE && shapes & 1U << HEAP_FREE;
}

/* Those that may throw go first, since one address can have several names. */
struct allocator allocator_find(struct code_file *file, struct disassembler *disassembler,
				bool may_divert)
{
	struct search search = { .file = file, .disassembler = disassembler };

	for (int throwing = has_allocator(file) ? 1 : -1; throwing >= 0; throwing--)
		ARRAY_FOR_EACH(symbol, &file->symbols) {
			const struct known_function *known = recognise(symbol);

			if (known && symbol->address && known->may_throw == throwing)
				add_function(&search, symbol->address, known->shape,
					     may_divert && !throwing);
		}
	id_map_clear(&search.entered, NULL);
	id_map_clear(&search.followed, NULL);
	return search.allocator;
}

void allocator_clear(struct allocator *allocator)
{
	ARRAY_FREE(&allocator->entries);
	ARRAY_FREE(&allocator->returns);
}
