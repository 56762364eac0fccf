#include "import/calls/call_sender.h"

#include <stdlib.h>

#define USUAL_PAGE_SIZE (4 * KIB)

void call_sender_begin(struct call_sender *sender, const struct event_sink *sink,
		       uint64_t monotonic_ns)
{
	const struct start_event start = { .version = "",
					   .kernel = "",
					   .architecture = "",
					   .page_size = USUAL_PAGE_SIZE,
					   .monotonic_ns = monotonic_ns,
					   .sources = SOURCE_CALLS };

	*sender = (struct call_sender){ .sink = sink };
	call_sender_send(sender, &(struct event){ .type = EVENT_START, .start = start });
	call_sender_send(sender, &(struct event){ .type = EVENT_READY });
}

void call_sender_end(struct call_sender *sender)
{
	call_sender_send(sender, &(struct event){ .type = EVENT_END, .end.reason = END_DURATION });
	id_map_clear(&sender->functions, free);
}

static struct span copy_into(char *text, struct span span)
{
	if (span.length)
		memcpy(text, span.at, span.length);
	return (struct span){ text, span.length };
}

static struct sent_function *intern(struct call_sender *sender, const struct function_name *name)
{
	uint64_t key = hash_bytes(name->name.at, name->name.length);
	struct sent_function *function;

	if (name->module.length)
		key += hash_u64(hash_bytes(name->module.at, name->module.length));
	for (; (function = id_map_get(&sender->functions, key)); key++)
		if (spans_equal(name->name, function->spelling.name) &&
		    spans_equal(name->module, function->spelling.module))
			return function;
	function = xcalloc(1, sizeof(*function) + name->name.length + name->module.length + 2);
	function->spelling.name = copy_into(function->text, name->name);
	function->spelling.module = copy_into(function->text + name->name.length + 1, name->module);
	id_map_put(&sender->functions, key, function);
	return function;
}

const struct sent_function *call_sender_function(struct call_sender *sender,
						 const struct function_name *name, bool interrupt,
						 struct error *error)
{
	struct sent_function *function = intern(sender, name);

	if (function->id && (function->interrupt || !interrupt))
		return function;
	if (sender->last_id == FUNCTION_MAX_ID) {
		error_set(error, "there are more than %u functions; trace fewer", FUNCTION_MAX_ID);
		return NULL;
	}
	function->id = ++sender->last_id;
	function->interrupt = interrupt;
	call_sender_send(sender,
			 &(struct event){ .type = EVENT_FUNCTION,
					  .function = { .id = function->id,
							.kernel = true,
							.name = function->spelling.name.at,
							.module = function->spelling.module.at,
							.interrupt = interrupt } });
	return function;
}

const char *scan_function_name(const char *text, struct function_name *name)
{
	const char *end = text;

	while ((unsigned char)*end > '*' || (*end && !strchr(" \t(*", *end)))
		end++;
	if (end == text || end - text > FUNCTION_NAME_MAX)
		return NULL;
	*name = (struct function_name){ .name = span_between(text, end) };

	const char *module = scan_literal(end, "[");
	const char *close = module ? strchr(module, ']') : NULL;

	if (!close || close - module > FUNCTION_NAME_MAX)
		return end;
	/* A build id may follow the module's name. */
	name->module = (struct span){ module, strcspn(module, " ]") };
	return close + 1;
}
