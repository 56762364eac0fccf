#include "engine/common/budget.h"

#include "diff/measure.h"
#include "output/message.h"

static void tell(const struct threshold *threshold, const struct verdict *verdict,
		 const struct run *old, const struct run *new)
{
	struct unit_text now = unit_spell(verdict->unit, verdict->new.value);
	const struct run *doubted = run_is_complete(old, new) ? new : old;

	if (verdict->crossed && !old->name)
		message("%s crossed %s, with %s", new->name, threshold->text, now.text);
	else if (verdict->crossed)
		message("%s crossed %s: from %s to %s", new->name, threshold->text,
			verdict->old.known ? unit_spell(verdict->unit, verdict->old.value).text
					   : "-",
			now.text);
	else if (verdict->is_doubtful)
		message("cannot test %s: %s %s", threshold->text, doubted->name,
			run_is_complete(doubted, old) ? "lost events" : run_ending(doubted).text);
	else if (!verdict->decided)
		message("cannot test %s: %s has no such figure", threshold->text,
			verdict->new.known ? old->name : new->name);
}

void budget_judge(const struct thresholds *thresholds, const struct run *old, const struct run *new,
		  struct judgement *judgement)
{
	ARRAY_FOR_EACH(threshold, &thresholds->all) {
		struct verdict verdict = threshold_judge(threshold, old, new);

		judgement->crossed |= verdict.crossed;
		judgement->undecided |= !verdict.decided;
		tell(threshold, &verdict, old, new);
	}
}

struct judgement budget_judge_alone(const struct thresholds *thresholds,
				    const struct view_context *end, bool cut_off)
{
	static const struct run none;
	struct judgement judgement = { 0 };

	if (thresholds->all.count) {
		struct run run = { .name = "the run", .cut_off = cut_off };

		run_take_final(&run, end);
		budget_judge(thresholds, &none, &run, &judgement);
		run_clear(&run);
	}
	return judgement;
}
