#include "model/memory/paging.h"

#include "model/memory/advice.h"

/* Pages that have stopped being resident. */
struct departure {
	struct page_run pages;
	uint64_t swapped_bytes;
	bool unmapped; /* along with their VMA */
};

/* Pages that have become resident. With PAGES_HUGE, the run includes those that were already. */
struct arrival {
	struct page_run pages;
	uint64_t bytes, swapped_in_bytes;
	bool collapsed; /* a huge entry has replaced base pages */
};

void paging_count_refault(const struct change *change, const struct releaser *releaser,
			  uint64_t pages)
{
	struct activity *activity = &change->books->activity;
	struct churn *churn = &change->account->churn;
	const struct latest_call *call = change_call(change);
	struct stack_sample toucher = call ? call->sample : (struct stack_sample){ 0 };

	if (change->cause == CAUSE_FAULT)
		toucher = change->thread->fault.sample;
	if (releaser->agent == AGENT_LAZY_FREE)
		churn->lazy_refaulted_pages += pages;
	else
		churn->refaulted_pages += pages;
	tally_add(&activity->released, releaser->agent, releaser->sample,
		  &(struct tally_values){ { [RELEASED_REFAULTS] = pages } });
	tally_add(&activity->refaulted, releaser->sample.stack, toucher,
		  &(struct tally_values){ { [REFAULTED_PAGES] = pages } });
}

static void visit_refault(void *change, const struct releaser *releaser, uint64_t pages)
{
	paging_count_refault(change, releaser, pages);
}

static void count_release(const struct change *change, const struct page_run *pages, uint64_t bytes,
			  bool lazy)
{
	struct latest_call *call = change_call(change);
	struct churn *churn = &change->account->churn;
	struct releaser releaser = { .agent = AGENT_UNSEEN };
	bool first = false;

	/* A read-back can also show what another thread has just done next door. */
	if (call && call_reaches(&call->event, pages->start, pages->end)) {
		releaser = (struct releaser){ call->sample,
					      lazy ? AGENT_LAZY_FREE : call->event.call };
		first = !call->release_counted;
		call->release_counted = true;
		churn->release_ns += first ? call->event.latency_ns : 0;
	}
	*(lazy ? &churn->lazy_bytes : &churn->released_bytes) += bytes;
	releases_mark(&change->space->releases, pages, &releaser);
	tally_add(&change->books->activity.released, releaser.agent, releaser.sample,
		  &(struct tally_values){ { [RELEASED_BYTES] = bytes, [RELEASED_CALLS] = first } });
}

static enum growth_cause cause_of_departure(const struct change *change, const struct vma *vma,
					    const struct departure *departure)
{
	const struct latest_call *call = change_call(change);

	if (change->cause == CAUSE_FORK || change->cause == CAUSE_EXEC)
		return change->cause == CAUSE_FORK ? GROWTH_FORK : GROWTH_EXEC;
	if (call && call_advises(&call->event, MADV_COLLAPSE))
		return GROWTH_COLLAPSE;
	if (call)
		return call_advises(&call->event, MADV_PAGEOUT) ? GROWTH_RECLAIMED
								: GROWTH_RELEASED;
	if (change->books->trace.doubtful)
		return GROWTH_UNSEEN;
	return vma->flags & VMA_FILE && !departure->unmapped ? GROWTH_RECLAIMED : GROWTH_RELEASED;
}

static void count_departure(const struct change *change, struct vma *vma,
			    const struct departure *departure)
{
	uint64_t bytes = page_run_resident_bytes(&departure->pages);
	uint64_t *ledger = change->account->ledger;
	uint64_t reclaimed = departure->swapped_bytes;

	if (change->cause == CAUSE_INITIAL) {
		change->account->start_rss_bytes -= bytes + reclaimed;
		vma->counters[VMA_START_BYTES] =
			saturating_subtract(vma->counters[VMA_START_BYTES], bytes + reclaimed);
		return;
	}

	enum growth_cause cause = cause_of_departure(change, vma, departure);

	if (change->cause == CAUSE_AUDIT && !departure->unmapped) {
		uint64_t lazy = releases_bytes_by(&change->space->releases, &departure->pages,
						  AGENT_LAZY_FREE);

		bytes -= lazy;
		reclaimed += lazy;
	}
	ledger[GROWTH_RECLAIMED] -= reclaimed;
	ledger[cause] -= bytes;
	if (cause == GROWTH_RELEASED && bytes)
		count_release(change, &departure->pages, bytes, false);
}

