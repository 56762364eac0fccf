#include "model/memory/use/heat.h"

#include <string.h>

#define HISTORY_MAPPINGS 6
#define HISTORY_PERIODS 48

static void clear_report(struct heat *heat)
{
	ARRAY_FOR_EACH(mapping, &heat->mappings)
		free(mapping->name);
	ARRAY_FREE(&heat->mappings);
	ARRAY_FREE(&heat->owners);
	ARRAY_FREE(&heat->candidates);
}

void heat_destroy(struct heat *heat)
{
	if (!heat)
		return;
	clear_report(heat);
	ARRAY_FOR_EACH(mapping, &heat->history)
		free(mapping->name);
	ARRAY_FREE(&heat->history);
	id_map_clear(&heat->windows, free);
	id_map_clear(&heat->uses, free);
	free(heat);
}

void heat_touch(struct heat *heat, uint64_t window, const struct touched_event *event)
{
	struct heat_window *known = heat_window(heat, window);

	if (!known) {
		id_map_put(&heat->windows, window, known = NEW(struct heat_window));
		memset(known->idle_periods, (int)MIN(heat->periods, UINT8_MAX), WINDOW_PAGES);
	}
	for (size_t i = 0; i < WINDOW_WORDS; i++)
		known->touched.words[i] |= event->pages[i];
}

void heat_state_use(struct heat *heat, const struct mapping_use_event *use)
{
	struct mapping_use_event *copy = NEW(struct mapping_use_event);

	*copy = *use;
	free(id_map_put(&heat->uses, use->address, copy));
}

/* Returns whether it is any different from a window that was never touched. */
static bool age_window(struct heat_window *window)
{
	bool remembers = false;

	for (unsigned page = 0; page < WINDOW_PAGES; page++) {
		uint8_t *idle = &window->idle_periods[page];

		*idle = page_bits_test(&window->touched, page) ? 0 : MIN(*idle + 1, UINT8_MAX);
		remembers |= *idle < UINT8_MAX;
	}
	window->touched = (struct page_bits){ 0 };
	return remembers;
}

void heat_begin_report(struct heat *heat, const struct period_event *period)
{
	struct id_map kept = { 0 };

	clear_report(heat);
	heat->period = *period;
	heat->periods += period->length_ns != 0;
	heat->total_ns += period->length_ns;
	heat->most_locked_ns = MAX(heat->most_locked_ns, period->locked_ns);
	ID_MAP_FOR_EACH(struct heat_window, window, &heat->windows)
		if (age_window(window))
			id_map_put(&kept, id_map_key_at(&heat->windows, window_position), window);
		else
			free(window);
	id_map_clear(&heat->windows, NULL);
	heat->windows = kept;
}

static int most_resident_first(const void *left, const void *right)
{
	const struct heat_mapping *a = left;
	const struct heat_mapping *b = right;

	return COMPARE(b->resident_bytes, a->resident_bytes) ?: COMPARE(a->start, b->start);
}

static void remember(struct heat *heat, const struct heat_mapping *mapping)
{
	if (heat->history.count == (size_t)HISTORY_MAPPINGS * HISTORY_PERIODS) {
		free(heat->history.items->name);
		memmove(heat->history.items, heat->history.items + 1,
			--heat->history.count * sizeof(*mapping));
	}
	ARRAY_PUSH(&heat->history, *mapping);
	heat->history.items[heat->history.count - 1].name = xstrdup(mapping->name);
}

void heat_end_report(struct heat *heat)
{
	ARRAY(struct heat_mapping) largest = { 0 };

	id_map_clear(&heat->uses, free);
	ARRAY_FOR_EACH(mapping, &heat->mappings)
		ARRAY_PUSH(&largest, *mapping);
	ARRAY_SORT(&largest, most_resident_first);
	for (size_t i = 0; heat->period.length_ns && i < MIN(largest.count, HISTORY_MAPPINGS); i++)
		remember(heat, &largest.items[i]);
	ARRAY_FREE(&largest);
}

size_t heat_own_bytes(const struct heat *heat)
{
	if (!heat)
		return 0;
	return heat->windows.count * sizeof(struct heat_window) +
	       (heat->mappings.count + heat->history.count) * sizeof(struct heat_mapping);
}
