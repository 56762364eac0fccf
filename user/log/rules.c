#include "log/rules.h"

#include <string.h>

#include "base/macros.h"
#include "event/names.h"

#define SMALLEST_PAGE (4 * KIB)
#define LARGEST_PAGE (256 * KIB)
#define LARGEST_ENTRY_SHIFT 42 /* the top level of arm64's tables, with 64 KiB pages */
#define MOST_CPUS 65536

const char rules_unknown_constant[] = "an unknown type or constant";

static const char *unless(bool kept, const char *breach)
{
	return kept ? NULL : breach;
}

static const char *known(bool is_known)
{
	return unless(is_known, rules_unknown_constant);
}

static const char *check_text(const char *text)
{
	return unless(strnlen(text, EVENT_TEXT_MAX + 1) <= EVENT_TEXT_MAX, "an overlong name");
}

static const char *check_texts(const char *const *texts, size_t count)
{
	const char *breach = NULL;

	for (size_t i = 0; !breach && i < count; i++)
		breach = check_text(texts[i]);
	return breach;
}

static bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

static const char *check_range(uint64_t start, uint64_t end, uint64_t alignment)
{
	return unless(start <= end && end <= ADDRESS_LIMIT && !((start | end) & (alignment - 1)),
		      "an impossible address range");
}

static const char *check_entry_shift(const struct rules *rules, uint32_t shift)
{
	return unless(shift <= LARGEST_ENTRY_SHIFT && UINT64_C(1) << shift >= rules->page_size,
		      "an impossible page size");
}

static const char *check_start(const struct start_event *start)
{
	if (!is_power_of_two(start->page_size) || start->page_size < SMALLEST_PAGE ||
	    start->page_size > LARGEST_PAGE)
		return "an impossible page size";
	if (start->interval_ns && (!start->tick_ns || start->interval_ns % start->tick_ns))
		return "an interval that is no multiple of the tick";
	return unless(start->cpus <= MOST_CPUS, "too many CPUs");
}

static const char *check_stack(const struct stack_event *stack)
{
	if (!stack->id || stack->id > STACK_MAX_ID || stack->depth > STACK_MAX_DEPTH)
		return "an impossible stack";
	for (uint32_t i = 0; stack->places && i < stack->depth; i++)
		if (strnlen(stack->places[i].file, PLACE_FILE_MAX + 1) > PLACE_FILE_MAX)
			return "an overlong name";
	return check_texts(stack->frames, stack->depth);
}

/* Only a range that a call made says anything about pages. Others are as the program gave them. */
static const char *check_map_call(const struct rules *rules, const struct map_call_event *call)
{
	bool makes_range = call->call == MAP_CALL_MMAP || call->call == MAP_CALL_SHMAT;

	if (call->error || (!makes_range && call->call != MAP_CALL_MREMAP))
		return NULL;
	return check_range(call->address, call->address + call->length, rules->page_size)
		       ?: check_range(call->new_address, call->new_address + call->new_length,
				      rules->page_size);
}

static const char *check_vmas(const struct rules *rules, const struct vmas_event *event)
{
	const char *breach = unless(event->count <= VMAS_EVENT_MAX, "too many VMAs")
				     ?: check_range(event->start, event->end, rules->page_size);

	for (uint32_t i = 0; !breach && i < event->count; i++) {
		const struct vma_info *vma = &event->vmas[i];

		if (vma->start < (i ? vma[-1].end : event->start) || vma->start == vma->end ||
		    vma->end > event->end)
			return "VMAs that are out of order or outside their range";
		breach = check_range(vma->start, vma->end, rules->page_size)
				 ?: check_text(vma->name);
	}
	return breach;
}

/* The bits of word @index that stand for pages below @page. */
static uint64_t bits_below(uint64_t page, uint64_t index)
{
	if (page >= 64 * (index + 1))
		return UINT64_MAX;
	return page <= 64 * index ? 0 : (UINT64_C(1) << page % 64) - 1;
}

