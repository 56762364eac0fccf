/* The sentences that lead the growth view. */
#include <stdio.h>

#include "view/common/totals.h"
#include "view/memory/growth/tables.h"

/* A finding is worth a line if it concerns this part of the resident memory. */
#define NOTABLE_PART 20

/* "first touch +12M, released -4M", the largest first. */
static void spell_causes(char *text, size_t size, struct memory_account account)
{
	static const char *const words[GROWTH_CAUSES] = {
		"first touch", "copy-on-write",  "file",        "populate", "huge-page collapse",
		"swap",        "released",       "reclaimed",   "fork",     "exec",
		"exit",        "cause not seen", "unexplained",
	};
	int64_t *ledger = (int64_t *)account.ledger;

	ledger[GROWTH_EXIT] = 0;
	for (size_t used = 0;; used = strlen(text)) {
		enum growth_cause largest = 0;

		for (enum growth_cause cause = 0; cause < GROWTH_CAUSES; cause++)
			largest = absolute(ledger[cause]) > absolute(ledger[largest]) ? cause
										      : largest;
		if (!ledger[largest])
			return;
		snprintf(text + used, size - used, "%s%s %s", used ? ", " : ": ", words[largest],
			 units_byte_change(ledger[largest]).text);
		ledger[largest] = 0;
	}
}

static void note_change(const struct scene *scene, struct table *table,
			const struct memory_account *total)
{
	int64_t change = memory_account_change(total);
	char causes[GROWTH_CAUSES * 48] = "";
	const char *when = total->ledger[GROWTH_EXIT] ? " before exit" : "";

	spell_causes(causes, sizeof(causes), *total);
	if (scene->processes->joined > 1)
		table_add_note(
			table,
			"The processes had at most %s at once and %s at the end, with each page "
			"counted once. "
			"Their separate changes, at whatever times, add up to%s.",
			units_bytes(series_peak_real(model_series(scene->context->model))).text,
			units_bytes(totals_real_bytes(scene)).text, *causes ? causes : " nothing");
	else if (!change)
		table_add_note(table, "Resident memory ended where it began, at %s%s.",
			       units_bytes(total->start_rss_bytes).text, causes);
	else if (!total->start_rss_bytes && change > 0)
		table_add_note(table, "Resident memory grew from nothing to %s%s%s.",
			       units_bytes(change).text, when, causes);
	else
		table_add_note(table, "Resident memory %s by %s, from %s to %s%s%s.",
			       change > 0 ? "grew" : "shrank", units_bytes(absolute(change)).text,
			       units_bytes(total->start_rss_bytes).text,
			       units_bytes(total->start_rss_bytes + change).text, when, causes);
}

/* A program that frees its memory before it exits has little to show at the end. */
static void note_peak(const struct scene *scene, struct table *table,
		      const struct memory_account *total)
{
	const struct peak_record *peak = &model_series(scene->context->model)->peaks[PEAK_RSS];
	uint64_t end = total->start_rss_bytes + memory_account_change(total);

	if (scene->processes->joined == 1 && peak->value > end + MAX(end / 4, 4 * MIB) &&
	    peak->value > total->start_rss_bytes)
		table_add_note(table,
			       "It peaked at %s after %s; --view peak shows what held it then.",
			       units_bytes(peak->value).text, units_duration(peak->time_ns).text);
}

static bool is_notable(uint64_t bytes, const struct creator_totals *creators)
{
	return bytes >= MIB && bytes >= creators->resident_bytes / NOTABLE_PART;
}

