#include "engine/live/live.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "capture/load/requirements.h"
#include "capture/task/launch.h"
#include "engine/live/audit.h"
#include "engine/live/descendants.h"
#include "engine/live/kinship.h"
#include "host/machine.h"
#include "host/procfs.h"
#include "model/mirror.h"
#include "model/stack_use.h"

/* Ctrl-C reaches a launched command too; this is how long its exit is waited for. */
#define INTERRUPT_GRACE_NS (200 * NS_PER_MS)
/* If the final report cannot be written, for instance to a pager, this many signals end vmbpf. */
#define SIGNALS_TO_FORCE_EXIT 3
/* To load the probes, and then for requests and the files that stacks pass through. */
#define DESCRIPTORS_TO_LOAD 64
#define DESCRIPTORS_TO_RUN 16

/* A signal for a held command wakes vmbpf too, unless it comes just before the wait. */
#define HELD_COMMAND_WAIT_NS (20 * NS_PER_MS)

static volatile sig_atomic_t stop_signals;

struct session {
	const struct live_options *options;
	const struct event_sink *sink;
	bool sink_is_done;
	struct capture *capture;
	struct auditor auditor;
	struct kinship kinship;
	uint64_t kinship_doubts; /* as they were at the last survey */
	struct launch launch;
	pid_list descendants; /* with --tree: those that have been prepared */
	uint64_t tick_ns;
	uint64_t period_end_ns; /* of --working-set */
};

static void on_stop_signal(int number)
{
	if (++stop_signals < SIGNALS_TO_FORCE_EXIT)
		return;
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_stop_signals(void)
{
	struct sigaction action = { .sa_handler = on_stop_signal, .sa_flags = SA_RESTART };
	struct sigaction hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 &&
	    hangup.sa_handler != SIG_IGN) /* not under nohup */
		sigaction(SIGHUP, &action, NULL);
}

/* Fault events and the files kept for unwinding need more descriptors than the usual soft limit. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool forward(void *context, const struct event *event)
{
	struct session *session = context;

	if (auditor_admits(&session->auditor, event) && !event_send(session->sink, event))
		session->sink_is_done = true;
	return true;
}

static void forward_counts(void *context, const struct kernel_counts *counts)
{
	auditor_take_counts(&((struct session *)context)->auditor, counts);
}

static void mark_needed_stacks(void *context, struct stack_set *needed)
{
	stack_use_mark(((struct session *)context)->auditor.mirror, needed);
}

static bool find_vma(void *context, uint32_t pid, uint64_t address, struct vma_info *vma)
{
	const struct session *session = context;

	return mirror_next_vma(session->auditor.mirror, pid, address, vma) && vma->start <= address;
}

/* At most a second, so that the mirror and the log stay fresh; and it divides the interval. */
static uint64_t tick_for(uint64_t interval_ns)
{
	uint64_t ticks = howmany(interval_ns, NS_PER_SECOND);

	if (!interval_ns)
		return NS_PER_SECOND;
	for (uint64_t count = ticks; count <= 10 * ticks; count++)
		if (interval_ns % count == 0)
			return interval_ns / count;
	return interval_ns;
}

static bool has_headless_target(const struct live_options *options)
{
	for (size_t i = 0; i < options->pid_count; i++)
		if (procfs_live_thread(options->pids[i]) != (uint32_t)options->pids[i])
			return true;
	return false;
}

static int open_capture(struct session *session, struct error *error)
{
	const struct live_options *options = session->options;
	struct capture_options capture = {
		/* A fault means little without the map that it falls in. */
		.sources =
			options->sources | (options->sources & SOURCE_FAULTS ? SOURCE_MAPPINGS : 0),
		.follow = options->follow || options->tree || options->command,
		.titles = options->titles,
		.light = options->light,
		.has_headless_target = has_headless_target(options),
		.debuginfod = options->debuginfod,
		.needs_call_results = options->needs_call_results,
		.cgroup = options->cgroup,
		.all = options->all,
		.buffer_bytes = options->buffer_bytes,
		.heap_ns = options->heap_ns,
		.period_ns = options->period_ns,
		.functions = options->functions,
		.warn = options->warn,
		.sink = { forward, session },
		.vma_finder = { find_vma, session },
		.on_counts = forward_counts,
		.mark_needed_stacks = mark_needed_stacks,
	};

	session->auditor.mirrors = capture.sources & SOURCE_MAPPINGS;
	capture.stacks = session->auditor.mirrors ? options->stacks : STACKS_NONE;
	session->capture = session->auditor.capture = capture_open(&capture, error);
	return session->capture ? 0 : -1;
}

