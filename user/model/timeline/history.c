#include "model/timeline/history.h"

#include "model/timeline/series.h"

#define FIRST_PERIOD_NS NS_PER_MS
/* Frames keep this far apart for each VMA in them, so that they cost a small share of the time. */
#define REST_PER_VMA_NS (20 * NS_PER_US)

static const struct picture_budget frame_budget = { .processes = 8, .regions = 1024 };

void history_restart(struct history *history, uint64_t time_ns)
{
	history_deinit(history);
	*history = (struct history){ .start_ns = time_ns,
				     .period_ns = FIRST_PERIOD_NS,
				     .frame_period_ns = FIRST_PERIOD_NS,
				     .next_frame_ns = time_ns };
}

void history_deinit(struct history *history)
{
	ARRAY_FOR_EACH(frame, &history->frames)
		pictures_free(&frame->pictures);
	ARRAY_FREE(&history->frames);
	ARRAY_FREE(&history->periods);
}

static const struct sizes *sizes_now(const struct books *books)
{
	return &books->processes.commons.usage.all;
}

struct history_period history_open_period(const struct history *history, const struct books *books)
{
	const struct process_table *processes = &books->processes;
	struct history_period period = { .max = history->max,
					 .faults = processes->others.faults,
					 .io = io_model_totals(books->io),
					 .lost_events = damage_lost(&books->trace.damage) };

	sizes_keep_maxima(&period.max, sizes_now(books));
	memcpy(period.operations, books->activity.all_operations, sizeof(period.operations));
	for (const struct process *target = processes->targets; target; target = target->next) {
		period.faults.minor += process_faults(target).minor;
		period.faults.major += process_faults(target).major;
	}
	return period;
}

static void double_periods(struct history *history)
{
	struct history_period *periods = history->periods.items;

	history->period_ns *= 2;
	history->periods.count /= 2;
	for (size_t i = 0; i < history->periods.count; i++) {
		sizes_keep_maxima(&periods[2 * i + 1].max, &periods[2 * i].max);
		periods[i] = periods[2 * i + 1];
	}
}

static bool period_has_ended(const struct history *history, uint64_t time_ns)
{
	return (time_ns - history->start_ns) / history->period_ns > history->periods.count;
}

static void end_periods(struct history *history, const struct books *books, uint64_t time_ns)
{
	struct history_period period = history_open_period(history, books);

	do {
		ARRAY_PUSH(&history->periods, period);
		if (history->periods.count == HISTORY_PERIODS_MAX)
			double_periods(history);
		period.max = *sizes_now(books);
	} while (period_has_ended(history, time_ns));
	history->max = period.max;
}

static uint64_t frame_number(const struct history *history, uint64_t time_ns)
{
	return (time_ns - history->start_ns) / history->frame_period_ns;
}

/* Of the frames in one period the fullest stays, so that peaks do. So does the very first. */
static void thin_frames(struct history *history)
{
	struct history_frame *frames = history->frames.items;
	size_t kept = 2;

	history->frame_period_ns *= 2;
	for (size_t i = kept; i < history->frames.count; i++) {
		struct history_frame *last = &frames[kept - 1];

		if (frame_number(history, last->time_ns) !=
		    frame_number(history, frames[i].time_ns)) {
			frames[kept++] = frames[i];
		} else if (frames[i].rss_bytes >= last->rss_bytes) {
			pictures_free(&last->pictures);
			*last = frames[i];
		} else {
			pictures_free(&frames[i].pictures);
		}
	}
	history->frames.count = kept;
}

static bool shows_news(const struct history *history, const picture_list *pictures)
{
	size_t count = history->frames.count;

	return pictures->count &&
	       !(count && pictures_equal(&history->frames.items[count - 1].pictures, pictures));
}

/* Nothing has changed since the last event, which is therefore the time of the frame. */
static void take_frame(struct history *history, const struct books *books, uint64_t time_ns)
{
	uint64_t since_ns = MAX(books->trace.now_ns, history->start_ns);
	struct history_frame frame = {
		.time_ns = since_ns,
		.rss_bytes = sizes_now(books)->rss_bytes,
		.pictures = pictures_take(books->processes.targets, since_ns, &frame_budget),
	};
	uint64_t rest_ns = 0;

	ARRAY_FOR_EACH(picture, &frame.pictures)
		rest_ns += picture->sizes.vmas * REST_PER_VMA_NS;
	if (shows_news(history, &frame.pictures))
		ARRAY_PUSH(&history->frames, frame);
	else
		pictures_free(&frame.pictures);
	while (history->frames.count >= HISTORY_FRAMES_MAX)
		thin_frames(history);
	if (__builtin_add_overflow(time_ns, MAX(rest_ns, history->frame_period_ns),
				   &history->next_frame_ns))
		history->next_frame_ns = UINT64_MAX;
}

void history_advance(struct history *history, const struct books *books, uint64_t time_ns)
{
	sizes_keep_maxima(&history->max, sizes_now(books));
	if (time_ns <= books->trace.now_ns || time_ns <= history->start_ns)
		return;
	if (period_has_ended(history, time_ns))
		end_periods(history, books, time_ns);
	if (time_ns > history->next_frame_ns)
		take_frame(history, books, time_ns);
}
