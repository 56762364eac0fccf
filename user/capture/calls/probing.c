#include "capture/calls/probing.h"

#include <string.h>

#include "base/cleanup.h"
#include "capture/calls/capacity.h"
#include "capture/calls/disassembler.h"
#include "capture/calls/followers.h"
#include "capture/ring/emit.h"

/* A launched command has loaded its libraries by then. */
#define PATIENCE_NS NS_PER_SECOND
#define KERNEL_FORBIDS                                                                             \
	"kernel functions cannot be probed, as this kernel allows neither fentry nor kprobes"

static int open_placer(struct probing *probing, struct error *error)
{
	struct inventory *inventory = &probing->placer.inventory;

	if (!probing->programs.has_multi_links && !links_have_source("uprobe"))
		return error_set(error, "%s needs a kernel built with CONFIG_UPROBE_EVENTS=y",
				 probing->for_user_code ? "--probe" : "--heap");
	probing->placer.programs = &probing->programs;
	inventory->wishes = &probing->wishes;
	inventory->followed_imports = probing->programs.switches->followed_imports;
	inventory->disassembler = disassembler_open(error);
	return inventory->disassembler ? 0 : -1;
}

int probing_open(struct capture *capture, struct error *error)
{
	const struct probe_request *request = capture->options.functions;

	if (!request || !(request->patterns.count || capture->probes.sources & SOURCE_HEAP))
		return 0;

	struct probing *probing = capture->probing = NEW(struct probing);

	wishes_init(&probing->wishes, request);
	if (kernel_probes_find(&probing->kernel, &probing->wishes, error))
		return -1;
	ARRAY_FOR_EACH(wish, &probing->wishes.list)
		probing->for_user_code |= !wish->kernel;
	probing->watches_heaps = capture->probes.sources & SOURCE_HEAP;
	probing->follows_code = probing->for_user_code || probing->watches_heaps;
	if (call_programs_load(&probing->programs, &capture->probes, probing->follows_code,
			       error) ||
	    (probing->follows_code && open_placer(probing, error)))
		return -1;
	kernel_probes_attach(&probing->kernel, &probing->wishes, &probing->programs);
	probing->programs.switches->hold = request->hold_everybody ? HOLD_EVERYBODY : HOLD_LAUNCHED;
	capture->probes.sources |= request->patterns.count ? SOURCE_CALLS : 0;
	return 0;
}

void probing_close(struct capture *capture)
{
	struct probing *probing = capture->probing;

	if (!probing)
		return;
	followers_clear(probing);
	kernel_probes_release(&probing->kernel, &probing->placer.closer);
	call_programs_unload(&probing->programs);
	closer_finish(&probing->placer.closer);
	disassembler_close(probing->placer.inventory.disassembler);
	heap_placer_clear(&probing->heaps);
	inventory_deinit(&probing->placer.inventory);
	wishes_deinit(&probing->wishes);
	free(probing);
}

void probing_await_exec(struct capture *capture, uint32_t pid)
{
	if (capture->probing)
		capture->probing->programs.switches->launched_pid = pid;
}

int probing_prepare(struct capture *capture, uint32_t pid, struct error *error)
{
	struct probing *probing = capture->probing;

	if (!probing || !probing->follows_code || pid == probing->programs.switches->launched_pid)
		return 0;
	return followers_place(capture, followers_get(probing, pid), error) < 0 ? -1 : 0;
}

static bool is_open(const struct wish *wish)
{
	return !wish->granted && !wish->excused;
}

static void warn_of_refusals(struct capture *capture)
{
	struct error text;

	ARRAY_FOR_EACH(wish, &capture->probing->wishes.list) {
		if (is_open(wish) || wish->refusals == wish->refusals_told)
			continue;
		wish_explain(wish, &text);
		capture->options.warn(text.message);
		wish->refusals_told = wish->refusals;
	}
}

int capture_check_functions(struct capture *capture, struct error *error)
{
	struct probing *probing = capture->probing;

	if (!probing)
		return 0;

	bool targets_are_final = probing->processes.count && !capture->options.follow;

	ARRAY_FOR_EACH(wish, &probing->wishes.list) {
		if (!is_open(wish))
			continue;
		if (wish->kernel || wish->refusals)
			return wish_explain(wish, error);
		if (!targets_are_final || wish->pattern->file)
			continue;
		wish_explain(wish, error);
		return error_set(error, "%s (to wait for a library, give '*:%s')", error->message,
				 wish->pattern->function);
	}
	if (probing->kernel.is_forbidden)
		capture->options.warn(KERNEL_FORBIDS "; tracing the rest");
	return 0;
}

