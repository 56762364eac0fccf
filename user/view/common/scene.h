/* What the views of memory are made from and with. */
#pragma once

#include "base/units.h"
#include "model/parts.h"
#include "view/common/view.h"

struct scene {
	const struct view_context *context;
	struct report *report;
	const struct trace_info *trace;
	const struct process_table *processes;
	const struct activity *activity;
	uint64_t page_size;
	bool has_map, has_pages, has_faults; /* without its source, a figure is null */
	bool has_sizes; /* of what is resident in VMAs; smaps text gives them without pages */
};

struct scene scene_of(const struct view_context *context, struct report *report);

/*
 * The processes that a report lists, in the order in which they joined: all in the final one, and
 * otherwise those that have been alive in the interval. @after is NULL for the first.
 */
const struct process *scene_next_process(const struct scene *scene, const struct process *after);
/* The same, but only those that own an address space whose map is known. */
const struct process *scene_next_owner(const struct scene *scene, const struct process *after);

#define SCENE_FOR_EACH_PROCESS(each, scene)                                                        \
	for (const struct process *(each) = NULL; ((each) = scene_next_process(scene, each));)
#define SCENE_FOR_EACH_OWNER(each, scene)                                                          \
	for (const struct process *(each) = NULL; ((each) = scene_next_owner(scene, each));)

/* The moment at which a process is shown: now, or its exit. */
uint64_t scene_moment_of(const struct scene *scene, const struct process *process);

/* Of every target since counting started, with those that are no longer listed. */
struct memory_account scene_total_account(const struct scene *scene);

/* These add a note to @table if there is something to say. */
void scene_note_unavailable(const struct scene *scene, struct table *table, enum source source,
			    const char *subject);
/* That the map, or with @needs_pages the resident pages, are unknown or were not all kept. */
void scene_note_missing_state(const struct scene *scene, struct table *table, bool needs_pages);

/* Null for the process of a maps file, which does not say whose it is. */
static inline struct cell pid_cell(const struct process *process)
{
	return cell_if(process->pid, cell_uint(process->pid));
}

static inline struct cell map_cell(const struct scene *scene, uint64_t value)
{
	return cell_if(scene->has_map, cell_uint(value));
}

static inline struct cell resident_cell(const struct scene *scene, uint64_t value)
{
	return cell_if(scene->has_pages, cell_uint(value));
}

/* @change wraps around below zero. */
static inline struct cell resident_change_cell(const struct scene *scene, uint64_t change)
{
	return cell_if(scene->has_pages, cell_int((int64_t)change));
}

static inline struct cell fault_cell(const struct scene *scene, uint64_t value)
{
	return cell_if(scene->has_faults, cell_uint(value));
}

/* For a note: "s" unless @count is 1. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* @part of @whole as a percentage, for a note. */
static inline struct unit_text share_text(uint64_t part, uint64_t whole)
{
	return units_percent(whole ? (double)part / (double)whole : 0);
}
