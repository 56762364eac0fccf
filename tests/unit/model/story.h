/* Feeds events to a model, and reads the answers from its views. */
#pragma once

#include "unit.h"

#include "model/parts.h"
#include "view/views.h"

#define PAGE (4 * KIB)
#define TARGET 100
#define ANON_RW (VMA_READ | VMA_WRITE)

struct story {
	struct model *model;
	struct filter filter;
	struct report report;
	uint64_t now_ns, events;
	uint32_t pid, tid; /* of the events that follow */
	uint32_t stack;    /* of the calls and faults that follow */
	uint32_t stacks, tlb_entries;
	bool in_interval; /* render an interval's report, not the final one */
	/* A streaming view that sees the events, or NULL. */
	const struct view *stream;
	struct table *streamed;
	struct event_sink tap; /* sees the events before the model, if it is set */
};

extern const struct start_event story_usual_start;

/* Starts a trace that has attached to TARGET. Either pointer may be NULL for the usual. */
struct story *story_begin(const struct model_options *options, const struct start_event *start);
void story_end(struct story *story);

/* Fills in the time, the thread and the stack. */
void story_send(struct story *story, struct event event);
#define STORY_SEND(story, event_type, ...)                                                         \
	story_send(story, (struct event){ .type = event_type, __VA_ARGS__ })

void story_switch_to(struct story *story, uint32_t pid);
/* The current process starts @pid, which becomes the current one. */
void story_spawn(struct story *story, uint32_t pid, bool shares_space, bool hidden);
/* Defines a stack, whose frames end with NULL, and gives it to the events that follow. */
uint32_t story_use_stack(struct story *story, const char *const *frames);
#define STORY_STACK(story, ...) story_use_stack(story, (const char *const[]){ __VA_ARGS__, NULL })

/* Says that the range of @vma holds just that. */
void story_vma(struct story *story, enum change_cause cause, struct vma_info vma);
void story_pages(struct story *story, enum change_cause cause, enum page_state state,
		 uint64_t start, uint64_t end, uint32_t entry_shift);
void story_fault(struct story *story, uint64_t address, uint32_t flags, uint32_t entry_shift);
/* Private anonymous memory, with the calls and faults that a trace would have. */
void story_mmap(struct story *story, uint64_t start, uint64_t size);
void story_touch(struct story *story, uint64_t start, uint64_t size);
void story_munmap(struct story *story, uint64_t start, uint64_t size);

/* Renders the view anew. The table is valid until the next call. */
const struct table *story_table(struct story *story, const char *view, const char *table);
/* The cell must be a whole number. */
int64_t number_at(const struct table *table, size_t row, const char *key);
double real_at(const struct table *table, size_t row, const char *key);
const char *text_at(const struct table *table, size_t row, const char *key);
bool is_null_at(const struct table *table, size_t row, const char *key);
/* The first row whose text under @key, or one of whose list items, starts with @text. */
size_t row_with(const struct table *table, const char *key, const char *text);
int64_t column_sum(const struct table *table, const char *key);
bool has_note(const struct table *table, const char *part);
