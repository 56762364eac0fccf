#include "log/recording.h"

#include <sys/mman.h>

#include "base/cleanup.h"
#include "log/reader.h"
#include "log/rules.h"
#include "log/sample_events.h"
#include "unit.h"

void recording_begin(struct recording *recording)
{
	recording->stream = open_memstream(&recording->bytes, &recording->size);
	recording->writer = log_writer_create(recording->stream);
}

void recording_add(struct recording *recording, const struct event *event)
{
	assert_int_equal(log_writer_add(recording->writer, event), 0);
}

void recording_end(struct recording *recording)
{
	assert_int_equal(log_writer_flush(recording->writer), 0);
	log_writer_destroy(recording->writer);
	fclose(recording->stream);
}

void recording_of_samples(struct recording *recording)
{
	recording_begin(recording);
	for (size_t i = 0; i < sample_event_count; i++)
		recording_add(recording, &sample_events[i]);
	recording_end(recording);
}

/* Hashes a text in place of its address. */
static uint64_t absorb(uint64_t hash, const char **text)
{
	hash = hash_combine(hash, hash_text(*text));
	*text = NULL;
	return hash;
}

static uint64_t absorb_vmas(struct vmas_event *event)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < event->count; i++) {
		struct vma_info vma = event->vmas[i];

		hash = absorb(hash, &vma.name);
		hash = hash_combine(hash, hash_bytes(&vma, sizeof(vma)));
	}
	event->vmas = NULL;
	return hash;
}

static uint64_t absorb_frames(struct stack_event *stack)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < stack->depth; i++)
		hash = hash_combine(hash, hash_text(stack->frames[i]));
	stack->frames = NULL;
	return hash;
}

#define FIELD(coding, member, ...)                                                                 \
	if (strcmp(#coding, "text") == 0)                                                          \
		hash = absorb(hash, (const char **)(void *)&body->member);
#define CHOICE(...)
#define CUSTOM(...)
#define ABSORB_TEXTS(number, name, type, member)                                                   \
	case EVENT_##name: {                                                                       \
		struct type *body UNUSED = &event->member;                                         \
		name##_CODING break;                                                               \
	}

/* NOLINTNEXTLINE(readability-function-size): a case for each event */
static uint64_t absorb_texts(struct event *event)
{
	uint64_t hash = 0;

	switch (event->type) {
		ALL_EVENTS(ABSORB_TEXTS, EVENT_NOTHING)
	default:
		break;
	}
	return hash;
}

bool has_texts(struct event event)
{
	return absorb_texts(&event);
}

static uint64_t absorb_pointers(struct event *event)
{
	if (event->type == EVENT_STACK)
		return absorb_frames(&event->stack_definition);
	return event->type == EVENT_VMAS ? absorb_vmas(&event->vmas) : absorb_texts(event);
}

uint64_t fingerprint(const struct event *event)
{
	struct event copy;

	memcpy(&copy, event, sizeof(copy));

	uint64_t hash = absorb_pointers(&copy);

	return hash_combine(hash, hash_bytes(&copy, sizeof(copy)));
}

void input_from_memory(struct input *input, const void *bytes, size_t size)
{
	AUTO_CLOSE int descriptor = memfd_create("input", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", descriptor);
	struct error error;

	assert_int_equal(write(descriptor, bytes, size), size);
	assert_int_equal(input_open(input, path, false, &error), 0);
	input->name = "input";
}

struct listener {
	struct playback *playback;
	struct rules rules;
};

static bool listen_to(void *context, const struct event *event)
{
	struct listener *listener = context;

	assert_null(rules_check(&listener->rules, event));
	if (event->type == EVENT_LOSS && event->loss.cause == LOSS_LOG_DAMAGED)
		listener->playback->unreadable_events += event->loss.count;
	else
		ARRAY_PUSH(&listener->playback->fingerprints, fingerprint(event));
	return true;
}

void play(struct playback *playback, const void *bytes, size_t size)
{
	struct listener listener = { .playback = playback };
	struct input input;

	*playback = (struct playback){ .status = -1 };
	input_from_memory(&input, bytes, size);
	if (log_recognise(&input))
		playback->status = log_read(&input, &(struct event_sink){ listen_to, &listener },
					    &playback->remarks, &playback->error);
	input_close(&input);
}
