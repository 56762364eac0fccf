#include "model/calls/functions.h"

/* Where interrupts enter traceable code, on x86-64 and arm64 since Linux 2.6. */
static const char *const interrupt_entries[] = {
	"do_IRQ",
	"common_interrupt",
	"__common_interrupt",
	"sysvec_*",
	"__sysvec_*",
	"smp_*_interrupt",
	"xen_evtchn_do_upcall",
	"__xen_pv_evtchn_do_upcall",
	"do_nmi",
	"exc_nmi",
	"gic_handle_irq",
	"do_interrupt_handler",
	/* Since 5.8 the entry itself is hidden from ftrace, and these appear beside the handler. */
	"irq_enter_rcu",
	"irq_exit_rcu",
};

static void free_function(void *item)
{
	struct function *function = item;

	free(function->name);
	free(function->module);
	free(function);
}

void function_table_deinit(struct function_table *table)
{
	id_map_clear(&table->by_id, NULL);
	id_map_clear(&table->by_name, free_function);
}

static bool is_preemption_root(const char *name, enum function_kind kind,
			       const struct call_options *options)
{
	if (options->preemption_roots.names.count)
		return patterns_match(&options->preemption_roots, name);
	for (size_t i = 0; kind == FUNCTION_KERNEL && i < ARRAY_SIZE(interrupt_entries); i++)
		if (pattern_matches(interrupt_entries[i], name))
			return true;
	return false;
}

struct function *function_table_intern(struct function_table *table, const char *name,
				       const char *module, enum function_kind kind,
				       const struct call_options *options)
{
	uint64_t key = hash_combine(hash_text(name), hash_u64(hash_text(module)));
	struct function *function;

	for (; (function = id_map_get(&table->by_name, key)); key++)
		if (strcmp(function->name, name) == 0 && strcmp(function->module, module) == 0)
			return function;
	function = NEW(struct function);
	*function = (struct function){
		.index = table->by_name.count + 1,
		.kind = kind,
		.selected = !options->functions.names.count ||
			    patterns_match(&options->functions, name),
		.preempts = is_preemption_root(name, kind, options),
		.name = xstrdup(name),
		.module = xstrdup(module),
	};
	id_map_put(&table->by_name, key, function);
	return function;
}

void function_table_define(struct function_table *table, const struct function_event *event,
			   const struct call_options *options)
{
	struct function *function = function_table_find(table, event->id);

	if (!function) {
		function = function_table_intern(table, event->name, event->module,
						 event->kernel ? FUNCTION_KERNEL : FUNCTION_USER,
						 options);
		id_map_put(&table->by_id, event->id, function);
		function->preempts |= event->interrupt && !options->preemption_roots.names.count;
	}
}

const char *function_kind_name(enum function_kind kind)
{
	static const char *const names[] = { "user", "kernel", "fault", "system_call" };

	return names[kind];
}

int function_compare(const struct function *a, const struct function *b)
{
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->module, b->module);
}
