#include "import/calls/graph_comment.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/cleanup.h"

struct pair {
	const char *key, *value;
};

/* The "=" after the key that @text starts with, or NULL. */
static char *end_of_key(char *text)
{
	char *end = text;

	while (isalnum((unsigned char)*end) || (*end && strchr("_.-", *end)))
		end++;
	return end > text && *end == '=' ? end : NULL;
}

/* Cuts the first pair off the text, and returns the rest. A value lasts until the next key. */
static char *cut_pair(char *text, struct pair *pair)
{
	char *end = end_of_key(text);
	char *next;

	if (!end)
		return NULL;
	*end++ = '\0';
	*pair = (struct pair){ text, end };
	for (next = end; *next && (next == end || !end_of_key(next)); next += strspn(next, " \t,"))
		end = next += strcspn(next, " \t,");
	*end = '\0';
	return next;
}

/* Android's kernels say "state=446 cpu_id=2", and LISA's module "cpu=2 capacity=446". */
static void send_capacity(struct call_sender *sender, char *text, uint64_t cpu)
{
	uint64_t capacity = 0;

	for (struct pair pair; (text = cut_pair(text, &pair));) {
		if (!strcmp(pair.key, "cpu") || !strcmp(pair.key, "cpu_id"))
			scan_number(pair.value, &cpu);
		else if (!strcmp(pair.key, "capacity") || !strcmp(pair.key, "state"))
			scan_number(pair.value, &capacity);
	}
	if (capacity && capacity <= CAPACITY_FULL && cpu <= CPU_UNKNOWN)
		call_sender_send(sender, &(struct event){ .type = EVENT_CAPACITY,
							  .cpu = cpu,
							  .capacity.capacity = capacity });
}

void graph_comment_send(struct call_sender *sender, const struct graph_line *line, uint64_t context)
{
	AUTO_FREE char *copy =
		xasprintf("%.*s", (int)MIN(line->comment.length, EVENT_TEXT_MAX), line->comment.at);
	const char *message = scan_literal(copy, "tracing_mark_write:") ?: copy;
	const char *capacity = scan_literal(message, "cpu_capacity:")
				       ?: scan_literal(message, "sched_cpu_capacity:");
	char *text = copy + ((capacity ?: message) - copy);

	text += strspn(text, " \t");

	if (capacity) {
		send_capacity(sender, text, line->cpu);
		return;
	}
	for (struct pair pair; (text = cut_pair(text, &pair));)
		call_sender_send(sender,
				 &(struct event){ .type = EVENT_TAG,
						  .cpu = line->cpu,
						  .tag = { context, pair.key, pair.value } });
}