static const char *check_bitmaps(const struct rules *rules, const struct pages_event *pages)
{
	uint64_t window = align_down(pages->start, WINDOW_PAGES * rules->page_size);
	uint64_t first = (pages->start - window) / rules->page_size;
	uint64_t end = (pages->end - window) / rules->page_size;
	uint64_t strays = 0;

	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		strays |= (pages->resident[i] | pages->swapped[i]) &
			  (bits_below(first, i) | ~bits_below(end, i));
	return unless(end <= WINDOW_PAGES && !strays, "pages outside their window or range");
}

static const char *check_pages(const struct rules *rules, const struct pages_event *pages)
{
	const char *breach = check_range(pages->start, pages->end, rules->page_size);

	if (breach)
		return breach;
	if (pages->state == PAGES_HUGE || pages->entry_shift)
		breach = check_entry_shift(rules, pages->entry_shift);
	return breach ?: pages->state == PAGES_LISTED ? check_bitmaps(rules, pages) : NULL;
}

static const char *check_fault(const struct rules *rules, const struct fault_event *fault)
{
	if (fault->address >= ADDRESS_LIMIT || fault->address & (rules->page_size - 1))
		return "an impossible address";
	return fault->entry_shift ? check_entry_shift(rules, fault->entry_shift) : NULL;
}

static const char *check_resident_size(const struct rules *rules,
				       const struct resident_size_event *size)
{
	uint64_t length = size->end - size->start;

	return check_range(size->start, size->end, rules->page_size)
		       ?: unless(rules->residency_unknown && size->resident_bytes <= length &&
					 size->huge_bytes <= size->resident_bytes &&
					 size->swapped_bytes <= length &&
					 size->hugetlb_bytes <= length,
				 "an impossible resident size");
}

static const char *check_block(const struct heap_block_event *block)
{
	return unless(block->size <= HEAP_MAX_BYTES && block->period_bytes <= HEAP_MAX_BYTES &&
			      block->address < ADDRESS_LIMIT - 2 * HEAP_MAX_BYTES,
		      "an impossible block");
}

static const char *check_function_id(uint32_t id)
{
	return unless(id && id <= FUNCTION_MAX_ID, "an impossible function");
}

static const char *check_size(uint64_t bytes)
{
	return unless(bytes <= SNAPSHOT_MAX_BYTES, "an impossible size");
}

static const char *check_snapshot_mapping(const struct snapshot_mapping_event *mapping)
{
	return check_range(mapping->start, mapping->end, SMALLEST_PAGE)
		?: check_size(mapping->end - mapping->start)
		?: check_size(mapping->elf_address)
		?: unless(mapping->mean_share <= SNAPSHOT_WHOLE_SHARE, "a share above the whole");
}

/* What an event's CODING implies: known constants, and texts within their limit. */
#define IMPLIED(value) _Generic((value), const char *: check_text, default: check_nothing)(value)
#define FIELD(coding, name, ...) ?: IMPLIED(body->name)
#define CHOICE(name, last) ?: known(body->name <= (last))
#define CUSTOM(name)
#define FIELDS_CASE(number, name, type, member)                                                    \
	case EVENT_##name: {                                                                       \
		const struct type *body = &event->member;                                          \
		return (const char *)NULL name##_CODING;                                           \
	}

static const char *check_nothing(uint64_t value UNUSED)
{
	return NULL;
}

/* NOLINTNEXTLINE(readability-function-size): it is generated */
static const char *check_fields(const struct event *event)
{
	switch (event->type) {
		ALL_EVENTS(FIELDS_CASE, EVENT_NOTHING)
		ALL_EVENTS(EVENT_NOTHING, EVENT_CASE)
		return NULL;
	}
	return rules_unknown_constant;
}

static const char *check_node(const struct snapshot_node_event *node)
{
	return unless(node->parent < node->number && !node->parent == (node->number == 1),
		      "a node that comes before its parent")
		       ?: check_size(node->bytes);
}