/* A sum of resident sizes has shared pages twice, and does not move when one is copied. */
static void note_fork(const struct scene *scene, struct table *table,
		      const struct memory_account *total, const struct creator_totals *creators)
{
	int64_t kept = (int64_t)(total->ledger[GROWTH_FORK] + total->ledger[GROWTH_EXEC]);
	uint64_t copied = saturating_subtract(total->copy_faults * scene->page_size,
					      total->ledger[GROWTH_COPY_ON_WRITE]);
	const struct process *writer = NULL;

	if (kept > 0 && is_notable(kept, creators))
		table_add_note(table,
			       "The %s from fork is counted again: it is shared with the parent "
			       "until written.",
			       units_bytes(kept).text);
	SCENE_FOR_EACH_PROCESS(process, scene)
		if (!writer || process->account.copy_faults > writer->account.copy_faults)
			writer = process;
	if (writer && is_notable(copied, creators))
		table_add_note(table,
			       "Writes to shared pages copied up to %s, which takes memory but "
			       "adds no RSS; %s (%u) took %s of the %s copy-on-write faults.",
			       units_bytes(copied).text, writer->comm, writer->pid,
			       share_text(writer->account.copy_faults, total->copy_faults).text,
			       units_count(total->copy_faults).text);
}

static void note_causes(const struct scene *scene, struct table *table,
			const struct memory_account *total, const struct creator_totals *creators)
{
	uint64_t refaulted = total->churn.refaulted_pages * scene->page_size;

	if (is_notable(refaulted, creators))
		table_add_note(table, "%s was given back and faulted in again; see --view churn.",
			       units_bytes(refaulted).text);
	if ((int64_t)total->ledger[GROWTH_COLLAPSE] > 0 &&
	    is_notable(total->ledger[GROWTH_COLLAPSE], creators))
		table_add_note(table,
			       "Collapse fills partly used ranges to make huge pages, with no "
			       "fault; see khugepaged's max_ptes_none and MADV_NOHUGEPAGE.");
	if (total->ledger[GROWTH_UNSEEN])
		table_add_note(table,
			       "A cause is not seen when its events were lost or not captured.");
}

static void note_regions(struct table *table, const struct guessed_totals *guessed,
			 const struct creator_totals *creators)
{
	const struct guessed_total *arenas = &guessed->arenas;
	const struct guessed_total *stacks = &guessed->thread_stacks;

	if (is_notable(MAX(arenas->resident_bytes, absolute((int64_t)arenas->change_bytes)),
		       creators))
		table_add_note(
			table,
			"%s is in %s region%s like glibc arenas (a guess: 64M aligned, writable "
			"and then PROT_NONE), which grow by mprotect. The kernel cannot see "
			"free(), so some of it may be free: try malloc_trim or MALLOC_ARENA_MAX.",
			units_bytes(arenas->resident_bytes).text, units_count(arenas->count).text,
			arenas->count == 1 ? " that looks" : "s that look");
	else if (is_notable(creators->committed_bytes, creators))
		table_add_note(table, "%s is in reserved memory that mprotect made writable.",
			       units_bytes(creators->committed_bytes).text);
	if (is_notable(stacks->resident_bytes, creators))
		table_add_note(table, "%s is in %s region%s like thread stacks (a guess).",
			       units_bytes(stacks->resident_bytes).text,
			       units_count(stacks->count).text,
			       stacks->count == 1 ? " that looks" : "s that look");
	if (is_notable(creators->truncated_bytes, creators))
		table_add_note(
			table, "The stacks of %s of the resident memory lack their outer frames.",
			share_text(creators->truncated_bytes, creators->resident_bytes).text);
}

void growth_add_notes(const struct scene *scene, struct table *table,
		      const struct creator_totals *creators, const struct guessed_totals *guessed)
{
	struct memory_account total = scene_total_account(scene);
	bool sampled = scene->trace->start.stacks == STACKS_SAMPLED &&
		       is_notable(creators->unsampled_bytes, creators);

	if (scene->has_pages) {
		note_change(scene, table, &total);
		note_peak(scene, table, &total);
		note_fork(scene, table, &total, creators);
		note_causes(scene, table, &total, creators);
		note_regions(table, guessed, creators);
	}
	scene_note_missing_state(scene, table, true);
	if (table_row_count(table))
		table_add_note(table, "What is still mapped, by the code that created it%s:",
			       sampled ? " (~ by a sample; see --stacks all)" : "");
}
