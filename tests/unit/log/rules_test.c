/* Each rule that the model relies on, broken once. */
#include "unit.h"

#include "base/macros.h"
#include "log/rules.h"
#include "log/sample_events.h"

#define VMAS(low, high, list)                                                                      \
	{                                                                                          \
		.type = EVENT_VMAS, .vmas = { CAUSE_CALL, low, high, ARRAY_SIZE(list), list }      \
	}
#define PAGES(...)                                                                                 \
	{                                                                                          \
		.type = EVENT_PAGES, .pages = {.cause = CAUSE_AUDIT, __VA_ARGS__ }                 \
	}

static const struct vma_info one[] = { { .start = 0x2000, .end = 0x4000, .name = "" } };
static const struct vma_info empty[] = { { .start = 0x2000, .end = 0x2000, .name = "" } };
static const struct vma_info unaligned[] = { { .start = 0x2000, .end = 0x2800, .name = "" } };
static const struct vma_info overlapping[] = { { .start = 0x2000, .end = 0x4000, .name = "" },
					       { .start = 0x3000, .end = 0x5000, .name = "" } };

static struct rules started(void)
{
	struct rules rules = { 0 };

	assert_null(rules_check(&rules, &sample_events[0]));
	return rules;
}

static void impossible_events_are_refused(void **state)
{
	static const struct event events[] = {
		VMAS(0x3000, 0x8000, one),
		VMAS(0, 0x3000, one),
		VMAS(0, 0x8000, empty),
		VMAS(0, 0x8000, unaligned),
		VMAS(0, 0x8000, overlapping),
		VMAS(0, ADDRESS_LIMIT + 0x1000, one),
		PAGES(.state = PAGES_ABSENT, .start = 0x2000, .end = 0x1000),
		PAGES(.state = PAGES_HUGE, .end = 2 * MIB),
		PAGES(.state = PAGES_HUGE, .end = 2 * MIB, .entry_shift = 64),
		PAGES(.state = PAGES_LISTED, .start = MIB, .end = 3 * MIB),
		PAGES(.state = PAGES_LISTED, .start = 0x1000, .end = 0x3000, .resident = { 1 }),
		PAGES(.state = PAGES_LISTED, .start = 0x1000, .end = 0x3000, .swapped = { 8 }),
		{ .type = EVENT_FAULT, .fault.address = 0x1001 },
		{ .type = EVENT_FAULT, .fault.address = ADDRESS_LIMIT },
		{ .type = EVENT_FAULT, .fault.entry_shift = 11 },
		{ .type = EVENT_FAULT, .stack = STACK_MAX_ID + 1 },
		{ .type = EVENT_MAP_CALL,
		  .map_call = { .address = 0x2000, .length = -UINT64_C(0x1000) } },
		{ .type = EVENT_STACK, .stack_definition.id = 0 },
		{ .type = EVENT_DESCRIPTOR, .descriptor = { .fd = -1, .name = "" } },
		{ .type = EVENT_RESIDENT_SIZE,
		  .resident_size = { .end = 0x1000, .resident_bytes = 0x2000 } },
		{ .type = EVENT_LOSS, .loss.kind = LOSS_KINDS },
		{ .type = EVENT_IO_CALL, .io_call.call = IO_CALLS },
		{ .type = EVENT_MAP_CALL, .map_call.call = MAP_CALLS },
		{ .type = EVENT_BLOCK, .block = { .reason = BLOCK_REASONS, .file = "" } },
		{ .type = EVENT_UNAVAILABLE, .unavailable = { SOURCES_DEFAULT, "" } },
		{ .type = EVENT_TYPES },
	};
	struct rules rules = started();

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!rules_check(&rules, &events[i]))
			fail_msg("event %zu was accepted", i);
}

static void a_name_may_reach_the_limit_and_no_more(void **state)
{
	static char name[EVENT_TEXT_MAX + 2];
	struct rules rules = started();

	(void)state;
	memset(name, 'x', EVENT_TEXT_MAX + 1);
	assert_null(
		rules_check(&rules, &(struct event){ .type = EVENT_EXEC, .exec = { name + 1 } }));
	assert_non_null(
		rules_check(&rules, &(struct event){ .type = EVENT_EXEC, .exec = { name } }));
}

static void the_start_must_be_sane_and_come_first(void **state)
{
	struct event start = sample_events[0];
	struct rules rules = { 0 };

	(void)state;
	assert_non_null(rules_check(&rules, &(struct event){ .type = EVENT_READY }));
	start.start.page_size = 12288;
	assert_non_null(rules_check(&rules, &start));
	start.start.page_size = 65536;
	start.start.tick_ns = 0;
	assert_non_null(rules_check(&rules, &start));
	start.start.interval_ns = 0;
	assert_null(rules_check(&rules, &start));
	assert_non_null(rules_check(&rules, &start));
}

static void time_never_goes_back_and_nothing_follows_the_end(void **state)
{
	struct rules rules = started();

	(void)state;
	assert_null(rules_check(&rules, &(struct event){ .type = EVENT_TICK, .time_ns = 5 }));
	assert_non_null(rules_check(&rules, &(struct event){ .type = EVENT_TICK, .time_ns = 4 }));
	assert_null(rules_check(&rules, &(struct event){ .type = EVENT_END, .time_ns = 5 }));
	assert_non_null(rules_check(&rules, &(struct event){ .type = EVENT_TICK, .time_ns = 6 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(impossible_events_are_refused),
		cmocka_unit_test(a_name_may_reach_the_limit_and_no_more),
		cmocka_unit_test(the_start_must_be_sane_and_come_first),
		cmocka_unit_test(time_never_goes_back_and_nothing_follows_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
