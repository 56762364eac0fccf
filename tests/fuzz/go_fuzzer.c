/* The input damages the table of a Go program that has one function, with another inlined. */
#include "base/cleanup.h"
#include "harness.h"
#include "made_up.h"
#include "symbols/go/table.h"

#define TEXT 0x1000
#define HEADER_WORDS 9
#define MODULE_WORDS 41
#define NUMBERS(...) made_up_put((uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))

/* Where each table of values starts. The first 4 bytes of code are the function's own. */
enum {
	SIZES = 1,
	FILES = 4,
	LINES = 7,
	INLININGS = 12
};

static uint64_t put_functions(bool is_old)
{
	const uint32_t tail = 4U << 24; /* it has four lists of data */

	if (is_old)
		return NUMBERS(0, 12, 8, 0, 0, 0, 0, SIZES, FILES, LINES, 3, 0, tail, 0, 0,
			       INLININGS, 0, 0, 0, 0);
	return NUMBERS(0, 12, 8, 0, 0, 0, 0, SIZES, FILES, LINES, 3, 0, 1, tail, 0, 0, INLININGS, 0,
		       0, 0, 0);
}

static void put_program(bool is_old)
{
	uint64_t header = made_up_put(NULL, HEADER_WORDS * sizeof(uint64_t));
	uint64_t parts[5];

	parts[0] = made_up_put("outer\0inner", sizeof("outer\0inner"));
	parts[1] = NUMBERS(0);
	parts[2] = made_up_text("a.go");
	parts[3] = BYTES(0, 18, 8, 0, 2, 8, 0, 12, 4, 4, 4, 0, 0, 4, 2, 4, 0);
	parts[4] = put_functions(is_old);
	made_up_set(header, (is_old ? 0xfffffff0 : 0xfffffff1) | UINT64_C(0x0801) << 48);
	made_up_set(header + 8, 1);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		made_up_set(header + 8 * (4 + i), parts[i] - header);

	uint64_t module[MODULE_WORDS] = { header, parts[0], [22] = TEXT };

	module[is_old ? 38 : 40] = is_old ? NUMBERS(0, 0, 0, 6, 0) : NUMBERS(0, 6, 0, 0);
	made_up_section(".go.module", made_up_put(module, sizeof(module)), sizeof(module));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sites sites = { 0 };
	struct trail trail = { 0 };

	made_up_begin();
	put_program(size % 2);
	made_up_section(".gopclntab", 0, 0);

	struct elf_file *program = made_up_damage(data, size);
	AUTO_FREE struct go_table *table = go_table_open(program);

	for (uint64_t address = TEXT; address <= TEXT + 8; address += 4) {
		struct code_description code = { 0 };

		go_table_describe(table, address, "a", &code);
		trail_add(&trail, sites_add(&sites, address, code));
	}
	made_up_expect(&trail, "outer (a):5 inner (a):7 outer (a):5 ");
	sites_clear(&sites);
	elf_file_close(program);
	return 0;
}
