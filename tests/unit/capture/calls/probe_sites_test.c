/* Where probes go. objdump is the judge, on every function of the C library. */
#include "unit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#include "base/cleanup.h"
#include "capture/calls/disassembler.h"
#include "capture/calls/entry.h"
#include "capture/calls/plan.h"

static int open_disassembler(void **state)
{
	struct error error;

	*state = disassembler_open(&error);
	return *state ? 0 : -1;
}

static int close_disassembler(void **state)
{
	disassembler_close(*state);
	return 0;
}

/* Maps the address of each instruction to its text. */
static struct id_map list_instructions(const char *path)
{
	AUTO_FREE char *command = xasprintf("objdump -dz --no-show-raw-insn %s", path);
	FILE *listing = popen(command, "r"); /* NOLINT(cert-env33-c) */
	struct id_map instructions = { 0 };
	char line[1024], *end;

	while (fgets(line, sizeof(line), listing)) {
		uint64_t address = strtoull(line, &end, 16);

		if (strncmp(end, ":\t", 2) == 0)
			id_map_put(&instructions, address, xstrdup(end + 2));
	}
	assert_int_equal(pclose(listing), 0);
	return instructions;
}

static struct id_map list_jump_targets(const struct id_map *listed)
{
	struct id_map targets = { 0 };
	size_t position = 0;

	for (const char *text; (text = id_map_next(listed, &position));)
		if (*text == 'j' && !strchr(text, '*'))
			id_map_put(&targets, strtoull(strchr(text, ' '), NULL, 16), (void *)text);
	return targets;
}

struct listing {
	struct id_map instructions, jump_targets;
	size_t moved_entries;
};

static void check_entry(const struct planner *planner, struct listing *listing,
			const struct piece *piece)
{
	const struct instruction *first = piece_entry(piece);
	const struct instruction *entry = entry_choose(planner->file, piece);

	for (const struct instruction *skipped = first; skipped < entry; skipped++) {
		const char *text = id_map_get(&listing->instructions, skipped->address);

		assert_true(!strchr(text, '(') || !strncmp(text, "lea", 3) || strstr(text, "nop"));
		assert_null(id_map_get(&listing->jump_targets, skipped[1].address));
	}
	assert_true(entry == first || entry->is_emulated);
	listing->moved_entries += entry != first;
}

static void check_piece(struct planner *planner, struct listing *listing, uint64_t address)
{
	const struct id_map *listed = &listing->instructions;
	struct extent extent;
	struct piece piece;

	assert_true(code_file_extent(planner->file, address, &extent));

	AUTO_FREE uint8_t *code = code_file_read(planner->file, extent);

	assert_null(piece_decode(&piece, planner->disassembler, code, extent));
	ARRAY_FOR_EACH(instruction, &piece.instructions) {
		const char *text = id_map_get(listed, instruction->address) ?: "";

		/* objdump joins an fwait to the instruction after it. */
		if (!*text && code[instruction->address - extent.start - 1] == 0x9b)
			continue;
		assert_true(*text);
		assert_int_equal(instruction->flow == FLOW_RETURN,
				 !strncmp(text, "ret", 3) || !strncmp(text, "repz ret", 8));
	}
	assert_int_not_equal(*(char *)id_map_get(listed, piece_entry(&piece)->address), 'v');
	check_entry(planner, listing, &piece);
	piece_clear(&piece);
}

static void the_c_library_is_decoded_as_objdump_does(void **state)
{
	Dl_info library;

	assert_true(dladdr(stdout, &library) && strstr(library.dli_fname, "libc.so"));

	AUTO_CLOSE int descriptor = open(library.dli_fname, O_RDONLY);
	struct planner planner = { .file = code_file_open(descriptor, library.dli_fname, 0),
				   .disassembler = *state };
	struct listing listing = { .instructions = list_instructions(library.dli_fname) };
	size_t accepted = 0;

	listing.jump_targets = list_jump_targets(&listing.instructions);
	ARRAY_FOR_EACH(symbol, &planner.file->symbols) {
		if (planner_check_function(&planner, symbol->address))
			continue;
		check_piece(&planner, &listing, symbol->address);
		accepted++;
	}
	assert_true(accepted > 1000 && accepted > planner.file->symbols.count * 98 / 100);
#ifdef __x86_64__
	assert_true(listing.moved_entries > accepted / 10);
#endif
	id_map_clear(&listing.instructions, free);
	id_map_clear(&listing.jump_targets, NULL);
	code_file_close(planner.file);
	planner_deinit(&planner);
}

static void random_bytes_are_refused_or_decoded_to_their_very_end(void **state)
{
	uint64_t seed = 7;
	size_t accepted = 0, rounds = 20000;

	for (size_t round = 0; round < rounds; round++) {
		size_t size = 1 + random_below(&seed, 24);
		AUTO_FREE uint8_t *code = xcalloc(size, 1);
		struct piece piece;

		for (size_t i = 0; i < size; i++)
			code[i] = random_below(&seed, 256);
		if (!piece_decode(&piece, *state, code, (struct extent){ 4096, 4096 + size })) {
			const struct instruction *last =
				&piece.instructions.items[piece.instructions.count - 1];

			assert_int_equal(last->address + last->size, 4096 + size);
			accepted++;
		}
		piece_clear(&piece);
	}
	assert_in_range(accepted, 1, rounds - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_is_decoded_as_objdump_does),
		cmocka_unit_test(random_bytes_are_refused_or_decoded_to_their_very_end),
	};

	return cmocka_run_group_tests(tests, open_disassembler, close_disassembler);
}
