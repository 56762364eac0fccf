#include "diff/run.h"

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
