/* The fields of the records of a snapshot, in order, under the same terms as fields.h. */
#pragma once

#include "event/event.h"
#include "log/coder.h"

static inline void code_snapshot_file(struct coder *coder, struct snapshot_file_event *file)
{
	CODE(step, file->id);
	CODE(value, file->device);
	CODE(value, file->inode);
	CODE(flag, file->in_memory);
	CODE(text, file->name);
	CODE(text, file->problem);
}

static inline void code_snapshot_range(struct coder *coder, struct snapshot_range_event *range)
{
	CODE(value, range->file);
	CODE(value, range->kind);
	CODE(step, range->start);
	CODE(distance, range->end, range->start);
	CODE(text, range->name);
}

static inline void code_snapshot_process(struct coder *coder,
					 struct snapshot_process_event *process)
{
	CODE(value, process->parent_pid);
	CODE(value, process->page_table_bytes);
	CODE(text, process->comm);
	CODE(text, process->cgroup);
	CODE(text, process->cmdline);
	CODE(text, process->problem);
}

static inline void code_snapshot_mapping(struct coder *coder,
					 struct snapshot_mapping_event *mapping)
{
	CODE(address, mapping->start);
	CODE(page_distance, mapping->end, mapping->start);
	CODE(value, mapping->flags);
	CODE(value, mapping->file);
	CODE(flag, mapping->loaded);
	CODE(address, mapping->elf_address);
	CODE(value, mapping->mean_share);
}

static inline void code_snapshot_run(struct coder *coder, struct snapshot_run_event *run)
{
	CODE(address, run->start);
	CODE(page_distance, run->end, run->start);
	CODE(value, run->flags);
	CODE(value, run->sharers);
	CODE(value, run->map_count);
}

static inline void code_snapshot_node(struct coder *coder, struct snapshot_node_event *node)
{
	CODE(step, node->number);
	CODE(step, node->parent);
	CODE(value, node->kind);
	CODE(value, node->bytes);
	CODE(text, node->id);
	CODE(text, node->name);
}

/* Does nothing for an event that is not a snapshot's. */
static inline void code_snapshot_body(struct coder *coder, struct event *event)
{
	switch (event->type) {
	case EVENT_SNAPSHOT:
		CODE(value, event->snapshot.scope);
		CODE(flag, event->snapshot.has_frames);
		break;
	case EVENT_SNAPSHOT_COUNTER:
		CODE(value, event->snapshot_counter.counter);
		CODE(value, event->snapshot_counter.bytes);
		break;
	case EVENT_SNAPSHOT_HELD:
		CODE(value, event->snapshot_held.file);
		CODE(value, event->snapshot_held.bytes);
		break;
	case EVENT_SNAPSHOT_FILE:
		return code_snapshot_file(coder, &event->snapshot_file);
	case EVENT_SNAPSHOT_RANGE:
		return code_snapshot_range(coder, &event->snapshot_range);
	case EVENT_SNAPSHOT_PROCESS:
		return code_snapshot_process(coder, &event->snapshot_process);
	case EVENT_SNAPSHOT_MAPPING:
		return code_snapshot_mapping(coder, &event->snapshot_mapping);
	case EVENT_SNAPSHOT_RUN:
		return code_snapshot_run(coder, &event->snapshot_run);
	case EVENT_SNAPSHOT_NODE:
		return code_snapshot_node(coder, &event->snapshot_node);
	default:
		break;
	}
}
