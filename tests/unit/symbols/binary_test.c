/* What is read from an ELF file, sound or damaged. */
#include "unit.h"

#include <dwarf.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "symbols/binary.h"
#include "symbols/elf/function_index.h"
#include "symbols/elf/target_file.h"
#include "symbols/fixture.h"

struct lookup {
	struct function_index index;
	size_t checked;
};

/* "" if no function covers the address. */
static struct alias_choice name_at(struct lookup *lookup, uint64_t address)
{
	struct alias_choice choice = { 0 };

	function_index_find(&lookup->index, address, &choice);
	return choice;
}

static void check_symbol(void *context, const GElf_Sym *symbol)
{
	static const char *const aliases[][2] = {
		{ "__libc_malloc", "malloc" },
		{ "__libc_free", "free" },
		{ "__libc_calloc", "calloc" },
		{ "mmap64", "mmap" },
	};
	struct lookup *lookup = context;
	char name[SYMBOL_NAME_SIZE];

	elf_symbols_name(&lookup->index.symbols, symbol->st_name, name);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++) {
		uint64_t end = symbol->st_value + symbol->st_size;

		if (strcmp(name, aliases[i][0]) != 0)
			continue;
		assert_string_equal(name_at(lookup, symbol->st_value).name, aliases[i][1]);
		assert_string_equal(name_at(lookup, end - 1).name, aliases[i][1]);
		assert_string_not_equal(name_at(lookup, end).name, aliases[i][1]);
		lookup->checked++;
	}
}

static void public_aliases_win_and_sizes_are_honoured(void **state)
{
	AUTO_FREE char *path = fixture_path("calls_static");
	struct elf_file *elf = elf_file_open(target_file_open(OWN_ROOT, path));
	struct lookup lookup = { 0 };

	(void)state;
	assert_true(elf_symbols_find(&lookup.index.symbols, elf, ".symtab"));
	elf_symbols_visit(&lookup.index.symbols, check_symbol, &lookup);
	assert_int_equal(lookup.checked, 4);
	function_index_clear(&lookup.index);
	elf_file_close(elf);
}

/* Whether a function whose FDE holds @instructions gets a rule. */
static bool compiles(const uint8_t *instructions, size_t size)
{
	uint8_t bytes[128] = {
		/* A CIE that defines the CFA. */
		12,
		0,
		0,
		0,
		0,
		0,
		0,
		0,
		1,
		0,
		1,
		0x78,
		ARCH_RETURN_ADDRESS,
		DW_CFA_def_cfa,
		ARCH_STACK_POINTER,
		8,
		/* An FDE for the addresses from 1 to 9. */
		[16] = sizeof(bytes) - 20,
		[20] = 20,
		[24] = 1,
		[32] = 8,
	};
	struct frame_section section = { .bytes = bytes, .size = sizeof(bytes) };
	struct frame_entry entry;
	size_t position = 0;

	memcpy(bytes + 40, instructions, size);
	assert_true(frame_entry_next(&section, &position, &entry));

	AUTO_FREE struct frame_rule *rule = frame_rule_compile(&section, &entry, 1);

	return rule;
}

static void instructions_that_would_exhaust_memory_are_refused(void **state)
{
	static const uint8_t ordinary[] = { DW_CFA_undefined, 3 };
	static const uint8_t vast_register[] = { DW_CFA_undefined, 0xff, 0xff, 0x7f };
	uint8_t nested[64];

	(void)state;
	memset(nested, DW_CFA_remember_state, sizeof(nested));
	assert_true(compiles(ordinary, sizeof(ordinary)));
	assert_false(compiles(vast_register, sizeof(vast_register)));
	assert_true(compiles(nested, 4));
	assert_false(compiles(nested, sizeof(nested)));
}

static void a_file_cut_short_while_open_gives_offsets(void **state)
{
	AUTO_FREE char *path = scratch_path(state, "app");

	fixture_copy("calls_pie", path);

	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *binary = binary_open(descriptor, "app", path, OWN_ROOT);

	assert_return_code(truncate(path, 0), 0);

	struct code_description code = binary_describe(binary, 0x1200);

	assert_string_equal(code_outer_frame(&code), "app+0x1200");
	code_clear(&code);
	binary_close(binary);
}

/* Changes a few bytes of the headers or of one section, and now and then cuts the file short. */
static size_t damage(uint8_t *bytes, size_t size, const struct elf_file *intact, uint64_t *seed)
{
	static const char *const sections[] = {
		".eh_frame", ".eh_frame", ".eh_frame_hdr",  ".debug_frame",
		".symtab",   ".strtab",   ".gnu_debuglink", ".note.gnu.build-id",
	};
	const GElf_Shdr *section =
		elf_file_section(intact, sections[random_below(seed, ARRAY_SIZE(sections))]);
	size_t start = random_below(seed, 2) ? intact->header.e_shoff : 0;
	size_t length = start ? size - start : KIB;

	if (section) {
		start = section->sh_offset;
		length = section->sh_size;
	}
	for (size_t i = 1 + random_below(seed, 1 + length / 32); i--;)
		bytes[start + random_below(seed, length)] = MIN(random_below(seed, 300), 0xff);
	return random_below(seed, 20) ? size : random_below(seed, size);
}

static size_t describe_code(const char *path, const GElf_Shdr *text, uint64_t *seed)
{
	AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *binary = binary_open(descriptor, "app", path, OWN_ROOT);
	size_t rules = 0;

	for (int i = 0; binary && i < 16; i++) {
		struct code_description code = binary_describe(
			binary, text->sh_offset + random_below(seed, text->sh_size));

		assert_true(strstr(code_outer_frame(&code), " (app)") ||
			    strstr(code_outer_frame(&code), "app+0x"));
		rules += code.rule != NULL;
		code_clear(&code);
	}
	binary_close(binary);
	return rules;
}

static void damaged_binaries_do_no_harm(void **state)
{
	static const char *const fixtures[] = { "calls_pie", "calls_debug_frame", "split_pie" };
	AUTO_FREE char *path = scratch_path(state, "app");
	uint64_t seed = 1;
	size_t rules = 0;

	for (int round = 0; round < 1500; round++) {
		AUTO_FREE char *original = fixture_path(fixtures[round % ARRAY_SIZE(fixtures)]);
		struct elf_file *intact = elf_file_open(target_file_open(OWN_ROOT, original));
		size_t size;
		AUTO_FREE uint8_t *bytes = fixture_read(original, &size);

		fixture_write(path, bytes, damage(bytes, size, intact, &seed));
		rules += describe_code(path, elf_file_section(intact, ".text"), &seed);
		elf_file_close(intact);
	}
	assert_true(rules > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(public_aliases_win_and_sizes_are_honoured),
		cmocka_unit_test(instructions_that_would_exhaust_memory_are_refused),
		SCRATCH_TEST(a_file_cut_short_while_open_gives_offsets),
		SCRATCH_TEST(damaged_binaries_do_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
