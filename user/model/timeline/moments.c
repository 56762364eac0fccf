#include "model/timeline/moments.h"

#define FIRST_SPACING_NS (10 * NS_PER_MS)
/* Moments keep this far apart for each row that they go through, so that they cost little time. */
#define REST_PER_ROW_NS (20 * NS_PER_US)
#define SPIKE_PART 4
#define PEAK_PART 100

static const struct picture_budget budget = { .processes = 8, .regions = 512 };

void moments_restart(struct moments *moments, uint64_t time_ns)
{
	moments_deinit(moments);
	*moments = (struct moments){ .start_ns = time_ns,
				     .spacing_ns = FIRST_SPACING_NS,
				     .next_ns = time_ns };
}

static void free_moment(struct kept_moment *moment)
{
	checkpoint_free(&moment->checkpoint);
	pictures_free(&moment->pictures);
}

void moments_deinit(struct moments *moments)
{
	ARRAY_FOR_EACH(moment, &moments->kept)
		free_moment(moment);
	ARRAY_FREE(&moments->kept);
}

/* Of the moments in one stretch the fullest stays. So does the very first. */
static void thin_out(struct moments *moments)
{
	struct kept_moment *all = moments->kept.items;
	size_t count = 2;

	moments->spacing_ns *= 2;
	for (size_t i = count; i < moments->kept.count; i++) {
		struct kept_moment *last = &all[count - 1];

		if ((last->time_ns - moments->start_ns) / moments->spacing_ns !=
		    (all[i].time_ns - moments->start_ns) / moments->spacing_ns) {
			all[count++] = all[i];
		} else if (all[i].rss_bytes >= last->rss_bytes) {
			free_moment(last);
			*last = all[i];
		} else {
			free_moment(&all[i]);
		}
	}
	moments->kept.count = count;
}

static bool may_release(const struct event *event)
{
	return event->type == EVENT_MAP_CALL || event->type == EVENT_EXIT ||
	       event->type == EVENT_EXEC || event->type == EVENT_END ||
	       (event->type == EVENT_PAGES && event->pages.cause != CAUSE_FAULT);
}

static bool is_new_high(const struct moments *moments, uint64_t bytes)
{
	uint64_t last =
		moments->kept.count ? moments->kept.items[moments->kept.count - 1].rss_bytes : 0;

	return bytes > moments->highest_bytes + moments->highest_bytes / PEAK_PART ||
	       bytes > last + last / SPIKE_PART + MIB;
}

void moments_advance(struct moments *moments, const struct books *books, const struct event *event)
{
	const struct sizes *sizes = &books->processes.commons.usage.all;
	uint64_t now_ns = MAX(books->trace.now_ns, moments->start_ns);

	if (!books->trace.ready ||
	    (event->time_ns <= moments->next_ns &&
	     !(may_release(event) && is_new_high(moments, sizes->rss_bytes))))
		return;
	/* Two moments cannot have one time. */
	if (moments->kept.count && moments->kept.items[moments->kept.count - 1].time_ns == now_ns) {
		if (moments->kept.items[moments->kept.count - 1].rss_bytes >= sizes->rss_bytes)
			return;
		free_moment(&moments->kept.items[--moments->kept.count]);
	}
	ARRAY_PUSH(
		&moments->kept,
		(struct kept_moment){ now_ns, sizes->rss_bytes, checkpoint_take(books),
				      pictures_take(books->processes.targets, now_ns, &budget) });
	moments->highest_bytes = MAX(moments->highest_bytes, sizes->rss_bytes);
	moments->next_ns = saturating_add(
		event->time_ns,
		MAX(moments->spacing_ns, (checkpoint_cost(books) + sizes->vmas) * REST_PER_ROW_NS));
	while (moments->kept.count >= MOMENTS_MAX)
		thin_out(moments);
}
