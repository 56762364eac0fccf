/*
 * The probes' walk of arm64 page tables, on made-up tables of each page size and depth. No kernel
 * that the guests can boot has 64K pages.
 */
#include "unit.h"

#include "base/id_map.h"
#include "base/macros.h"
#include "bpf/core/control.h"

/* What page_table.h gets from the probes' other headers. */
static struct settings settings;
static struct shared_state shared;
static struct id_map memory; /* kernel address to word */

#define PAGE_BYTES (1ULL << settings.page_shift)
#define arm64_has_old_entries() 0
#define barrier_var(variable) (void)(variable)
#define DIRECT_MAP 0xffff000000000000
#define RAM (64 * GIB)
#define TOP_TABLE (DIRECT_MAP + GIB)
#define HUGE_ZERO_PAGE (8 * GIB)

static __u64 peek_word(__u64 address)
{
	return (uintptr_t)id_map_get(&memory, address);
}

static __u64 top_table_of(__u64 mm UNUSED)
{
	return TOP_TABLE;
}

static bool frame_has_owner(__u64 physical)
{
	return physical != HUGE_ZERO_PAGE;
}

#include "bpf/memory/tables/page_table.h"

/* From the Arm architecture manual: a table or page descriptor, a block, and AP[2]. */
#define TABLE_OR_PAGE 3
#define BLOCK 1
#define READ_ONLY 0x80
#define COOKIE 0x1234567890abcdef

static const struct geometry {
	unsigned page_shift, address_bits, levels, block_shift;
} geometries[] = {
	{ 12, 39, 3, 21 }, { 12, 48, 4, 21 }, { 12, 52, 5, 21 }, { 14, 36, 2, 25 },
	{ 14, 47, 3, 25 }, { 14, 48, 4, 25 }, { 14, 52, 4, 25 }, { 16, 42, 2, 29 },
	{ 16, 48, 3, 29 }, { 16, 52, 3, 29 },
};

static uint64_t next_table;

static void begin(const struct geometry *geometry)
{
	id_map_clear(&memory, NULL);
	settings.page_shift = geometry->page_shift;
	shared.machine.direct_map = DIRECT_MAP;
	next_table = 2 * GIB;
}

/* Puts @descriptor at the level whose entries span 2^@leaf_shift bytes. */
static void map(const struct geometry *geometry, uint64_t address, unsigned leaf_shift,
		uint64_t descriptor)
{
	uint64_t entries = PAGE_BYTES / 8;
	unsigned bits = __builtin_ctzll(entries);
	uint64_t table = TOP_TABLE;

	for (unsigned shift = geometry->page_shift + bits * (geometry->levels - 1);
	     shift > leaf_shift; shift -= bits) {
		uint64_t slot = table + (address >> shift) % entries * 8;

		if (!peek_word(slot))
			id_map_put(&memory, slot,
				   (void *)((next_table += PAGE_BYTES) | TABLE_OR_PAGE));
		table = DIRECT_MAP + peek_word(slot) - TABLE_OR_PAGE;
	}
	id_map_put(&memory, table + (address >> leaf_shift) % entries * 8, (void *)descriptor);
}

static void only_the_true_depth_leads_to_the_cookie(void **state UNUSED)
{
	for (const struct geometry *each = geometries; each < geometries + ARRAY_SIZE(geometries);
	     each++) {
		uint64_t address = (UINT64_C(1) << each->address_bits) - 0x7654321 / 8 * 8;

		begin(each);
		map(each, address, each->page_shift, 5 * GIB | TABLE_OR_PAGE);
		id_map_put(&memory, DIRECT_MAP + 5 * GIB + address % PAGE_BYTES, (void *)COOKIE);
		for (unsigned levels = MIN_TABLE_LEVELS; levels <= MAX_TABLE_LEVELS; levels++)
			assert_int_equal(assume_levels(levels) &&
						 walk_finds(TOP_TABLE, address, COOKIE, RAM),
					 levels == each->levels);
	}
}

static void assert_entry(uint64_t address, unsigned shift, bool resident)
{
	struct table_entry entry = walk_tables(0, address);

	assert_int_equal(entry.shift, shift);
	assert_int_equal(entry_is_resident(&entry), resident);
}

static void pages_blocks_and_holes_have_their_sizes(void **state UNUSED)
{
	for (const struct geometry *each = geometries; each < geometries + ARRAY_SIZE(geometries);
	     each++) {
		uint64_t block = UINT64_C(1) << each->block_shift;
		uint64_t base = UINT64_C(1) << (each->address_bits - 1);

		begin(each);
		assume_levels(each->levels);
		map(each, base + block - PAGE_BYTES, each->page_shift, 5 * GIB | TABLE_OR_PAGE);
		map(each, base + block, each->block_shift, 6 * GIB | BLOCK | READ_ONLY);
		map(each, base + 2 * block, each->block_shift, HUGE_ZERO_PAGE | BLOCK | READ_ONLY);
		assert_entry(base, each->page_shift, false);
		assert_entry(base + block - 1, each->page_shift, true);
		assert_entry(base + 2 * block - 1, each->block_shift, true);
		assert_entry(base + 2 * block, each->block_shift, false);
		assert_entry(base + 3 * block, each->block_shift, false);
	}
	id_map_clear(&memory, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_true_depth_leads_to_the_cookie),
		cmocka_unit_test(pages_blocks_and_holes_have_their_sizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
