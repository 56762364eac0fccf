#include "symbols/frames/runtime.h"

#include <stdarg.h>
#include <stdio.h>

#include "symbols/frames/target_memory.h"

#define FRESH_NS (500 * NS_PER_MS)
#define RETRY_NS (10 * NS_PER_MS)

const struct site *step_site(struct step *step, uint64_t key, code_reader *read, void *context)
{
	const struct stack_image *sample = step->unwinder->sample;
	uint64_t own_key = hash_combine(hash_u64(sample->pid), key);
	struct site *site = sites_find(step->sites, own_key);
	struct code_description code = { 0 };

	if (!site || sample->time_ns - site->checked_ns >
			     (site->code.frames.count || site->code.rule ? FRESH_NS : RETRY_NS)) {
		if (!read(context, &code))
			code_clear(&code);
		if (!site)
			site = sites_add(step->sites, own_key, code);
		else if (code.frames.count || code.rule || target_is_readable(sample->pid))
			site_replace(site, code);
		site->checked_ns = sample->time_ns;
	}
	return site->code.frames.count || site->code.rule ? site : NULL;
}

void candidate_capture(const struct candidate *candidate, struct capture_recipe recipe)
{
	if (candidate->listener->capture)
		candidate->listener->capture(candidate->listener->context, candidate->pid, &recipe);
}

void *candidate_refuse(const struct candidate *candidate, const char *format, ...)
{
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	listener_send(candidate->listener,
		      &(struct event){ .type = EVENT_NOTICE, .notice = { text } });
	return NULL;
}

bool candidate_is_supported(const struct candidate *candidate, const char *runtime)
{
	return candidate->elf->header.e_machine == EM_X86_64 ||
	       candidate_refuse(candidate,
				"%s shows native frames only: its own are read on x86-64 alone.",
				runtime);
}