/* A check that looks in the middle of a collapse finds no pages, and the next finds a huge one. */
static bool ends_collapse(const struct change *change, const struct arrival *arrival)
{
	const struct page_run *pages = &arrival->pages;

	return arrival->collapsed ||
	       (pages->entry_shift > pages->page_shift &&
		releases_bytes_by(&change->space->releases, pages, AGENT_UNSEEN));
}

static enum growth_cause cause_of_arrival(const struct change *change, const struct vma *vma,
					  const struct arrival *arrival)
{
	const struct trace_info *trace = &change->books->trace;
	const struct latest_call *call = change_call(change);
	enum growth_cause by_fault = growth_by_fault(change->thread->fault.kind);

	switch (change->cause) {
	case CAUSE_FORK:
		return GROWTH_FORK;
	case CAUSE_EXEC:
		return GROWTH_EXEC;
	case CAUSE_FAULT:
		return vma->flags & VMA_FILE && by_fault == GROWTH_FIRST_TOUCH ? GROWTH_FILE
									       : by_fault;
	case CAUSE_CALL:
		/* khugepaged can be quicker than the read-back after some other call. */
		if (arrival->collapsed || (call && call_advises(&call->event, MADV_COLLAPSE)))
			return GROWTH_COLLAPSE;
		return GROWTH_POPULATE;
	default:
		if (trace->doubtful || trace_unavailable(trace, SOURCE_FAULTS))
			return GROWTH_UNSEEN;
		if (trace->start.light && !arrival->collapsed) /* by faults outside the sample */
			return vma->flags & VMA_FILE ? GROWTH_FILE : GROWTH_FIRST_TOUCH;
		return ends_collapse(change, arrival) ? GROWTH_COLLAPSE : GROWTH_POPULATE;
	}
}

static void count_arrival(const struct change *change, struct vma *vma,
			  const struct arrival *arrival)
{
	const struct latest_fault *fault = &change->thread->fault;

	if (change->cause == CAUSE_INITIAL) {
		change->account->start_rss_bytes += arrival->bytes;
		change->space->owner->mark.rss_bytes += arrival->bytes;
		vma->counters[VMA_START_BYTES] += arrival->bytes;
		return;
	}

	enum growth_cause cause = cause_of_arrival(change, vma, arrival);
	bool refault =
		cause != GROWTH_COLLAPSE && cause != GROWTH_SWAP && !arrival->swapped_in_bytes;

	if (cause == GROWTH_POPULATE && change->cause == CAUSE_AUDIT && !arrival->swapped_in_bytes)
		early_pages_note(&change->books->early_pages, change->space->number,
				 &arrival->pages, change->event->time_ns);
	if (cause == GROWTH_FORK)
		vma->counters[VMA_START_BYTES] += arrival->bytes;
	paging_count_gain(change, vma, GROWTH_SWAP, arrival->swapped_in_bytes);
	paging_count_gain(change, vma, cause, arrival->bytes - arrival->swapped_in_bytes);
	releases_take(&change->space->releases, &arrival->pages, refault ? visit_refault : NULL,
		      (void *)change);
	if (change->cause == CAUSE_FAULT && fault->listed)
		tally_add(&change->books->activity.faulted, fault->kind, fault->sample,
			  &(struct tally_values){ { [FAULTED_BYTES] = arrival->bytes } });
}

static uint64_t common_bytes(struct page_bits bits, const struct page_bits *other,
			     unsigned page_shift)
{
	page_bits_keep(&bits, other);
	return (uint64_t)page_bits_count(&bits) << page_shift;
}

