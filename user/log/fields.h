/*
 * The layout of each record, made from its event's CODING, and the parts that no table can give.
 * They are inline so that record.c can compile them for each direction.
 */
#pragma once

#include "log/coder.h"
#include "log/prediction.h"

/* What the layouts need beside the coder. */
struct surroundings {
	struct record_history *history;
	struct record_lane *lane;
	struct vma_info *vmas; /* where to put what is read; both NULL when writing */
	const char **frames;
	struct frame_place *places;
};

#define code_near_start(coder, value) code_address_near(coder, value, in->lane->landmark_start)
#define code_near_end(coder, value) code_address_near(coder, value, in->lane->landmark_end)

static inline uint64_t code_count(struct coder *coder, uint64_t count, uint64_t limit)
{
	count = code_value(coder, count);
	if (count <= limit)
		return count;
	coder->fields_in.failed = true;
	return 0;
}

static inline void code_frames(struct coder *coder, struct stack_event *stack,
			       const struct surroundings *in)
{
	if (in->frames)
		stack->frames = in->frames;
	for (uint32_t i = 0; i < stack->depth; i++) {
		const char *frame = code_text(coder, in->frames ? "" : stack->frames[i]);

		if (in->frames)
			in->frames[i] = frame;
		coder->previous--; /* all the frames count as one field */
	}
	coder->previous++;
}

static inline void code_places(struct coder *coder, struct stack_event *stack,
			       const struct surroundings *in)
{
	bool has_places = code_flag(coder, !in->places && stack->places);

	if (in->places)
		stack->places = has_places ? in->places : NULL;
	for (uint32_t i = 0; has_places && i < stack->depth; i++) {
		struct frame_place place =
			in->places ? (struct frame_place){ .file = "" } : stack->places[i];

		CODE(text, place.file);
		CODE(sparse, place.line);
		CODE(value, place.language);
		if (place.language >= LANGUAGES) /* one from a later release */
			place.language = LANGUAGE_NATIVE;
		if (in->places)
			in->places[i] = place;
		coder->previous -= 2;
	}
	coder->previous += 2;
}

static inline void code_call_landmarks(struct coder *coder UNUSED,
				       const struct map_call_event *call,
				       const struct surroundings *in)
{
	in->lane->landmark_start = call->address;
	in->lane->landmark_end = call->address + call->length;
}

static inline void code_fault_landmarks(struct coder *coder UNUSED, const struct fault_event *fault,
					const struct surroundings *in)
{
	in->lane->landmark_start = in->lane->landmark_end = fault->address;
}

/* A call leaves boundaries at the ends of its range. */
static inline uint64_t likely_end(const struct record_lane *lane, uint64_t start, uint64_t limit)
{
	uint64_t end = start < lane->landmark_start ? lane->landmark_start : lane->landmark_end;

	return start < end && end < limit ? end : start;
}

static inline void code_vma_list(struct coder *coder, struct vmas_event *event,
				 const struct surroundings *in)
{
	uint64_t *after_the_list = coder->previous;

	if (in->vmas)
		event->vmas = memset(in->vmas, 0, event->count * sizeof(*in->vmas));
	for (uint32_t i = 0; i < event->count; i++) {
		struct vma_info *vma = (struct vma_info *)&event->vmas[i];

		coder->previous = in->history->previous_vmas[i % RECORD_VMA_POSITIONS];
		CODE(page_distance, vma->start, i ? vma[-1].end : event->start);
		CODE(page_distance, vma->end,
		     i + 1 == event->count ? event->end
					   : likely_end(in->lane, vma->start, event->end));
		CODE(value, vma->flags);
		CODE(address, vma->offset);
		CODE(value, vma->device);
		CODE(value, vma->inode);
		CODE(text, vma->name);
	}
	coder->previous = after_the_list;
}

static inline void code_bitmap(struct coder *coder, uint64_t words[WINDOW_WORDS])
{
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		CODE(against, words[i], i ? words[i - 1] : 0);
}

static inline void code_bitmaps(struct coder *coder, struct pages_event *pages,
				const struct surroundings *in UNUSED)
{
	if (pages->state != PAGES_LISTED)
		return;
	code_bitmap(coder, pages->resident);
	code_bitmap(coder, pages->swapped);
}

#define FIELD(coding, name, ...) CODE(coding, body->name, ##__VA_ARGS__);
#define CHOICE(name, last) FIELD(value, name)
#define CUSTOM(name) code_##name(coder, body, in);
#define DEFINE_LAYOUT(number, name, type, member)                                                  \
	static inline void code_##type(struct coder *coder, struct type *body,                     \
				       const struct surroundings *in UNUSED)                       \
	{                                                                                          \
		name##_CODING                                                                      \
	}

ALL_EVENTS(DEFINE_LAYOUT, EVENT_NOTHING)
