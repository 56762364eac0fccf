#include "capture/calls/kernel.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/cleanup.h"
#include "host/text_file.h"

/* A probe on these could fire while another of vmbpf's holds the ring's lock, and wait for ever. */
static bool is_used_by_probes(const char *name)
{
	static const char *const globs[] = {
		"*spin_*lock*", "*bpf_*",        "*irq_work*", "*preempt_count*",
		"*rcu_read_*",  "*htab_*",       "*lru_pop*",  "kvm_wait",
		"kvm_kick_cpu", "pv_*",          "__pv_*",     "ktime_get_mono_fast_ns",
		"*_nofault*",   "migrate_*able",
	};

	for (size_t i = 0; i < ARRAY_SIZE(globs); i++)
		if (fnmatch(globs[i], name, 0) == 0)
			return true;
	return false;
}

/* Symbols that mark padding or the middle of a function. */
static bool is_label(const char *name)
{
	return strncmp(name, "__pfx_", strlen("__pfx_")) == 0 ||
	       strncmp(name, "__cfi_", strlen("__cfi_")) == 0 || strstr(name, ".cold");
}

static bool matches(const struct wish *wish, char *name)
{
	char *suffix = strchr(name, '.');

	if (pattern_matches_name(wish->pattern, name))
		return true;
	if (!suffix)
		return false;
	*suffix = '\0';

	bool stem_matches = pattern_matches_name(wish->pattern, name);

	*suffix = '.';
	return stem_matches;
}

static void match_symbol(struct kernel_probes *probes, struct wishes *wishes, char *name,
			 const char *module, bool is_global)
{
	ARRAY_FOR_EACH(wish, &wishes->list) {
		if (!wish->pattern->kernel && !wish->pattern->after_kernel)
			continue;
		if (!matches(wish, name)) {
			wish_consider(wish, name);
			continue;
		}
		wish->kernel = true;
		if (is_used_by_probes(name))
			wish_refuse(wish, name, "the kernel", "the probes themselves run it");
		else
			ARRAY_PUSH(&probes->matches,
				   (struct kernel_function){ xstrdup(name), xstrdup(module), wish,
							     is_global });
	}
}

static bool any_is_for_kernel(const struct wishes *wishes)
{
	ARRAY_FOR_EACH(wish, &wishes->list)
		if (wish->kernel)
			return true;
	return false;
}

int kernel_probes_find(struct kernel_probes *probes, struct wishes *wishes, struct error *error)
{
	if (!any_is_for_kernel(wishes))
		return 0;

	CLEANUP(text_file_close) struct text_file symbols = text_file_open("/proc/kallsyms");

	if (!symbols.stream)
		return error_set_errno(error, "cannot read the kernel's names from /proc/kallsyms");
	while (text_file_next(&symbols)) {
		char *rest = strchrnul(symbols.line, ' ');
		const char *type = strtok_r(rest, " ", &rest);
		char *name = strtok_r(NULL, "\t\n", &rest);
		const char *module = strtok_r(NULL, "[]\n", &rest) ?: "";

		if (name && strchr("tTwW", *type) && !is_label(name) && strcmp(module, "bpf") != 0)
			match_symbol(probes, wishes, name, module, *type == 'T');
		if (probes->matches.count > MAX_KERNEL_FUNCTIONS)
			return error_set(error, "more than %d kernel functions match; name fewer",
					 MAX_KERNEL_FUNCTIONS);
	}
	return 0;
}

/* Such a program is bound to its function as it is loaded. */
static int add_trampoline(struct kernel_probes *probes, const struct bpf_program *model,
			  enum bpf_attach_type type, int function_type, uint32_t number)
{
	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = type,
		    .attach_btf_id = function_type);
	LIBBPF_OPTS(bpf_link_create_opts, attach, .tracing.cookie = number);
	int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(model), "Dual BSD/GPL",
				    bpf_program__insns(model), bpf_program__insn_cnt(model), &load);
	int link = program < 0 ? -1 : bpf_link_create(program, 0, type, &attach);

	if (program >= 0)
		ARRAY_PUSH(&probes->programs.descriptors, program);
	if (link >= 0)
		ARRAY_PUSH(&probes->links.descriptors, link);
	return link < 0 ? -1 : 0;
}

