#include "harness.h"

#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "cli/dispatch.h"
#include "output/message.h"

#define MEMORY_VIEWS "summary,growth,maps,pages,churn,limits,stalls,timeline,layout,events,oom"
#define OTHER_VIEWS "io,latency,iolog,allocations,interfaces,modules,calls,sharing,tree"
#define ANSWER_VIEWS "findings,peak,heap,heat,pressure,moments"

static char *const option_sets[][6] = {
	{ NULL },
	{ "--json" },
	{ "--view", MEMORY_VIEWS, "--view", ANSWER_VIEWS },
	{ "--view", OTHER_VIEWS, "--per-cpu" },
	{ "--json", "--view", MEMORY_VIEWS, "--view", OTHER_VIEWS },
	{ "--delta", "--live", "growth,io,calls", "--from", "0.2" },
	{ "--at", "peak-rss" },
	{ "--format", "csv" },
	{ "--format", "folded" },
	{ "--format", "pprof" },
	{ "--format", "chrome" },
	{ "--format", "prom" },
	{ "--json", "--view", "history", "--view", ANSWER_VIEWS },
};

int fuzz_file(const uint8_t *data, size_t size)
{
	int file = memfd_create("input", MFD_CLOEXEC);

	if (file < 0 || pwrite(file, data, size, 0) != (ssize_t)size)
		abort();
	return file;
}

void fuzz_replay(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int file = fuzz_file(data, size);
	char *const *options = option_sets[size % ARRAY_SIZE(option_sets)];
	char *arguments[16] = { "vmbpf", "replay", "-", "--report", "/dev/null" };

	memcpy(&arguments[5], options, sizeof(option_sets[0]));
	dup2(file, STDIN_FILENO);
	if (command_main(arguments) > STATUS_USAGE)
		abort();
}
