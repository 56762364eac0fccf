/* The tables of the calls view. */
#pragma once

#include "model/calls/profile.h"
#include "view/common/view.h"

struct call_scene {
	const struct call_model *calls;
	const struct call_options *options;
	struct report *report;
	bool final;
	enum audience audience;
	struct call_profile by_function, by_cpu; /* the second only with --per-cpu */
};

/* Returns the table, which takes the view's notes. */
struct table *calls_add_functions(const struct call_scene *scene);
void calls_add_cpus(const struct call_scene *scene);
void calls_add_tags(const struct call_scene *scene);
void calls_add_tree(const struct call_scene *scene);
void calls_add_comparison(const struct call_scene *scene);

static inline struct cell module_cell(const struct function *function)
{
	return cell_if(*function->module, cell_text(function->module));
}

static inline struct cell cpu_cell(uint32_t cpu)
{
	return cell_if(cpu != CPU_UNKNOWN, cell_uint(cpu));
}
