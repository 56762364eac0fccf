#include "engine/replay/readers.h"

#include <string.h>

#include "import/calls/graph.h"
#include "import/calls/profile_json.h"
#include "import/calls/trace_stat.h"
#include "import/memory/maps.h"
#include "import/snapshot/memgraph.h"
#include "log/reader.h"

/* The log comes first: it needs the fewest bytes, and a pipe may be slow to give more. */
static const struct reader readers[] = {
	{ "a vmbpf log", log_recognise, log_read, NULL },
	{ "memgraph JSON", memgraph_recognise, memgraph_read, "tree" },
	{ "a list of mappings (maps, smaps, pmap, gdb or a tombstone)", maps_recognise, maps_read,
	  "maps pages layout" },
	{ "function_graph text", graph_recognise, graph_read, "calls" },
	{ "trace_stat text", trace_stat_recognise, trace_stat_read, "calls" },
	{ "a function profile in JSON", profile_json_recognise, profile_json_read, "calls" },
};

/* Files that people are likely to bring by mistake. */
static const struct {
	const char *magic, *advice;
} lookalikes[] = {
	{ "\x1f\x8b", "is compressed; try zcat FILE | vmbpf replay -" },
	{ "\x28\xb5\x2f\xfd", "is compressed; try zstdcat FILE | vmbpf replay -" },
	{ "\xfd"
	  "7zXZ",
	  "is compressed; try xzcat FILE | vmbpf replay -" },
	{ "\x89VMBPF", "is a log that was cut off or copied as text; copy it again, as binary" },
	{ "{\"view\": ", "is a report, which cannot be replayed; record a log with -o" },
};

static void explain_refusal(struct input *input, struct error *error)
{
	struct cursor head = input_peek(input, 1);

	if (input->read_error) {
		error_set(error, "cannot read %s: %s", input->name, strerror(input->read_error));
		return;
	}
	if (!cursor_left(&head)) {
		error_set(error, "%s is empty; record a log with vmbpf -o FILE", input->name);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		size_t length = strlen(lookalikes[i].magic);

		if (cursor_left(&head) >= length && !memcmp(head.at, lookalikes[i].magic, length)) {
			error_set(error, "%s %s", input->name, lookalikes[i].advice);
			return;
		}
	}
	error_set(error, "%s is not %s", input->name, readers[0].description);
	for (size_t i = 1; i < ARRAY_SIZE(readers); i++)
		error_set(error, "%s, nor %s", error->message, readers[i].description);
	error_set(error, "%s; record a log with vmbpf -o FILE", error->message);
}

const struct reader *readers_choose(struct input *input, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (readers[i].recognise(input))
			return &readers[i];
	explain_refusal(input, error);
	return NULL;
}
