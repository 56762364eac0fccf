#include "model/process/process.h"
#include <string.h>

struct fault_counts process_faults(const struct process *process)
{
	return (struct fault_counts){
		saturating_subtract(process->faults_ever.minor, process->faults_uncounted.minor),
		saturating_subtract(process->faults_ever.major, process->faults_uncounted.major),
	};
}

struct footprint process_footprint(const struct process *process)
{
	const struct space *space = process->space;

	if (process->exited)
		return process->last;

	struct vma_stats all = space->counted_stats;

	vma_stats_merge(&all, &space->uncounted_stats);
	return (struct footprint){
		.sizes = { space->usage.all.vmas, space->usage.all.vm_bytes,
			   space_resident(space) },
		.hugetlb_bytes = page_tree_resident(&space->hugetlb),
		.entries_in_use =
			page_tree_entries(&space->pages) + page_tree_entries(&space->hugetlb),
		.translation_entries = all.aligned[ENTRIES_4K_2M],
		.waste_bytes = vma_stats_waste(&all, PAGE_SIZE_2M),
		.counted_translation_entries = space->counted_stats.aligned[ENTRIES_4K_2M],
		.counted_waste_bytes = vma_stats_waste(&space->counted_stats, PAGE_SIZE_2M),
		.peak_vmas = space->peak_vmas,
		.unexplained_bytes = space->unexplained_bytes,
	};
}

bool process_owns_space(const struct process *process)
{
	return process->exited ? !process->left_shared : process->space->owner == process;
}

struct thread *process_add_thread(struct process *process, uint32_t tid)
{
	struct thread *thread = NEW(struct thread);

	id_map_put(&process->threads, tid, thread);
	return thread;
}

const char *process_thread_name(const struct process *process, uint32_t tid)
{
	const struct thread *thread = id_map_get(&process->threads, tid);

	return thread && thread->comm[0] ? thread->comm : process->comm;
}

int64_t memory_account_change(const struct memory_account *account)
{
	uint64_t change = 0;

	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		change += cause == GROWTH_EXIT ? 0 : account->ledger[cause];
	return (int64_t)change;
}

void memory_account_merge(struct memory_account *into, const struct memory_account *from)
{
	into->start_rss_bytes += from->start_rss_bytes;
	for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
		into->ledger[cause] += from->ledger[cause];
	into->copy_faults += from->copy_faults;
	into->copied_bytes += from->copied_bytes;
	into->churn.released_bytes += from->churn.released_bytes;
	into->churn.refaulted_pages += from->churn.refaulted_pages;
	into->churn.lazy_bytes += from->churn.lazy_bytes;
	into->churn.lazy_refaulted_pages += from->churn.lazy_refaulted_pages;
	into->churn.faults += from->churn.faults;
	into->churn.timed_faults += from->churn.timed_faults;
	into->churn.timed_ns += from->churn.timed_ns;
	into->churn.release_ns += from->churn.release_ns;
}

void process_note_oom_cause(struct process *process, const struct oom_event *event)
{
	struct oom_cause *cause =
		xcalloc(1, sizeof(*cause) + strlen(event->asker_comm) + strlen(event->cgroup) + 2);
	char *cgroup = stpcpy(cause->texts, event->asker_comm) + 1;

	stpcpy(cgroup, event->cgroup);
	cause->event = *event;
	cause->event.asker_comm = cause->texts;
	cause->event.cgroup = cgroup;
	free(process->oom_cause);
	process->oom_cause = cause;
}