static int attach_end(struct kernel_probes *probes, const struct call_programs *programs,
		      const char *name, int function_type, uint32_t number, bool is_exit)
{
	const struct bpf_program *program =
		is_exit ? programs->on_kernel_exit : programs->on_kernel_entry;
	struct event_probe kprobe = { "kprobe", name, .on_return = is_exit, .pid = -1 };

	if (function_type > 0 &&
	    add_trampoline(probes, program, is_exit ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY,
			   function_type, number) == 0)
		return 0;
	return links_have_source("kprobe")
		       ? links_add_event(&probes->links, &kprobe, bpf_program__fd(program), number)
		       : -1;
}

/* An earlier match of the same name, by another wish or for a second function that has it. */
static const struct kernel_function *first_namesake(const struct kernel_probes *probes,
						    const struct kernel_function *function)
{
	const struct kernel_function *first = probes->matches.items;

	while (strcmp(first->name, function->name) != 0)
		first++;
	return first;
}

/*
 * BTF goes by name, and can give a static function the type of a namesake, even an inlined one. A
 * trampoline would then clobber its arguments, as for read_zero() on arm64. Kprobes need no type.
 */
static bool has_sure_type(const struct kernel_probes *probes,
			  const struct kernel_function *function)
{
	ARRAY_FOR_EACH(other, &probes->matches)
		if (strcmp(other->name, function->name) == 0 &&
		    (!other->is_global || *other->module))
			return false;
	return true;
}

static bool attach_function(struct kernel_probes *probes, struct wishes *wishes,
			    const struct call_programs *programs, const struct btf *types,
			    const struct kernel_function *function)
{
	int type = types && has_sure_type(probes, function)
			   ? btf__find_by_name_kind(types, function->name, BTF_KIND_FUNC)
			   : 0;
	uint32_t number = wishes_add_function(wishes, function->name, function->module, true);

	return !attach_end(probes, programs, function->name, type, number, true) &&
	       !attach_end(probes, programs, function->name, type, number, false);
}

void kernel_probes_attach(struct kernel_probes *probes, struct wishes *wishes,
			  const struct call_programs *programs)
{
	struct btf *types = probes->matches.count ? btf__load_vmlinux_btf() : NULL;
	bool attached[MAX_KERNEL_FUNCTIONS] = { false };

	for (size_t i = 0; i < probes->matches.count; i++) {
		const struct kernel_function *function = &probes->matches.items[i];
		size_t first = first_namesake(probes, function) - probes->matches.items;

		attached[i] = first < i
				      ? attached[first]
				      : attach_function(probes, wishes, programs, types, function);
	}
	btf__free(types);
	probes->is_forbidden = probes->matches.count && !probes->links.descriptors.count &&
			       !links_have_source("kprobe");
	for (size_t i = 0; i < probes->matches.count; i++) {
		const struct kernel_function *function = &probes->matches.items[i];

		function->wish->granted |= attached[i];
		function->wish->excused |= probes->is_forbidden;
		if (!attached[i] && !probes->is_forbidden)
			wish_refuse(function->wish, function->name, "the kernel",
				    "it is closed to tracing, or shares its name with another");
	}
}

void kernel_probes_release(struct kernel_probes *probes, struct closer *closer)
{
	ARRAY_FOR_EACH(function, &probes->matches) {
		free(function->name);
		free(function->module);
	}
	ARRAY_FREE(&probes->matches);
	links_close(&probes->programs);
	links_move(&closer->waiting, &probes->links);
}

static uint64_t misses_of(int program)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(program, &info, &size) == 0 ? info.recursion_misses : 0;
}

uint64_t kernel_probes_misses(const struct kernel_probes *probes,
			      const struct call_programs *programs)
{
	uint64_t misses = misses_of(bpf_program__fd(programs->on_kernel_entry)) +
			  misses_of(bpf_program__fd(programs->on_kernel_exit));

	ARRAY_FOR_EACH(program, &probes->programs.descriptors)
		misses += misses_of(*program);
	return misses;
}
