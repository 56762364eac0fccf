#include "symbols/elf/elf_file.h"

#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "base/cleanup.h"

/* Far above what linkers produce; they keep a forged header from costing memory. */
#define MAX_SEGMENTS 256
#define MAX_SECTIONS 4096
#define MAX_SECTION_NAME_BYTES (64 * KIB)

bool elf_file_read(const struct elf_file *elf, uint64_t offset, void *into, size_t size)
{
	return pread(elf->descriptor, into, size, (off_t)offset) == (ssize_t)size;
}

/* libelf allocates for every section at once, so the count is checked before it sees the file. */
static bool is_plausible(const struct elf_file *elf)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (!elf_file_read(elf, 0, &header, sizeof(header)) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.wide.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;

	bool wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	unsigned count = wide ? header.wide.e_shnum : header.narrow.e_shnum;
	bool has_table = wide ? header.wide.e_shoff : header.narrow.e_shoff;

	/* A table with a count of 0 keeps its real, larger count elsewhere. */
	return count <= MAX_SECTIONS && (count || !has_table);
}

static void read_segments(struct elf_file *elf, Elf *parser)
{
	GElf_Phdr segment;

	if (elf->header.e_phnum > MAX_SEGMENTS)
		return;
	for (int i = 0; i < elf->header.e_phnum && gelf_getphdr(parser, i, &segment); i++)
		ARRAY_PUSH(&elf->segments, segment);
}

static void read_sections(struct elf_file *elf, Elf *parser)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(parser, elf->header.e_shstrndx), &header))
		return;

	size_t names_size = MIN(header.sh_size, MAX_SECTION_NAME_BYTES);

	elf->section_names = xcalloc(names_size + 1, 1);
	if (!elf_file_read(elf, header.sh_offset, elf->section_names, names_size))
		return;
	for (size_t i = 0; gelf_getshdr(elf_getscn(parser, i), &header); i++) {
		const char *name = elf->section_names + MIN(header.sh_name, names_size);

		ARRAY_PUSH(&elf->sections, (struct elf_section){ name, header });
	}
}

static bool read_headers(struct elf_file *elf)
{
	elf_version(EV_CURRENT);

	Elf *parser = elf_begin(elf->descriptor, ELF_C_READ, NULL);
	bool valid = gelf_getehdr(parser, &elf->header);

	if (valid) {
		read_segments(elf, parser);
		read_sections(elf, parser);
	}
	elf_end(parser);
	return valid;
}

struct elf_file *elf_file_open(int descriptor)
{
	if (descriptor < 0)
		return NULL;

	struct elf_file *elf = NEW(struct elf_file);

	elf->descriptor = descriptor;
	if (is_plausible(elf) && read_headers(elf))
		return elf;
	elf_file_close(elf);
	return NULL;
}

void elf_file_close(struct elf_file *elf)
{
	if (!elf)
		return;
	close(elf->descriptor);
	ARRAY_FREE(&elf->segments);
	ARRAY_FREE(&elf->sections);
	free(elf->section_names);
	free(elf);
}

const GElf_Shdr *elf_file_section(const struct elf_file *elf, const char *name)
{
	ARRAY_FOR_EACH(section, &elf->sections)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return &section->header;
	return NULL;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *elf, uint32_t type)
{
	ARRAY_FOR_EACH(segment, &elf->segments)
		if (segment->p_type == type && segment->p_filesz)
			return segment;
	return NULL;
}

static uint8_t *inflate_section(const uint8_t *packed, size_t limit, size_t *size)
{
	Elf64_Chdr header;

	if (*size < sizeof(header))
		return NULL;
	memcpy(&header, packed, sizeof(header));
	if (header.ch_type != ELFCOMPRESS_ZLIB || header.ch_size > limit)
		return NULL;

	uint8_t *bytes = xcalloc(header.ch_size, 1);
	uLongf length = header.ch_size;

	if (uncompress(bytes, &length, packed + sizeof(header), *size - sizeof(header)) != Z_OK) {
		free(bytes);
		return NULL;
	}
	*size = length;
	return bytes;
}

uint8_t *elf_file_load_section(const struct elf_file *elf, const GElf_Shdr *section, size_t limit,
			       size_t *size)
{
	if (section->sh_size > limit)
		return NULL;
	*size = section->sh_size;

	uint8_t *stored = xcalloc(*size, 1);
	bool read = elf_file_read(elf, section->sh_offset, stored, *size);

	if (read && !(section->sh_flags & SHF_COMPRESSED))
		return stored;

	uint8_t *inflated = read ? inflate_section(stored, limit, size) : NULL;

	free(stored);
	return inflated;
}

bool elf_file_address_of(const struct elf_file *elf, uint64_t offset, uint64_t *address)
{
	ARRAY_FOR_EACH(segment, &elf->segments) {
		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_offset_of(const struct elf_file *elf, uint64_t address, uint64_t *offset)
{
	ARRAY_FOR_EACH(segment, &elf->segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool elf_file_read_at(const struct elf_file *elf, uint64_t address, void *into, size_t size)
{
	uint64_t offset;

	return elf_file_offset_of(elf, address, &offset) && elf_file_read(elf, offset, into, size);
}

bool elf_file_load_bias(const struct elf_file *elf, uint64_t start, uint64_t offset, uint64_t *bias)
{
	ARRAY_FOR_EACH(segment, &elf->segments) {
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    offset < segment->p_offset + segment->p_filesz) {
			*bias = start - offset + segment->p_offset - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

struct elf_file *elf_file_reopen(const struct elf_file *elf)
{
	return elf_file_open(fcntl(elf->descriptor, F_DUPFD_CLOEXEC, 0));
}

struct build_id elf_file_build_id(const struct elf_file *elf)
{
	const GElf_Shdr *section = elf_file_section(elf, ".note.gnu.build-id");
	struct build_id id = { 0 };
	struct {
		GElf_Nhdr header;
		char owner[sizeof(ELF_NOTE_GNU)];
	} note;

	if (section && elf_file_read(elf, section->sh_offset, &note, sizeof(note)) &&
	    note.header.n_type == NT_GNU_BUILD_ID && note.header.n_descsz <= sizeof(id.bytes) &&
	    elf_file_read(elf, section->sh_offset + sizeof(note), id.bytes, note.header.n_descsz))
		id.size = (uint8_t)note.header.n_descsz;
	return id;
}
