#include "model/memory/faults.h"

#include "model/memory/map/claiming.h"
#include "model/memory/paging.h"

static enum fault_kind kind_of(const struct fault_event *fault, const struct vma *vma,
			       enum page_presence before, unsigned page_shift)
{
	bool copies = fault->flags & FAULT_WRITTEN && !(vma->flags & VMA_SHARED);
	bool major = fault->flags & FAULT_MAJOR;

	if (before == PAGE_RESIDENT && fault->flags & FAULT_NUMA_HINT)
		return FAULT_KIND_NUMA_HINT;
	if (before == PAGE_RESIDENT)
		return copies ? FAULT_KIND_COPY_ON_WRITE : FAULT_KIND_OTHER;
	if (before == PAGE_SWAPPED || (major && !(vma->flags & VMA_FILE)))
		return FAULT_KIND_SWAP;
	if (vma->flags & VMA_FILE && !(vma->flags & VMA_HUGETLB)) {
		if (copies)
			return FAULT_KIND_COPY_ON_WRITE;
		return major ? FAULT_KIND_FILE_READ : FAULT_KIND_FILE_CACHED;
	}
	if (!fault->entry_shift)
		return FAULT_KIND_ZERO_PAGE;
	return fault->entry_shift > page_shift ? FAULT_KIND_HUGE : FAULT_KIND_FIRST_TOUCH;
}

static enum page_presence presence_at(const struct space *space, const struct vma *vma,
				      uint64_t address)
{
	unsigned shift = space->pages.page_shift;
	uint64_t page = address >> shift;
	struct page_run run =
		page_tree_window(space_pages_of(space, vma), page << shift, (page + 1) << shift);

	if (page_bits_test(&run.resident, page % WINDOW_PAGES))
		return PAGE_RESIDENT;
	return page_bits_test(&run.swapped, page % WINDOW_PAGES) ? PAGE_SWAPPED : PAGE_ABSENT;
}

enum fault_kind faults_classify(const struct space *space, const struct fault_event *fault)
{
	const struct vma *vma = space_first_vma(space, fault->address, fault->address + 1);

	if (!vma)
		return FAULT_KIND_OTHER;
	return kind_of(fault, vma, presence_at(space, vma, fault->address),
		       space->pages.page_shift);
}

static void note_kind(const struct change *change, enum fault_kind kind)
{
	struct thread *thread = change->thread;

	thread->fault.kind = kind;
	thread->fault.sample = change_sample(change, &thread->fault_samples[kind]);
}

/* Undoes a check that has found this fault's pages first, and taken them for populated. */
static void take_back_early_pages(const struct change *change, struct vma *vma)
{
	const struct fault_event *fault = &change->event->fault;
	struct space *space = change->space;

	if (fault->flags & FAULT_NUMA_HINT ||
	    !early_pages_take(&change->books->early_pages, space->number, fault,
			      change->event->time_ns))
		return;

	uint64_t bytes = UINT64_C(1) << fault->entry_shift;
	struct range entry = { .start = align_down(fault->address, bytes) };

	entry.end = entry.start + bytes;
	if (entry.start < vma->range.start || entry.end > vma->range.end ||
	    space_resident_in(space, &entry) != bytes ||
	    vma->counters[VMA_GAINED_BYTES + GROWTH_POPULATE] < bytes)
		return;
	paging_count_gain(change, vma, GROWTH_POPULATE, -bytes);
	space_set_pages(space, vma,
			&(struct page_run){ entry.start, entry.end, PAGES_ABSENT,
					    .page_shift = space->pages.page_shift });
}

/* The short way, for a fault that maps one base page. Returns the bytes gained. */
static uint64_t map_base_page(const struct change *change, struct vma *vma)
{
	const struct fault_event *fault = &change->event->fault;
	struct space *space = change->space;
	unsigned shift = space->pages.page_shift;
	enum page_presence before = space_touch(space, vma, fault->address);
	enum fault_kind kind = kind_of(fault, vma, before, shift);
	struct releaser releaser;

	note_kind(change, kind);
	if (before == PAGE_RESIDENT || vma->flags & VMA_HUGETLB)
		return 0;
	paging_count_gain(change, vma, growth_by_fault(kind), UINT64_C(1) << shift);
	if (space->releases.count &&
	    releases_take_page(&space->releases, fault->address >> shift, &releaser) &&
	    before != PAGE_SWAPPED)
		paging_count_refault(change, &releaser, 1);
	return UINT64_C(1) << shift;
}