/* The rules that only some events have. */
static const char *check_meaning(const struct rules *rules, const struct event *event)
{
	switch (event->type) {
	case EVENT_START:
		return check_start(&event->start);
	case EVENT_UNAVAILABLE:
		return known(source_name(event->unavailable.source));
	case EVENT_STACK:
		return check_stack(&event->stack_definition);
	case EVENT_STACKS_DROPPED:
		return unless(event->stacks_dropped.word <= STACK_MAX_ID / 64,
			      "an impossible stack");
	case EVENT_MAP_CALL:
		return check_map_call(rules, &event->map_call);
	case EVENT_VMAS:
		return check_vmas(rules, &event->vmas);
	case EVENT_PAGES:
		return check_pages(rules, &event->pages);
	case EVENT_CREATOR:
		return check_range(event->creator.start, event->creator.end, rules->page_size);
	case EVENT_SHARED_PAGES:
		return check_range(event->shared_pages.window,
				   event->shared_pages.window + WINDOW_PAGES * rules->page_size,
				   WINDOW_PAGES * rules->page_size);
	case EVENT_TOUCHED:
		return check_range(event->touched.window,
				   event->touched.window + WINDOW_PAGES * rules->page_size,
				   WINDOW_PAGES * rules->page_size);
	case EVENT_HEAP_BLOCK:
		return check_block(&event->heap_block);
	case EVENT_FAULT:
		return check_fault(rules, &event->fault);
	case EVENT_RESIDENT_SIZE:
		return check_resident_size(rules, &event->resident_size);
	case EVENT_DESCRIPTOR:
		return unless(event->descriptor.fd >= 0, "a negative descriptor");
	case EVENT_FUNCTION:
		return check_function_id(event->function.id);
	case EVENT_FUNCTION_ENTRY:
		return check_function_id(event->function_entry.function);
	case EVENT_FUNCTION_EXIT:
		return check_function_id(event->function_exit.function ?: 1);
	case EVENT_FUNCTION_PROFILE:
		return check_function_id(event->function_profile.function);
	case EVENT_CAPACITY:
		return unless(event->capacity.capacity && event->capacity.capacity <= CAPACITY_FULL,
			      "an impossible capacity");
	case EVENT_SNAPSHOT_COUNTER:
		return check_size(event->snapshot_counter.bytes);
	case EVENT_SNAPSHOT_RANGE:
		return check_range(event->snapshot_range.start, event->snapshot_range.end, 1);
	case EVENT_SNAPSHOT_PROCESS:
		return check_size(event->snapshot_process.page_table_bytes);
	case EVENT_SNAPSHOT_MAPPING:
		return check_snapshot_mapping(&event->snapshot_mapping);
	case EVENT_SNAPSHOT_RUN:
		return check_range(event->snapshot_run.start, event->snapshot_run.end,
				   SMALLEST_PAGE);
	case EVENT_SNAPSHOT_HELD:
		return check_size(event->snapshot_held.bytes);
	case EVENT_SNAPSHOT_NODE:
		return check_node(&event->snapshot_node);
	default:
		return NULL;
	}
}

const char *rules_check(struct rules *rules, const struct event *event)
{
	if (rules->ended || (event->type == EVENT_START) != !rules->page_size)
		return "an event before the start or after the end";
	if (event->time_ns < rules->time_ns || event->time_ns > INT64_MAX)
		return "a time that goes back";
	if (event->stack > STACK_MAX_ID)
		return "an impossible stack";

	const char *breach = check_fields(event) ?: check_meaning(rules, event);

	if (breach)
		return breach;
	if (event->type == EVENT_START) {
		rules->page_size = event->start.page_size;
		rules->residency_unknown = event->start.residency_unknown;
	}
	rules->time_ns = event->time_ns;
	rules->ended = event->type == EVENT_END;
	return NULL;
}
