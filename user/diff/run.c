#include "diff/run.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static void free_part(void *item)
{
	struct part *part = item;

	free(part->name);
	free(part);
}

static void free_timing(void *item)
{
	struct timing *timing = item;

	free(timing->name);
	distribution_clear(&timing->durations);
	free(timing);
}

void run_clear(struct run *run)
{
	for (enum metric metric = 0; metric < METRICS; metric++) {
		for (enum part_kind kind = 0; kind < PART_KINDS; kind++)
			id_map_clear(&run->parts[metric][kind], free_part);
		distribution_clear(&run->distributions[metric]);
	}
	id_map_clear(&run->latencies, free_timing);
	id_map_clear(&run->functions, free_timing);
	report_clear(&run->stacks);
}

uint64_t hash_function_name(const char *name, size_t length)
{
	static const char *const suffixes[] = { ".isra.",     ".constprop.", ".part.",
						".lto_priv.", ".llvm.",      " [clone " };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = memmem(name, length, suffixes[i], strlen(suffixes[i]));

		length = suffix ? (size_t)(suffix - name) : length;
	}
	return hash_bytes(name, length);
}

const struct timing *run_find_function(const struct run *run, const char *name)
{
	return id_map_get(&run->functions, hash_function_name(name, strlen(name)));
}

const char *part_kind_name(enum part_kind kind)
{
	static const char *const names[] = { "stack", "mapping",  "process",
					     "file",  "function", "node" };

	return names[kind];
}

struct cell run_stack_of(const struct run *run, const struct part *part, enum kept_list list)
{
	return part->stack ? table_row(run->stacks.tables.items[0], part->stack - 1)[list]
			   : cell_list(NULL, 0);
}

/* The others are how a server is told to stop. */
static bool has_crashed(const struct run *run)
{
	int signal = WIFSIGNALED(run->exit_status) ? (int)WTERMSIG(run->exit_status) : 0;

	return signal && signal != SIGINT && signal != SIGTERM && signal != SIGHUP;
}

struct unit_text run_ending(const struct run *run)
{
	struct unit_text ending;

	if (run->cut_off || run->damaged)
		snprintf(ending.text, sizeof(ending.text),
			 run->damaged ? "is damaged" : "was cut off");
	else if (WIFSIGNALED(run->exit_status))
		snprintf(ending.text, sizeof(ending.text), "died of signal %u",
			 WTERMSIG(run->exit_status));
	else if (run->exit_status)
		snprintf(ending.text, sizeof(ending.text), "exited with %u",
			 WEXITSTATUS(run->exit_status));
	else
		snprintf(ending.text, sizeof(ending.text),
			 run->exited ? "finished" : "was still running");
	return ending;
}

bool run_is_complete(const struct run *run, const struct run *other)
{
	bool failed_alone = WIFEXITED(run->exit_status) && run->exit_status && other->exited &&
			    !other->exit_status;

	return !run->cut_off && !run->damaged && !has_crashed(run) && !failed_alone;
}
