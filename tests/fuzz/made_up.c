#include "made_up.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

#include "base/cursor.h"
#include "harness.h"

#define BASE (64 * KIB)
#define MOST_CHANGES 32
#define MOST_EXPORTS 64
#define GRAIN 16

enum {
	SECTION_NAMES = 1,
	SECTION_SYMBOLS,
	SECTION_OWN,
	SECTIONS = SECTION_OWN + 2
};

static struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[SECTIONS];
	Elf64_Sym symbols[MOST_EXPORTS];
	char names[4 * KIB];
	uint8_t memory[16 * KIB];
} file;
static size_t used, names_used, exports, own_sections;
static bool is_damaged;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
			 const struct iovec *remote, unsigned long remote_count,
			 unsigned long flags)
{
	size_t offset = (uintptr_t)remote->iov_base - BASE;

	if (pid <= 0 || local_count != 1 || remote_count != 1 || flags)
		abort();
	if (offset >= sizeof(file.memory)) {
		errno = EFAULT;
		return -1;
	}

	size_t size = MIN(local->iov_len, sizeof(file.memory) - offset);

	memcpy(local->iov_base, file.memory + offset, size);
	return (ssize_t)size;
}

static uint32_t add_name(const char *name)
{
	size_t start = names_used;

	names_used = stpcpy(file.names + start, name) + 1 - file.names;
	return start;
}

static void set_section(size_t index, const char *name, size_t offset, size_t size)
{
	file.sections[index] = (Elf64_Shdr){ .sh_name = add_name(name),
					     .sh_type = SHT_PROGBITS,
					     .sh_offset = offset,
					     .sh_size = size,
					     .sh_link = SECTION_NAMES };
}

void made_up_begin(void)
{
	file = (struct file){ .header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
						       EV_CURRENT },
					  .e_machine = EM_X86_64,
					  .e_phoff = offsetof(struct file, segment),
					  .e_shoff = offsetof(struct file, sections),
					  .e_phentsize = sizeof(Elf64_Phdr),
					  .e_phnum = 1,
					  .e_shentsize = sizeof(Elf64_Shdr),
					  .e_shnum = SECTIONS,
					  .e_shstrndx = SECTION_NAMES },
			      .segment = { .p_type = PT_LOAD,
					   .p_offset = offsetof(struct file, memory),
					   .p_vaddr = BASE,
					   .p_filesz = sizeof(file.memory) } };
	used = exports = own_sections = 0;
	names_used = 1;
	set_section(SECTION_NAMES, ".dynstr", offsetof(struct file, names), sizeof(file.names));
	set_section(SECTION_SYMBOLS, ".dynsym", offsetof(struct file, symbols),
		    sizeof(file.symbols));
}

void made_up_align(size_t alignment)
{
	used = align_down(used + alignment - 1, alignment);
}

uint64_t made_up_put(const void *bytes, size_t size)
{
	uint64_t address = BASE + used;

	if (bytes)
		memcpy(file.memory + used, bytes, size);
	used += size;
	made_up_align(GRAIN);
	return address;
}

uint64_t made_up_text(const char *text)
{
	return made_up_put(text, strlen(text) + 1);
}

void made_up_set(uint64_t address, uint64_t word)
{
	memcpy(file.memory + (address - BASE), &word, sizeof(word));
}

void made_up_export(const char *name, uint64_t address, uint64_t size)
{
	file.symbols[exports++] = (Elf64_Sym){ .st_name = add_name(name),
					       .st_shndx = SECTION_OWN,
					       .st_value = address,
					       .st_size = size };
}

void made_up_section(const char *name, uint64_t address, uint64_t size)
{
	set_section(SECTION_OWN + own_sections++, name,
		    offsetof(struct file, memory) + address - BASE, size);
}

/* Each change is a place, a length, and that many bytes. */
struct elf_file *made_up_damage(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);

	is_damaged = false;
	for (int changes = 0; changes < MOST_CHANGES; changes++) {
		size_t place = cursor_little_endian(&input, 2) % used;
		size_t length = 1 + cursor_byte(&input) % sizeof(uint64_t);

		for (; length-- && cursor_left(&input); is_damaged = true)
			file.memory[place++] = cursor_byte(&input);
	}
	return elf_file_open(fuzz_file((const uint8_t *)&file, sizeof(file)));
}

void made_up_expect(const struct trail *trail, const char *expected)
{
	char text[1024] = "";

	for (size_t i = 0; !is_damaged && i < trail->depth; i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s:%u ",
			 trail->frames[i], trail->places[i].line);
	if (is_damaged || strcmp(text, expected) == 0)
		return;
	fprintf(stderr, "the undamaged process gave: %s\n", text);
	abort();
}
