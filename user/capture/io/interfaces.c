#include "capture/io/interfaces.h"

#include "base/cleanup.h"
#include "capture/ring/emit.h"
#include "capture/ring/state.h"

#define LINE_BYTES 512

/* After the name come eight received figures, bytes and packets first, and then the sent ones. */
static bool parse_line(char *line, struct interface_event *counts)
{
	char *next = strrchr(line, ':');
	uint64_t fields[10];

	if (!next)
		return false;
	*next++ = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(next, &next, 10);
	*counts = (struct interface_event){ line + strspn(line, " "), fields[1], fields[0],
					    fields[9], fields[8] };
	return true;
}

/* Reads on to the next interface that has had traffic since it was last read. */
static bool next_change(struct interfaces *interfaces, char line[LINE_BYTES],
			struct interface_event *change)
{
	for (struct interface_event now; fgets(line, LINE_BYTES, interfaces->counters);) {
		if (!parse_line(line, &now))
			continue;

		struct interface_event *sent = id_map_get(&interfaces->sent, hash_text(now.name));

		if (!sent)
			id_map_put(&interfaces->sent, hash_text(now.name),
				   sent = NEW(struct interface_event));
		if (now.received_packets < sent->received_packets ||
		    now.sent_packets < sent->sent_packets)
			*sent = (struct interface_event){
				0
			}; /* the name has passed to a new interface */
		*change = (struct interface_event){ now.name,
						    now.received_packets - sent->received_packets,
						    now.received_bytes - sent->received_bytes,
						    now.sent_packets - sent->sent_packets,
						    now.sent_bytes - sent->sent_bytes };
		*sent = now;
		if (change->received_packets || change->sent_packets)
			return true;
	}
	fseek(interfaces->counters, 0, SEEK_SET);
	return false;
}

void interfaces_open(struct interfaces *interfaces, pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/net/dev", pid);
	struct interface_event before;
	char line[LINE_BYTES];

	if (interfaces->counters)
		return;
	interfaces->counters = fopen(path, "re");
	while (interfaces->counters && next_change(interfaces, line, &before))
		continue;
}

void interfaces_close(struct interfaces *interfaces)
{
	cleanup_stream(&interfaces->counters);
	id_map_clear(&interfaces->sent, free);
}

void interfaces_send_counts(struct capture *capture)
{
	struct event event = { .type = EVENT_INTERFACE };
	char line[LINE_BYTES];

	while (capture->interfaces->counters &&
	       next_change(capture->interfaces, line, &event.interface))
		capture_emit(capture, &event);
}
