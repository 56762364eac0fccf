#include "import/call_sender.h"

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

static void free_function(void *item)
{
	struct sent_function *function = item;

	free(function->name);
	free(function->module);
	free(function);
}

void call_sender_end(struct call_sender *sender)
{
	call_sender_send(sender, &(struct event){ .type = EVENT_END, .end.reason = END_DURATION });
	id_map_clear(&sender->functions, free_function);
}

static struct sent_function *intern(struct call_sender *sender, const struct function_name *name)
{
	uint64_t key = hash_bytes(name->name.at, name->name.length);
	struct sent_function *function;

	if (name->module.length)
		key += hash_u64(hash_bytes(name->module.at, name->module.length));
	for (; (function = id_map_get(&sender->functions, key)); key++)
		if (span_is(name->name, function->name) && span_is(name->module, function->module))
			return function;
	function = NEW(struct sent_function);
	function->name = span_copy(name->name);
	function->module = span_copy(name->module);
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
	call_sender_send(sender, &(struct event){ .type = EVENT_FUNCTION,
						  .function = { .id = function->id,
								.kernel = true,
								.name = function->name,
								.module = function->module,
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