static void explain_listed(const struct change *change, struct vma *vma, const struct page_run *new)
{
	struct page_run old = page_tree_window(&change->space->pages, new->start, new->end);
	struct departure departure = {
		.pages = old,
		.swapped_bytes = common_bytes(old.resident, &new->swapped, new->page_shift),
	};
	struct arrival arrival = {
		.pages = *new,
		.swapped_in_bytes = common_bytes(new->resident, &old.swapped, new->page_shift),
	};

	page_bits_remove(&departure.pages.resident, &new->resident);
	page_bits_remove(&departure.pages.resident, &new->swapped);
	page_bits_remove(&arrival.pages.resident, &old.resident);
	arrival.bytes = page_run_resident_bytes(&arrival.pages);
	if (departure.swapped_bytes || !page_bits_empty(&departure.pages.resident))
		count_departure(change, vma, &departure);
	if (arrival.bytes)
		count_arrival(change, vma, &arrival);
}

/* Each window is judged alone, as a collapse in one says nothing about the next. */
static void explain_huge(const struct change *change, struct vma *vma, const struct page_run *new)
{
	struct arrival fresh = { .pages = *new };
	struct page_run old;

	for (uint64_t at = new->start; at < new->end; at = old.end) {
		if (!page_tree_next(&change->space->pages, at, new->end, &old))
			old = (struct page_run){ .start = new->end, .end = new->end };
		fresh.pages = page_run_clip(new, at, old.start);
		fresh.bytes = old.start - at;
		if (fresh.bytes)
			count_arrival(change, vma, &fresh);

		struct arrival filled = {
			.pages = page_run_clip(new, old.start, old.end),
			.bytes = old.end - old.start - page_run_resident_bytes(&old),
			.swapped_in_bytes = (uint64_t)page_bits_count(&old.swapped)
					    << new->page_shift,
			.collapsed = new->entry_shift > new->page_shift,
		};

		if (filled.bytes)
			count_arrival(change, vma, &filled);
	}
}

static void explain_absent(const struct change *change, struct vma *vma, const struct page_run *new,
			   bool unmapped)
{
	struct departure departure = { .unmapped = unmapped };

	for (uint64_t at = new->start;
	     page_tree_next(&change->space->pages, at, new->end, &departure.pages);
	     at = departure.pages.end)
		count_departure(change, vma, &departure);
}

static void explain(const struct change *change, struct vma *vma, const struct page_run *new,
		    bool unmapped)
{
	if (new->state == PAGES_LISTED)
		explain_listed(change, vma, new);
	else if (new->state == PAGES_HUGE)
		explain_huge(change, vma, new);
	else
		explain_absent(change, vma, new, unmapped);
}

static void apply_run(const struct change *change, const struct page_run *run, bool unmapped)
{
	struct space *space = change->space;

	SPACE_FOR_EACH_VMA_IN(vma, space, run->start, run->end) {
		struct page_run part = page_run_clip(run, vma->range.start, vma->range.end);

		if (change->cause == CAUSE_FAULT && part.state == PAGES_LISTED &&
		    !page_tree_add_known(space_pages_of(space, vma), &part))
			continue;
		if (!(vma->flags & VMA_HUGETLB))
			explain(change, vma, &part, unmapped);
		space_set_pages(space, vma, &part);
	}
}

void paging_apply(const struct change *change, const struct pages_event *event)
{
	struct page_run run = page_run_from_event(event, change->space->pages.page_shift);

	if (change->cause != CAUSE_FAULT || run.state != PAGES_ABSENT)
		apply_run(change, &run, false);
}

void paging_discard(const struct change *change, uint64_t start, uint64_t end)
{
	apply_run(change,
		  &(struct page_run){ start, end, PAGES_ABSENT,
				      .page_shift = change->space->pages.page_shift },
		  true);
}

void paging_free_lazily(const struct change *change, uint64_t start, uint64_t end)
{
	for (struct page_run run; page_tree_next(&change->space->pages, start, end, &run);
	     start = run.end)
		if (page_run_resident_bytes(&run))
			count_release(change, &run, page_run_resident_bytes(&run), true);
}

void paging_inherit(const struct change *change, struct vma *vma, struct space *parent)
{
	uint64_t before = change->space->usage.all.rss_bytes;

	space_inherit_pages(change->space, vma, parent);
	change->account->ledger[GROWTH_FORK] += change->space->usage.all.rss_bytes - before;
	vma->counters[VMA_START_BYTES] = space_resident_in(change->space, &vma->range);
}
