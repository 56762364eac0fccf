#include "symbols/unwind/frame_table.h"

#include <dwarf.h>
#include <string.h>

#define MAX_INDEXED_BYTES (8 * MIB)
#define MAX_ENTRY_BYTES (256 * KIB)

/* The start of .eh_frame_hdr, in the one form that linkers write. */
struct search_header {
	uint8_t version, section_encoding, count_encoding, row_encoding;
	int32_t section;
	uint32_t count;
};

/* Both are relative to the table's base. Rows are sorted by function. */
struct row {
	int32_t function, entry;
};

/* How a CIE and an FDE begin. */
struct entry_header {
	uint32_t length; /* of what follows this field */
	uint32_t cie;
};

struct frame_table {
	const struct elf_file *elf;
	uint64_t function_base, entry_base;
	size_t row_count;
	uint64_t rows_offset;      /* in the file, for the linker's rows */
	ARRAY(struct row) rows;    /* our own, where there are none */
	struct frame_section held; /* .debug_frame is kept in memory, as it may be compressed */
};

static struct frame_table *open_search_table(const struct elf_file *elf)
{
	const GElf_Phdr *segment = elf_file_segment(elf, PT_GNU_EH_FRAME);
	struct search_header header;

	if (!segment || !elf_file_read(elf, segment->p_offset, &header, sizeof(header)) ||
	    header.version != 1 || header.section_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;

	struct frame_table *table = NEW(struct frame_table);

	table->elf = elf;
	table->function_base = table->entry_base = segment->p_vaddr;
	table->row_count = header.count;
	table->rows_offset = segment->p_offset + sizeof(header);
	return table;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->function != b->function ? COMPARE(a->function, b->function)
					  : COMPARE(a->entry, b->entry);
}

static struct frame_table *index_section(const struct elf_file *elf, const char *name,
					 bool is_debug_frame)
{
	const GElf_Shdr *header = elf_file_section(elf, name);
	struct frame_section section = { .is_debug_frame = is_debug_frame };

	if (header)
		section.bytes =
			elf_file_load_section(elf, header, MAX_INDEXED_BYTES, &section.size);
	if (!section.bytes)
		return NULL;

	struct frame_table *table = NEW(struct frame_table);
	struct frame_entry entry;

	table->elf = elf;
	table->function_base = elf->header.e_entry;
	table->entry_base = section.address = is_debug_frame ? 0 : header->sh_addr;
	for (size_t position = 0; frame_entry_next(&section, &position, &entry);) {
		int64_t function = (int64_t)(entry.start - table->function_base);

		/* The entry of a function that the linker discarded starts at 0. */
		if (entry.start && function == (int32_t)function)
			ARRAY_PUSH(&table->rows, (struct row){ function, entry.offset });
	}
	ARRAY_SORT(&table->rows, compare_rows);
	table->row_count = table->rows.count;
	if (is_debug_frame)
		table->held = section;
	else
		free(section.bytes);
	return table;
}

struct frame_table *frame_table_open_eh(const struct elf_file *elf)
{
	struct frame_table *table = open_search_table(elf);

	return table ? table : index_section(elf, ".eh_frame", false);
}

struct frame_table *frame_table_open_debug(const struct elf_file *elf)
{
	return index_section(elf, ".debug_frame", true);
}

void frame_table_close(struct frame_table *table)
{
	if (!table)
		return;
	ARRAY_FREE(&table->rows);
	free(table->held.bytes);
	free(table);
}

size_t frame_table_bytes(const struct frame_table *table)
{
	return table ? table->rows.capacity * sizeof(struct row) + table->held.size : 0;
}

/* Where the entry of the last function at or below @address is. */
static bool search(const struct frame_table *table, uint64_t address, uint64_t *place)
{
	size_t low = 0, high = table->row_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct row row;

		if (table->rows.items)
			row = table->rows.items[middle];
		else if (!elf_file_read(table->elf, table->rows_offset + middle * sizeof(row), &row,
					sizeof(row)))
			return false;
		if (table->function_base + (uint64_t)row.function <= address) {
			*place = table->entry_base + (uint64_t)row.entry;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low;
}

/* A place is an address in .eh_frame or an offset in .debug_frame. */
static bool read_place(const struct frame_table *table, uint64_t place, void *into, size_t size)
{
	if (!table->held.bytes)
		return elf_file_read_at(table->elf, place, into, size);
	if (place > table->held.size || size > table->held.size - place)
		return false;
	memcpy(into, table->held.bytes + place, size);
	return true;
}

/* The size of the whole entry, or 0 if it is not acceptable. */
static size_t read_header(const struct frame_table *table, uint64_t place,
			  struct entry_header *header)
{
	if (!read_place(table, place, header, sizeof(*header)) ||
	    header->length < sizeof(header->cie) || header->length > MAX_ENTRY_BYTES)
		return 0;
	return sizeof(header->length) + header->length;
}

static bool copy_entry(const struct frame_table *table, uint64_t place,
		       struct frame_section *excerpt)
{
	const size_t link = offsetof(struct entry_header, cie);
	struct entry_header fde, cie;
	size_t fde_size = read_header(table, place, &fde);

	if (!fde_size)
		return false;

	uint64_t cie_place = table->held.bytes ? fde.cie : place + link - fde.cie;
	size_t cie_size = read_header(table, cie_place, &cie);

	if (!cie_size)
		return false;
	/* The FDE keeps its address, which its function's is relative to. */
	excerpt->address = place - cie_size;
	excerpt->size = cie_size + fde_size;
	excerpt->bytes = xcalloc(excerpt->size, 1);
	if (!read_place(table, cie_place, excerpt->bytes, cie_size) ||
	    !read_place(table, place, excerpt->bytes + cie_size, fde_size))
		return false;
	cie.cie = 0;
	fde.cie = cie_size + link;
	memcpy(excerpt->bytes, &cie, sizeof(cie));
	memcpy(excerpt->bytes + cie_size, &fde, sizeof(fde));
	return true;
}

bool frame_table_find(const struct frame_table *table, uint64_t address,
		      struct frame_section *excerpt, struct frame_entry *entry)
{
	size_t position = 0;
	uint64_t place = 0;

	*excerpt = (struct frame_section){ 0 };
	if (table && search(table, address, &place) && copy_entry(table, place, excerpt) &&
	    frame_entry_next(excerpt, &position, entry) && address >= entry->start &&
	    address < entry->end)
		return true;
	free(excerpt->bytes);
	return false;
}
