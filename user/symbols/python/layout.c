#include "symbols/python/layout.h"

#include <string.h>

#include "symbols/elf/elf_symbols.h"

#define TABLE_COOKIE "xdebugpy"
#define TABLE_FREE_THREADED 16
#define TABLE_BYTES 1024

static const struct version {
	struct python_layout offsets;
	struct python_layout listed_at; /* in the interpreter's own table */
} versions[] = {
#include "symbols/python/layouts.inc"
};

unsigned python_version_in(const struct elf_file *elf, const char *name)
{
	enum {
		RUNTIME,
		VERSION,
		FROM_3_10,
		FROM_3_9
	};
	struct wanted_export wanted[] = { { .name = "_PyRuntime" },
					  { .name = "Py_Version" },
					  { .name = "PyAIter_Check" },
					  { .name = "PyCMethod_New" },
					  { 0 } };
	uint64_t version = 0;

	if (!strstr(name, "python") && !elf_file_section(elf, ".PyRuntime"))
		return 0;
	elf_symbols_look_up(elf, wanted);
	if (!wanted[RUNTIME].address)
		return 0;
	if (wanted[VERSION].address &&
	    elf_file_read_at(elf, wanted[VERSION].address, &version, sizeof(version)))
		return version >> 16 & 0xff;
	return wanted[FROM_3_10].address ? 10 : wanted[FROM_3_9].address ? 9 : 8;
}

static const char *read_listed(const struct elf_file *elf, const struct python_layout *listed_at,
			       struct python_layout *layout)
{
	const GElf_Shdr *section = elf_file_section(elf, ".PyRuntime");
	uint64_t table[TABLE_BYTES / sizeof(uint64_t)];

	if (!section || !elf_file_read(elf, section->sh_offset, table, sizeof(table)) ||
	    memcmp(table, TABLE_COOKIE, strlen(TABLE_COOKIE)) != 0)
		return "its table of offsets is missing";
	if (table[TABLE_FREE_THREADED / sizeof(*table)])
		return "it is a free-threaded build";
#define READ_IF_LISTED(name)                                                                       \
	layout->name = listed_at->name ? table[listed_at->name / sizeof(*table)] : layout->name;
	PYTHON_OFFSETS(READ_IF_LISTED)
	return NULL;
}

const char *python_layout_of(const struct elf_file *elf, unsigned minor,
			     struct python_layout *layout)
{
	for (const struct version *known = versions; known < versions + ARRAY_SIZE(versions);
	     known++) {
		if (known->offsets.minor != minor)
			continue;
		*layout = known->offsets;
		return known->listed_at.code_name ? read_listed(elf, &known->listed_at, layout)
						  : NULL;
	}
	return "vmbpf knows 3.9 to 3.14";
}
