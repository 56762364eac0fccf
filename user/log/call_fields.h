/* The fields of the records about function calls, in order, under the same terms as fields.h. */
#pragma once

#include "event/event.h"
#include "log/coder.h"

static inline void code_function(struct coder *coder, struct function_event *function)
{
	CODE(step, function->id);
	CODE(flag, function->kernel);
	CODE(text, function->name);
	CODE(text, function->module);
	CODE(flag, function->interrupt);
}

static inline void code_place(struct coder *coder, struct call_place *place)
{
	CODE(step, place->context);
	CODE(step, place->stack_pointer);
	CODE(flag, place->after_loss);
}

static inline void code_function_entry(struct coder *coder, struct function_entry_event *entry)
{
	CODE(value, entry->function);
	code_place(coder, &entry->place);
	CODE(step, entry->return_address);
}

static inline void code_function_exit(struct coder *coder, struct function_exit_event *exit)
{
	CODE(value, exit->function);
	code_place(coder, &exit->place);
	CODE(value, exit->timing);
	CODE(value, exit->duration_ns);
}

static inline void code_tag(struct coder *coder, struct tag_event *tag)
{
	CODE(step, tag->context);
	CODE(text, tag->key);
	CODE(text, tag->value);
}

static inline void code_function_profile(struct coder *coder, struct function_profile_event *row)
{
	CODE(value, row->function);
	CODE(value, row->count);
	CODE(value, row->total_ns);
	CODE(flag, row->has_variance);
	CODE(value, row->variance_ns2);
}