static void warn_of_open_wishes(struct capture *capture)
{
	struct error text;

	ARRAY_FOR_EACH(wish, &capture->probing->wishes.list) {
		if (!is_open(wish))
			continue;
		wish_explain(wish, &text);
		error_set(&text, "so far, %s", text.message);
		capture->options.warn(text.message);
	}
}

static bool emit(void *capture, const struct event *event)
{
	struct event copy = *event;

	capture_emit(capture, &copy);
	return true;
}

static void announce_functions(struct capture *capture)
{
	struct probing *probing = capture->probing;

	if (!probing->functions_announced && probing->wishes.functions.count)
		capacity_announce(CPU_DIRECTORY, &(struct event_sink){ emit, capture });
	while (probing->functions_announced < probing->wishes.functions.count) {
		const struct probed_function *function =
			&probing->wishes.functions.items[probing->functions_announced++];

		capture_emit(capture,
			     &(struct event){ .type = EVENT_FUNCTION,
					      .function = { .id = probing->functions_announced,
							    .kernel = function->kernel,
							    .name = function->name,
							    .module = function->module } });
	}
}

void probing_keep_up(struct capture *capture)
{
	struct probing *probing = capture->probing;

	if (!probing)
		return;
	if (probing->watches_heaps && capture->probes.shared->heap_is_stopped)
		followers_leave_heaps(capture);
	if (probing->follows_code)
		followers_keep_up(capture);
	announce_functions(capture);
	warn_of_refusals(capture);
	if (!probing->has_warned && capture->now_ns >= PATIENCE_NS) {
		probing->has_warned = true;
		warn_of_open_wishes(capture);
	}
}

uint64_t probing_count_misses(const struct capture *capture)
{
	const struct probing *probing = capture->probing;

	return probing ? kernel_probes_misses(&probing->kernel, &probing->programs) : 0;
}

static void add_gap(struct error *gaps, const char *gap)
{
	error_set(gaps, "%s%s%s", gaps->message, *gaps->message ? "; " : "", gap);
}

/* So that the report and the log say it too. */
static void send_gaps(struct capture *capture)
{
	const struct probing *probing = capture->probing;
	struct error gaps = { "" }, gap;

	if (probing->kernel.is_forbidden)
		add_gap(&gaps, KERNEL_FORBIDS);
	if (probing->late_count && probing->for_user_code) {
		error_set(&gap,
			  "%lu time%s a new process or library ran ahead of its probes, which "
			  "--probe-wait prevents",
			  probing->late_count, probing->late_count == 1 ? "" : "s");
		add_gap(&gaps, gap.message);
	}
	if (*probing->moved.message)
		add_gap(&gaps, probing->moved.message);
	if (*probing->headless.message)
		add_gap(&gaps, probing->headless.message);
	if (*probing->failure.message)
		add_gap(&gaps, probing->failure.message);
	ARRAY_FOR_EACH(wish, &probing->wishes.list) {
		wish->refusals_told = 0;
		if ((wish->refusals || is_open(wish)) && wish_explain(wish, &gap))
			add_gap(&gaps, gap.message);
	}
	if (*gaps.message)
		capture_emit(capture, &(struct event){ .type = EVENT_UNAVAILABLE,
						       .unavailable = { capture->probes.sources &
											SOURCE_CALLS
										?: SOURCE_HEAP,
									gaps.message } });
}

int capture_finish_functions(struct capture *capture, struct error *error)
{
	const struct probing *probing = capture->probing;

	if (!probing)
		return 0;
	followers_stop_holding(capture);
	send_gaps(capture);
	ARRAY_FOR_EACH(wish, &probing->wishes.list) {
		if (!is_open(wish))
			continue;
		wish_explain(wish, error);
		return probing->late_count && !wish->refusals
			       ? error_set(error, "%s (for short-lived children, add --probe-wait)",
					   error->message)
			       : -1;
	}
	if (*probing->failure.message)
		return error_set(error, "some probes were not placed, so calls are missing");
	return 0;
}

void decode_function(struct capture *capture, const struct record *header)
{
	const struct function_record *record = (const void *)header;
	struct call_place place = { record->context, record->stack_pointer, record->after_loss };
	uint32_t id = record->function;
	struct event event;

	announce_functions(capture);
	followers_note_call(capture, record);
	event_from_record(&event, record->is_exit ? EVENT_FUNCTION_EXIT : EVENT_FUNCTION_ENTRY,
			  header);
	if (record->is_exit)
		event.function_exit = (struct function_exit_event){ id, place, TIMING_BY_EVENTS,
								    record->duration_ns };
	else
		event.function_entry =
			(struct function_entry_event){ id, place, record->return_address };
	capture_emit(capture, &event);
}

void decode_code(struct capture *capture, const struct record *header)
{
	followers_note_change(capture, (const void *)header);
}
