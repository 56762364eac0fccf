#include "snapshot/elf_image.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "symbols/elf/demangle.h"
#include "symbols/elf/elf_symbols.h"

struct candidate {
	uint64_t start, end;
	uint32_t name; /* an offset for a symbol, an index for a section */
	unsigned binding;
};

struct candidates {
	ARRAY(struct candidate) all;
	uint64_t least_bytes;
};

static bool is_possible(uint64_t address, uint64_t size)
{
	return address < SNAPSHOT_MAX_BYTES && size < SNAPSHOT_MAX_BYTES - address;
}

static int compare_places(const struct candidate *a, const struct candidate *b)
{
	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return compare_places(a, b) ?: COMPARE(a->name, b->name);
}

static void send_range(const struct range_request *request, enum range_kind kind,
		       const struct candidate *place, const char *name)
{
	struct event event = request->header;

	event.type = EVENT_SNAPSHOT_RANGE;
	event.snapshot_range = (struct snapshot_range_event){ request->file, kind, place->start,
							      place->end, name };
	event_send(request->sink, &event);
}

/* .tbss has an address but takes no room there. */
static bool takes_addresses(const GElf_Shdr *header)
{
	return header->sh_flags & SHF_ALLOC && header->sh_size &&
	       !(header->sh_flags & SHF_TLS && header->sh_type == SHT_NOBITS);
}

/* Returns false if it had to leave some out, as they overlap or lie beyond all memory. */
static bool send_sections(const struct elf_file *elf, const struct range_request *request)
{
	ARRAY(struct candidate) sections = { 0 };
	uint64_t end = 0;
	bool sound = true;

	ARRAY_FOR_EACH(section, &elf->sections) {
		const GElf_Shdr *header = &section->header;

		if (takes_addresses(header))
			ARRAY_PUSH(&sections,
				   (struct candidate){ header->sh_addr,
						       header->sh_addr + header->sh_size,
						       section - elf->sections.items, 0 });
	}
	ARRAY_SORT(&sections, compare_candidates);
	ARRAY_FOR_EACH(section, &sections) {
		char name[FUNCTION_NAME_MAX + 1];

		if (section->start < end ||
		    !is_possible(section->start, section->end - section->start)) {
			sound = false;
			continue;
		}
		snprintf(name, sizeof(name), "%s", elf->sections.items[section->name].name);
		send_range(request, RANGE_SECTION, section, name);
		end = section->end;
	}
	ARRAY_FREE(&sections);
	return sound;
}

/* The value of a thread-local or absolute symbol is no address in the image. */
static void collect_symbol(void *context, const GElf_Sym *symbol)
{
	struct candidates *symbols = context;

	if (symbol->st_size >= symbols->least_bytes && symbol->st_shndx != SHN_ABS &&
	    GELF_ST_TYPE(symbol->st_info) != STT_TLS &&
	    is_possible(symbol->st_value, symbol->st_size))
		ARRAY_PUSH(&symbols->all,
			   (struct candidate){ symbol->st_value, symbol->st_value + symbol->st_size,
					       symbol->st_name, GELF_ST_BIND(symbol->st_info) });
}

/* Several names for the same bytes make one range. */
static void send_symbols(const struct elf_symbols *table, const struct range_request *request)
{
	struct candidates symbols = { .least_bytes = MAX(request->least_symbol_bytes, 1) };
	struct alias_choice choice = { 0 };

	elf_symbols_visit(table, collect_symbol, &symbols);
	ARRAY_SORT(&symbols.all, compare_candidates);
	for (size_t i = 0; i < symbols.all.count; i++) {
		const struct candidate *symbol = &symbols.all.items[i];

		alias_choice_offer(&choice, table, symbol->name, symbol->binding);
		if (!*choice.name ||
		    (i + 1 < symbols.all.count && !compare_places(symbol, symbol + 1)))
			continue;

		AUTO_FREE char *name = demangle(choice.name);

		send_range(request, RANGE_SYMBOL, symbol, name);
		*choice.name = '\0';
	}
	ARRAY_FREE(&symbols.all);
}

static bool is_in_file(const struct elf_file *elf, const GElf_Shdr *section)
{
	struct stat status;

	return fstat(elf->descriptor, &status) == 0 &&
	       section->sh_offset <= (uint64_t)status.st_size &&
	       section->sh_size <= status.st_size - section->sh_offset;
}

static const char *send_ranges(const struct elf_file *elf, const struct range_request *request)
{
	struct elf_symbols table;

	if (!elf->sections.count)
		return "its ELF section headers are missing or malformed";

	const char *problem = send_sections(elf, request) ? "" : "some ELF sections are malformed";

	if (!elf_symbols_find(&table, elf, ".symtab") && !elf_symbols_find(&table, elf, ".dynsym"))
		return problem;
	if (!is_in_file(elf, table.entries) || !is_in_file(elf, table.names))
		return "its ELF symbol table is cut off or malformed";
	send_symbols(&table, request);
	return problem;
}

const char *elf_image_read(struct elf_image *image, int descriptor,
			   const struct range_request *request)
{
	char magic[SELFMAG];
	bool claims_elf = pread(descriptor, magic, SELFMAG, 0) == SELFMAG &&
			  memcmp(magic, ELFMAG, SELFMAG) == 0;
	struct elf_file *elf = elf_file_open(descriptor);

	if (!elf)
		return claims_elf ? "its ELF headers are malformed" : "";
	ARRAY_FOR_EACH(segment, &elf->segments)
		if (segment->p_type == PT_LOAD && segment->p_filesz <= segment->p_memsz &&
		    is_possible(segment->p_vaddr, segment->p_memsz))
			ARRAY_PUSH(&image->segments, *segment);

	const char *problem = request->wanted ? send_ranges(elf, request) : "";

	elf_file_close(elf);
	return problem;
}

void elf_image_clear(struct elf_image *image)
{
	ARRAY_FREE(&image->segments);
}

/* Whether the loader puts the file's page at @offset at the linker's @address. */
static bool has_page(const struct elf_image *image, uint64_t address, uint64_t offset)
{
	ARRAY_FOR_EACH(segment, &image->segments)
		if (address >= align_down(segment->p_vaddr, getpagesize()) &&
		    address < segment->p_vaddr + segment->p_filesz &&
		    address - offset == segment->p_vaddr - segment->p_offset)
			return true;
	return false;
}

bool elf_image_fits(const struct elf_image *image, const struct vma_info *vma, uint64_t bias)
{
	uint64_t address = vma->start - bias;
	uint64_t last = vma->end - vma->start - getpagesize();

	return !(vma->flags & VMA_SHARED) && has_page(image, address, vma->offset) &&
	       has_page(image, address + last, vma->offset + last);
}

bool elf_image_find_bias(const struct elf_image *image, const struct vma_info *vma, uint64_t *bias)
{
	ARRAY_FOR_EACH(segment, &image->segments) {
		*bias = vma->start - (vma->offset - segment->p_offset + segment->p_vaddr);
		if (elf_image_fits(image, vma, *bias))
			return true;
	}
	return false;
}

uint64_t elf_image_spill_end(const struct elf_image *image, uint64_t address)
{
	ARRAY_FOR_EACH(segment, &image->segments) {
		uint64_t start = align_down(segment->p_vaddr + segment->p_filesz, getpagesize());
		uint64_t end = align_up(segment->p_vaddr + segment->p_memsz, getpagesize());

		if (segment->p_memsz > segment->p_filesz && address >= start && address < end)
			return end;
	}
	return 0;
}