static void map_large_entry(const struct change *change)
{
	const struct fault_event *fault = &change->event->fault;
	const struct pages_event entry = { .state = PAGES_HUGE,
					   .start = fault->address,
					   .end = fault->address + 1,
					   .entry_shift = fault->entry_shift };

	paging_apply(change, &entry);
}

static void count_in_vma(const struct change *change, struct vma *vma, enum fault_kind kind)
{
	const struct fault_event *fault = &change->event->fault;
	uint64_t faults = 1 + (uint64_t)fault->unseen_faults;

	vma->counters[VMA_FAULTS] += faults;
	vma->counters[VMA_MAJOR_FAULTS] += !!(fault->flags & FAULT_MAJOR);
	if (kind == FAULT_KIND_COPY_ON_WRITE) {
		vma->counters[VMA_COPY_FAULTS] += faults;
		change->account->copy_faults += faults;
		if (claiming_follow_copy(change->space, fault->address) && !(vma->flags & VMA_FILE))
			change->account->copied_bytes += faults << change->space->pages.page_shift;
	}
	if (vma->flags & VMA_FILE)
		io_model_note_fault(change->books->io, change->event, vma->name,
				    UINT64_C(1) << change->space->pages.page_shift);
}

/* Returns its latency, or 0. */
static uint64_t list_fault(const struct change *change, const char *name, uint64_t bytes)
{
	const struct fault_event *fault = &change->event->fault;
	const struct latest_fault *latest = &change->thread->fault;
	struct activity *activity = &change->books->activity;

	tally_add(&activity->faulted, latest->kind, latest->sample,
		  &(struct tally_values){
			  { [FAULTED_COUNT] = 1 + (uint64_t)fault->unseen_faults,
			    [FAULTED_BYTES] = bytes,
			    [FAULTED_IN_KERNEL] = !!(fault->flags & FAULT_IN_KERNEL) } });
	if (fault->latency_ns)
		change_note_stall(change, &activity->stalls.worst_faults,
				  (struct stall){ .latency_ns = fault->latency_ns,
						  .address = fault->address,
						  .what = fault_kind_name(latest->kind),
						  .name = name });
	return stalls_time_fault(&activity->stalls, latest->kind, fault->latency_ns,
				 change->event->time_ns - latest->time_ns);
}

static void count_refault_time(struct churn *churn, uint64_t latency_ns)
{
	churn->faults++;
	churn->timed_faults += latency_ns > 0;
	churn->timed_ns += latency_ns;
}

static void count_in_totals(const struct change *change)
{
	const struct fault_event *fault = &change->event->fault;
	struct activity *activity = &change->books->activity;

	change->process->faults_ever.major += !!(fault->flags & FAULT_MAJOR);
	change->process->faults_ever.minor += !(fault->flags & FAULT_MAJOR);
	activity->seen_faults += 1 + (uint64_t)fault->unseen_faults;
	activity->faulting_threads += !change->thread->fault.time_ns;
}

void faults_apply(const struct change *change)
{
	const struct fault_event *fault = &change->event->fault;
	struct latest_fault *latest = &change->thread->fault;
	struct churn *churn = &change->account->churn;
	struct vma *vma = space_vma_at(change->space, fault->address);
	const char *name = vma ? vma->name : "";
	uint64_t refaulted = churn->refaulted_pages + churn->lazy_refaulted_pages;
	uint64_t bytes = 0;

	count_in_totals(change);
	latest->counted_bytes = fault->resident_pages << change->space->pages.page_shift;
	latest->listed = change_is_listed(change, fault->address, 0, name);
	if (vma && early_pages_remain(&change->books->early_pages, change->event->time_ns))
		take_back_early_pages(change, vma);
	if (vma && fault->entry_shift == change->space->pages.page_shift) {
		bytes = map_base_page(change, vma);
	} else {
		note_kind(change, faults_classify(change->space, fault));
		if (vma && fault->entry_shift)
			map_large_entry(change);
	}
	if (vma)
		count_in_vma(change, vma, latest->kind);

	uint64_t latency_ns = latest->listed ? list_fault(change, name, bytes) : fault->latency_ns;

	if (churn->refaulted_pages + churn->lazy_refaulted_pages != refaulted)
		count_refault_time(churn, latency_ns);
	latest->time_ns = change->event->time_ns;
}