static enum launch_streams command_streams(const struct live_options *options)
{
	if (options->attendant)
		return LAUNCH_OFF_TERMINAL;
	return options->command_output_to_stderr ? LAUNCH_OUTPUT_TO_STDERR : LAUNCH_SAME_STREAMS;
}

static int check_descriptors(unsigned needed, struct error *error)
{
	return host_has_descriptors(needed) ? 0 : requirements_explain(EMFILE, "trace", error);
}

static int check_targets(const struct live_options *options, struct error *error)
{
	if (procfs_check_namespace(error))
		return -1;
	for (size_t i = 0; i < options->pid_count; i++)
		if (procfs_check_target(options->pids[i], error))
			return -1;
	return 0;
}

static int prepare_targets(struct session *session, struct error *error)
{
	const struct live_options *options = session->options;

	for (size_t i = 0; i < options->pid_count; i++)
		if (procfs_check_target(options->pids[i], error) ||
		    capture_prepare(session->capture, options->pids[i], error))
			return -1;
	if (options->tree &&
	    descendants_prepare(&session->descendants, session->capture, options, error))
		return -1;
	return capture_check_functions(session->capture, error);
}

/* A signal that came while the probes were loading must not leave a command running unwatched. */
static int release_command(struct session *session, struct error *error)
{
	const struct live_options *options = session->options;
	struct launch *launch = &session->launch;

	launch->may_be_stopped = options->sources & SOURCE_HEAP ||
				 (options->functions && options->functions->patterns.count);
	launch->holds_exit = options->before_exit;
	capture_await_exec(session->capture, launch->pid);

	int status = capture_prepare(session->capture, launch->pid, error)
			     ?: check_descriptors(DESCRIPTORS_TO_RUN, error);

	if (!stop_signals && !status)
		status = launch_release(launch, error);
	else if (!status)
		status = -1;
	return status && stop_signals
		       ? error_set(error, "interrupted before %s was started", launch->program)
		       : status;
}

/* All that can fail. A command is forked first, so that it inherits nothing that follows. */
static int prepare(struct session *session, struct error *error)
{
	const struct live_options *options = session->options;

	if (check_targets(options, error) ||
	    (options->command && launch_prepare(&session->launch, options->command, options->user,
						command_streams(options), error)))
		return -1;
	catch_stop_signals();
	raise_descriptor_limit();
	if (check_descriptors(DESCRIPTORS_TO_LOAD, error) || open_capture(session, error) ||
	    prepare_targets(session, error))
		return -1;
	return options->command ? release_command(session, error)
				: check_descriptors(DESCRIPTORS_TO_RUN, error);
}

static void attach_targets(struct session *session)
{
	const struct live_options *options = session->options;

	/* Each is traced before its state is read, so that nothing falls between. */
	for (size_t i = 0; i < options->pid_count; i++) {
		capture_attach(session->capture, options->pids[i]);
		if (session->auditor.mirrors)
			auditor_read_initial_state(&session->auditor, options->pids[i]);
	}
	for (size_t i = 0; i < options->pid_count; i++)
		capture_complete_attach(session->capture, options->pids[i]);
	if (options->tree)
		descendants_attach(&session->descendants, session->capture, options);
	else
		descendants_mention(session->capture, options);
	capture_attach_scope(session->capture);
	auditor_read_newcomers(&session->auditor);
	session->kinship_doubts = session->auditor.newcomers_read;
	kinship_survey(&session->kinship, session->capture, session->auditor.mirror);
}

static void start(struct session *session)
{
	const struct live_options *options = session->options;

	capture_start(session->capture, (struct start_event){ .version = options->version,
							      .interval_ns = options->interval_ns,
							      .tick_ns = session->tick_ns });
	/* A command's first events stay in the ring until now, so that it starts from nothing. */
	if (!options->command)
		attach_targets(session);
	capture_emit(session->capture, &(struct event){ .type = EVENT_READY });
}

/* Which pages are shared is known as long as every copy is seen. */
static void check_kinship(struct session *session)
{
	uint64_t doubts =
		mirror_missed_faults(session->auditor.mirror) + session->auditor.newcomers_read;

	if (doubts == session->kinship_doubts)
		return;
	if (kinship_keep_up(&session->kinship, session->capture, session->auditor.mirror))
		session->kinship_doubts = doubts;
}

static void check(struct session *session, bool last)
{
	capture_poll_counters(session->capture, last);
	auditor_check(&session->auditor, last);
	check_kinship(session);
	capture_send_sums(session->capture);
	launch_reap(&session->launch, false);
}

/* Returns false if the trace should go on. */
static bool should_end(const struct session *session, enum end_reason *reason)
{
	const struct live_attendant *attendant = session->options->attendant;
	uint64_t duration_ns = session->options->duration_ns;

	if (session->sink_is_done)
		*reason = END_OUTPUT_FAILED;
	else if (stop_signals || (attendant && !attendant->attend(attendant->context)))
		*reason = END_SIGNAL;
	else if (duration_ns && capture_clock(session->capture) >= duration_ns)
		*reason = END_DURATION;
	else
		return false;
	return true;
}

static void serve_held_command(struct session *session)
{
	launch_reap(&session->launch, false);
	if (!session->launch.is_at_exit)
		return;
	capture_drain(session->capture);
	session->options->before_exit(session->sink->context);
	launch_let_exit(&session->launch);
}

static void wait_until(struct session *session, uint64_t due_ns)
{
	uint64_t wait_ns = saturating_subtract(due_ns, capture_clock(session->capture));

	capture_wait(session->capture,
		     session->launch.holds_exit ? MIN(wait_ns, HELD_COMMAND_WAIT_NS) : wait_ns);
	capture_drain(session->capture);
	if (session->launch.holds_exit)
		serve_held_command(session);
}

/* The exec of a launched command is announced a moment after launch_release() returns. */
static bool targets_remain(struct session *session)
{
	if (capture_has_targets(session->capture) || capture_expects_newcomers(session->capture))
		return true;
	launch_reap(&session->launch, false);
	if (session->launch.pid && !session->launch.reaped && capture_awaits_exec(session->capture))
		return true;
	capture_drain(session->capture);
	return capture_has_targets(session->capture);
}

/* The mirror is checked first, since the touched pages are set against the resident ones. */
static void measure_touches(struct session *session)
{
	uint64_t period_ns = session->options->period_ns;

	if (!period_ns || capture_clock(session->capture) < session->period_end_ns ||
	    (session->launch.pid && capture_awaits_exec(session->capture)))
		return;
	if (session->period_end_ns)
		auditor_check(&session->auditor, false);
	capture_measure_touches(session->capture);
	session->period_end_ns = capture_clock(session->capture) + period_ns;
}

static enum end_reason trace(struct session *session)
{
	uint64_t end_ns = session->options->duration_ns ?: UINT64_MAX;
	enum end_reason reason = END_TARGETS_EXITED;

	for (uint64_t next_tick = 1; targets_remain(session) && !should_end(session, &reason);) {
		wait_until(session,
			   MIN(MIN(next_tick * session->tick_ns, end_ns),
			       session->options->period_ns ? session->period_end_ns : UINT64_MAX));
		measure_touches(session);
		auditor_read_newcomers(&session->auditor);
		auditor_recover(&session->auditor);

		uint64_t number = capture_clock(session->capture) / session->tick_ns;

		if (number >= next_tick && (capture_has_targets(session->capture) ||
					    capture_expects_newcomers(session->capture))) {
			check(session, false);
			capture_tick(session->capture, number);
			next_tick = number + 1;
		}
	}
	return reason;
}

/* vmbpf never ends a target, and whoever launched this one may take it for gone. */
static void mention_running_command(const struct session *session)
{
	const struct launch *launch = &session->launch;

	if (!launch->pid || launch->reaped || session->options->attendant)
		return;

	AUTO_FREE char *line =
		xasprintf("%s is still running, as process %d", launch->program, (int)launch->pid);

	session->options->warn(line);
}

static int finish(struct session *session, enum end_reason reason, struct error *error)
{
	uint64_t give_up_ns = capture_clock(session->capture) + INTERRUPT_GRACE_NS;

	while (reason == END_SIGNAL && session->launch.pid &&
	       capture_has_targets(session->capture) &&
	       capture_clock(session->capture) < give_up_ns)
		wait_until(session, give_up_ns);

	int status = capture_finish_functions(session->capture, error);

	check(session, true);
	launch_reap(&session->launch, !capture_has_targets(session->capture));
	capture_emit(session->capture, &(struct event){ .type = EVENT_END, .end = { reason } });
	mention_running_command(session);
	return status;
}

int live_run(const struct live_options *options, const struct model *mirror,
	     const struct event_sink *sink, struct live_result *result, struct error *error)
{
	struct session session = { .options = options,
				   .sink = sink,
				   .auditor.mirror = mirror,
				   .tick_ns = tick_for(options->interval_ns) };
	int status = prepare(&session, error);

	if (status == 0) {
		start(&session);
		status = finish(&session, trace(&session), error);
	}
	launch_cancel(&session.launch);
	result->command_status = session.launch.status;
	if (session.capture)
		capture_close(session.capture);
	auditor_clear(&session.auditor);
	ARRAY_FREE(&session.descendants);
	return status;
}
